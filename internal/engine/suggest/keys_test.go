package suggest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

var dated = Request{Outcome: "bad", Time: "month", KnownAfterMonths: new(1)}

// fixed gives each of the ids a whole number of its own, under a limit.
func (g *generated) fixed(name string, id func(row int) int, limit int) {
	values := map[int]float64{}
	g.number(name, func(row int) float64 {
		if _, found := values[id(row)]; !found {
			values[id(row)] = float64(g.random.IntN(limit))
		}
		return values[id(row)]
	})
}

func TestAPanelIsFoundWhateverItsIDIsCalled(t *testing.T) {
	loan := func(row int) int { return row%200 + row/200*20 } // a tenth of the loans leave in each month
	for name, add := range map[string]func(g *generated, name string){
		"id": func(g *generated, name string) { g.number(name, func(row int) float64 { return float64(loan(row)) }) },
		"v7": func(g *generated, name string) {
			g.number(name, func(row int) float64 { return float64(37 * loan(row)) })
		},
		"facility": func(g *generated, name string) {
			g.text(name, func(row int) string { return fmt.Sprint("F-", loan(row)) })
		},
	} {
		g := generate()
		g.fixed("amount", loan, 20_000)
		g.fixed("branch", loan, 80)
		add(g, name)
		s, _ := suggested(t, g.Table, dated)
		predictors, _ := s.Predictors(g.Table)
		same(t, name, []string{s.Columns.Entity, s.Columns.ID}, name, "")
		same(t, name, predictors, "dti", "amount", "branch")
	}
}

func TestRepeatBorrowersAreFoundWithoutDates(t *testing.T) {
	g := generate()
	who := make([]int, rows)
	g.text("party", func(row int) string {
		who[row] = g.random.IntN(700)
		return fmt.Sprintf("P%04d", who[row])
	})
	g.fixed("income", func(row int) int { return who[row] }, 90_000)
	g.fixed("tenure", func(row int) int { return who[row] }, 30)
	s, _ := suggested(t, g.Table, Request{Outcome: "bad"})
	same(t, "entity", []string{s.Columns.Entity}, "party")
}

func TestCategoriesAndAmountsAreNoEntity(t *testing.T) {
	g := generate()
	g.text("branch_id", func(int) string { return fmt.Sprint("B", g.random.IntN(150)) })
	g.text("desk", func(int) string { return fmt.Sprint("D", g.random.IntN(90)) })
	g.text("state", func(row int) string { return fmt.Sprint("S", row%50) })
	g.number("balance", g.upTo(1500))
	g.number("limit", g.upTo(600))
	s, _ := suggested(t, g.Table, dated)
	same(t, "entity and id", []string{s.Columns.Entity, s.Columns.ID}, "", "")
}

func TestADuplicatedIDIsStillTheID(t *testing.T) {
	for _, copies := range []int{3, rows} {
		g := generate()
		g.number("balance", g.upTo(1_000_000))
		g.text("loan_id", func(row int) string { return fmt.Sprint("L", row) })
		s, _ := suggested(t, g.Take(slices.Concat(table.Sequence(rows), table.Sequence(copies))), dated)
		same(t, "id", []string{s.Columns.ID}, "loan_id")
		same(t, "entity", []string{s.Columns.Entity}, "")
	}
}

// The effects have a variance of 19 and the noise of 1, so the best R2 is about 0.95.
func TestCodesOfANumericOutcomeAreFittedAsCategories(t *testing.T) {
	const months = 24
	for _, c := range []struct {
		store, department   string
		stores, departments int
	}{{"Store", "Dept", 12, 70}, {"u", "v", 12, 70}, {"store_id", "", 150, 1}, {"u", "", 150, 1}} {
		random := rand.New(rand.NewPCG(1, 2))
		effects := make([]float64, c.stores+c.departments)
		for k := range effects {
			effects[k] = 4.4 * random.NormFloat64()
		}
		var month []string
		var store, department, footfall, sales []float64
		for i := range months * c.stores * c.departments {
			s, d, m := i%c.stores, i/c.stores%c.departments, i/c.stores/c.departments
			month = append(month, fmt.Sprintf("%d-%02d", 2020+m/12, 1+m%12))
			store = append(store, float64(100+7*s))
			department = append(department, float64(d))
			footfall = append(footfall, float64(random.IntN(40)))
			sales = append(sales, effects[s]+effects[c.stores+d]+footfall[i]/10+random.NormFloat64())
		}
		data := &table.Table{Columns: []*table.Column{
			table.NewStrings("month", month), table.NewNumbers("sales", sales),
			table.NewNumbers("footfall", footfall), table.NewNumbers(c.store, store),
		}}
		if c.departments > 1 {
			data.Columns = append(data.Columns, table.NewNumbers(c.department, department))
		}
		s, text := suggested(t, data, Request{Outcome: "sales", Time: "month", KnownAfterMonths: new(0)})
		for j, column := range data.Columns {
			if s.Read.Types[column.Name] == table.Text {
				data.Columns[j] = column.AsText()
			}
		}
		s.Grid = s.Grid[1:2]
		r, err := validation.Run(t.Context(), s, data, validation.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if _, typed := s.Read.Types["footfall"]; typed || r.Holdout.R2 < 0.92 {
			t.Errorf("R2 is %.3f under\n%s", r.Holdout.R2, text)
		}
	}
}
