package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// applicants generates a ratio whose range starts at 0, a skewed amount, a count that is mostly 0, and a level.
func applicants(seed uint64, n int) *table.Table {
	random := rand.New(rand.NewPCG(seed, 1))
	dti, income, late, y := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	home := make([]string, n)
	for i := range n {
		dti[i] = math.Round(40 * random.Float64())
		income[i] = 50000 * math.Exp(0.7*random.NormFloat64())
		late[i] = math.Floor(random.ExpFloat64() * 0.7)
		home[i] = []string{"rent", "rent", "own"}[random.IntN(3)]
		if random.Float64() < dti[i]/100+late[i]/10+5000/income[i] {
			y[i] = 1
		}
	}
	return must(table.New(table.NewNumbers("dti", dti), table.NewNumbers("income", income), table.NewNumbers("late", late),
		table.NewStrings("home", home), table.NewNumbers("y", y)))
}

func asRecords(t *table.Table) []map[string]any {
	records := make([]map[string]any, t.Rows())
	for row := range records {
		records[row] = map[string]any{}
		for _, c := range t.Columns {
			switch {
			case c.Missing(row):
				records[row][c.Name] = nil
			case c.Type == table.Text:
				records[row][c.Name] = c.String(row)
			default:
				records[row][c.Name] = c.Float(row)
			}
		}
	}
	return records
}

func times(column int, factor float64) func(*table.Table) {
	return func(t *table.Table) {
		for i := range t.Columns[column].Floats() {
			t.Columns[column].Floats()[i] *= factor
		}
	}
}

func inBlocks(t *table.Table, blocks int) model.Blocks {
	return func(visit func(*table.Table) error) error {
		for rows := range slices.Chunk(table.Sequence(t.Rows()), t.Rows()/blocks) {
			if err := visit(t.Take(rows)); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestBlocksAreScoredAsOneTableIs(t *testing.T) {
	m := build("outcome: {column: y}", applicants(0, 500), 0, func(features.Term) float64 { return 10 })
	batch := applicants(1, 100)
	batch.Columns[1].Floats()[3] *= 1000
	var whole, parts strings.Builder
	want, got := must(m.WriteScores(&whole, batch, true)), must(m.WriteBlocks(&parts, inBlocks(batch, 7), true))
	if parts.String() != whole.String() || !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf("the scores differ, or the warnings: %q and %q", got, want)
	}
	batch.Columns[1].Floats()[89] = math.MaxFloat64
	if err := m.CheckBlocks(inBlocks(batch, 7), 100, true); !strings.Contains(fmt.Sprint(err), "data row 90,") {
		t.Errorf("a number that overflows in a late block gives %v", err)
	}
}

func TestABatchIsHeldAgainstDevelopment(t *testing.T) {
	respelt := func(t *table.Table) { t.Columns[3].Levels()[0] += "ing" }
	for _, encoding := range []string{"linear", "woe"} {
		m := build("outcome: {column: y}\nfeatures: {encoding: "+encoding+"}", applicants(0, 5000), 0, func(features.Term) float64 { return 1e-5 })
		for _, c := range []struct {
			want string
			edit func(*table.Table)
		}{
			{`"dti" has a median`, times(0, 0.01)}, {`"dti" has a median`, times(0, 100)}, {`"dti" has a median`, times(0, -1)},
			{`"income" has a median`, times(1, 0.001)}, {`"income" has a median`, times(1, 1.0/12)}, {`"income" has a median`, times(1, 100)},
			{`"income" has a median`, times(1, 0)}, {`"income" is blank`, times(1, math.NaN())}, {`"home" has a level`, respelt},
		} {
			for _, n := range []int{30, 6000} {
				batch := applicants(2, n)
				c.edit(batch)
				err := m.CheckBatch(batch)
				if code, _ := usererr.CodeAndField(err); code != usererr.NeedsConfirmation || !strings.Contains(err.Error(), c.want) {
					t.Errorf("%s, %d rows: got %v, want %s", encoding, n, err, c.want)
				}
				if again := m.CheckBlocks(inBlocks(batch, 7), n, false); fmt.Sprint(again) != fmt.Sprint(err) {
					t.Errorf("blocks get %v, and a table %v", again, err)
				}
				if again := m.CheckRecords(asRecords(batch)); fmt.Sprint(again) != fmt.Sprint(err) {
					t.Errorf("records get %v, and a table %v", again, err)
				}
			}
		}
		for seed := range uint64(300) {
			batch := applicants(seed+1, []int{10, 20, 500}[seed%3])
			times(1, []float64{0.5, 1, 2, 1}[seed%4])(batch)
			if err := m.CheckBatch(batch); err != nil {
				t.Errorf("%s: an ordinary batch of %d: %v", encoding, batch.Rows(), err)
			}
		}
		one := []map[string]any{{"dti": 20.0, "income": 52.0, "late": 0.0, "home": "rent"}}
		if warnings := must(m.ScoreRecords(one))[0].Warnings; m.CheckRecords(one) != nil || len(warnings) != 1 || warnings[0].Variable != "income" {
			t.Errorf("%s: one record in thousands has the warnings %v", encoding, warnings)
		}
	}
}
