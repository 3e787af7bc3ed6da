package population

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// panelSQL states the rules of docs/guides/behavioural-and-lgd.md afresh, with a subquery for each.
const panelSQL = `
SELECT
  CASE
    WHEN late >= 90 OR status = 'paid' THEN 'filtered'
    WHEN month + $1 * interval '1 month' > (SELECT max(month) FROM panel) THEN 'immature'
    ELSE 'mature'
  END,
  CASE
    WHEN late >= 90 OR status = 'paid' THEN NULL
    WHEN EXISTS (SELECT FROM panel b WHERE b.account = a.account AND b.late >= 90
      AND b.month > a.month AND b.month <= a.month + $1 * interval '1 month') THEN 1
    WHEN EXISTS (SELECT FROM panel b WHERE b.account = a.account AND b.month > a.month
      AND (b.status = 'paid' OR b.month >= a.month + $1 * interval '1 month')) THEN 0
  END::float8,
  (SELECT late FROM panel b WHERE b.account = a.account AND b.month = a.month - interval '2 months'),
  (SELECT max(late) FROM panel b WHERE b.account = a.account AND b.month <= a.month AND b.month > a.month - interval '3 months'),
  (SELECT avg(late / 30) FROM panel b WHERE b.account = a.account AND b.month <= a.month AND b.month > a.month - interval '6 months'),
  coalesce((SELECT status FROM panel b WHERE b.account = a.account AND b.month = a.month - interval '1 month'), '')
FROM panel a ORDER BY place`

const pastSpec = `
derive:
  cycles: days_late / 30
  before: lag(days_late, 2)
  worst: max_last(days_late, 3)
  usual: mean_last(cycles, 6)
  was: lag(status, 1)
`

// ragged is a panel in no order, with absent months, blanks, cures and accounts that reopen.
func ragged(seed uint64) *table.Table {
	random := rand.New(rand.NewPCG(seed, 0))
	var rows []statement
	for account := range 150 {
		for m := random.IntN(20); m < 30 && random.IntN(25) > 0; m += 1 + random.IntN(8)/6*random.IntN(4) {
			row := statement{table.FormatNumber(float64(account)), m, 30 * float64(random.IntN(3)), "open"}
			switch random.IntN(30) {
			case 0:
				row.late = 90
			case 1:
				row.late = math.NaN()
			case 2:
				row.status = "paid"
			case 3:
				row.status = ""
			}
			rows = append(rows, row)
		}
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return panelOf(rows)
}

func TestLabelsAndPastsAreThoseOfAnSQLQuery(t *testing.T) {
	pool := pgtest.New(t)
	pgtest.Exec(t, pool, "CREATE TABLE panel (place int, account text, month date, late float8, status text, UNIQUE (account, month))")
	generated := book.Accounts(book.Options{Rows: 300, Months: 30, Seed: 1, End: firstMonth + 29})
	for _, c := range []struct {
		data   *table.Table
		window int
	}{{generated, 12}, {ragged(1), 1}, {ragged(2), 6}, {ragged(3), 12}} {
		s := panelSpec(t, c.window, pastSpec)
		data, err := s.WithDerived(c.data)
		check(t, err)
		got, err := Read(s, data, nil)
		check(t, err)
		columns := data.ByName()

		pgtest.Exec(t, pool, "TRUNCATE panel")
		_, err = pool.CopyFrom(t.Context(), pgx.Identifier{"panel"}, []string{"place", "account", "month", "late", "status"},
			pgx.CopyFromSlice(data.Rows(), func(row int) ([]any, error) {
				cells := []any{row, columns["account"].String(row), columns["month"].String(row), columns["days_late"].Float(row), columns["status"].String(row)}
				for i, name := range map[int]string{3: "days_late", 4: "status"} {
					if columns[name].Missing(row) {
						cells[i] = nil
					}
				}
				return cells, nil
			}))
		check(t, err)
		pgtest.Exec(t, pool, "ANALYZE panel")
		rows, err := pool.Query(t.Context(), panelSQL, c.window)
		check(t, err)
		var sample, was string
		var y, before, worst, usual *float64
		row := 0
		seen := map[Sample]int{}
		_, err = pgx.ForEachRow(rows, []any{&sample, &y, &before, &worst, &usual, &was}, func() error {
			if sample == "mature" {
				sample = map[bool]string{true: "unknown_outcome", false: "development"}[y == nil]
			}
			same := func(got float64, want *float64) bool {
				return want == nil && math.IsNaN(got) || want != nil && math.Abs(got-*want) < 1e-12
			}
			if got.Samples[row].String() != sample || !same(got.Y[row], y) {
				t.Fatalf("window %d, row %d: %s with the outcome %v, and SQL has %s", c.window, row, got.Samples[row], got.Y[row], sample)
			}
			if !same(columns["before"].Float(row), before) || !same(columns["worst"].Float(row), worst) ||
				!same(columns["usual"].Float(row), usual) || columns["was"].String(row) != was {
				t.Fatalf("window %d, row %d: the past differs from that of SQL", c.window, row)
			}
			seen[got.Samples[row]]++
			row++
			return nil
		})
		check(t, err)
		if row != data.Rows() || len(seen) != 4 || got.Bads(got.Rows(Development)) == 0 {
			t.Errorf("window %d: %d rows were compared, and some kind is lacking among %v", c.window, row, seen)
		}
	}
}
