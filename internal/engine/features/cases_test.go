package features

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The expected inputs follow the table of bins in docs/reference/model-format.md.
func TestTheFirstCaseThatHoldsGivesTheInput(t *testing.T) {
	binned := Variable{Type: table.Number, Encoding: WoE, Special: []float64{-1}}.WithCuts([]float64{0, 10})
	for bin := range binned.Bins {
		binned.Bins[bin].WoE = float64(bin) / 10
	}
	linear := Variable{Type: table.Number, Encoding: Linear, Special: []float64{-1}, Fill: 4, Clip: &Range{2, 8}}.WithCuts(nil)
	text := Variable{Type: table.Text, Encoding: OneHot, Unseen: 1, Bins: []Bin{{Levels: []string{"a"}}, {Levels: []string{"b"}}, {}}}
	for i, c := range []struct{ got, want Input }{
		{binned.Number(-2), Input{0, 0, false}},
		{binned.Number(0), Input{1, 0.1, false}},
		{binned.Number(10), Input{2, 0.2, false}},
		{binned.Number(-1), Input{3, 0.3, false}},
		{binned.Number(blank), Input{4, 0.4, false}},
		{linear.Number(3), Input{0, 3, false}},
		{linear.Number(99), Input{0, 8, false}},
		{linear.Number(-1), Input{1, 4, false}},
		{linear.Number(blank), Input{2, 4, false}},
		{text.Level("b"), Input{1, 0, false}},
		{text.Level("c"), Input{1, 0, true}},
		{text.Encode(Raw{Blank: true}), Input{2, 0, false}},
	} {
		if c.got != c.want {
			t.Errorf("case %d gives %v, want %v", i, c.got, c.want)
		}
	}
}

func rawAt(c *table.Column, row int32) Raw {
	if c.Missing(int(row)) {
		return Raw{Blank: true}
	}
	if c.Type == table.Text {
		return Raw{Level: c.String(int(row))}
	}
	return Raw{Number: c.Float(int(row))}
}

// Fitting counts rows by rank, and the bulk paths use tables or copy a column as
// it is. Each must give what trying the cases in turn gives.
func TestEveryFastPathAgreesWithTheCases(t *testing.T) {
	for seed := range uint64(4 * len(settings)) {
		random := seeded(seed)
		n := 50 + random.IntN(1200)
		columns, y := messy(random, n)
		stored := slices.DeleteFunc(table.Sequence(n), func(int32) bool { return random.IntN(4) > 0 })
		values := generate(len(stored), func(int) float64 { return float64(1 + random.IntN(9)) })
		columns = append(columns, table.NewSparse("sparse", n, stored, values))
		byName := (&table.Table{Columns: columns}).ByName()

		e := encoder(t, settings[int(seed)%len(settings)], y, nil, columns...)
		all := table.Sequence(n)
		train := all[:n/2] // later rows have unseen levels
		fold := e.Fit(train)

		want := map[string][]Input{}
		for _, v := range fold.Variables {
			want[v.Name] = generate(n, func(i int) Input { return v.Encode(rawAt(byName[v.Name], all[i])) })
			checkReaders(t, &v, byName[v.Name], want[v.Name])
			counts := make([]float64, len(v.Bins))
			for _, row := range train {
				counts[want[v.Name][row].Bin]++
			}
			for bin, b := range v.Bins {
				near(t, "rows of "+v.Name+" in "+b.Label, b.Rows, counts[bin], 0)
			}
		}

		design := e.Designs([]*Fold{fold})[0]
		filled := standardised(design, fold, all)
		standard := design.StandardColumns(fold, all)
		for j, term := range fold.Terms {
			column := slices.Repeat([]float64{standard[j+1].Offset}, n+8) // with a kernel's padding
			standard[j+1].AddTo(column[:(n+7)&^7], 1)
			for row, in := range want[term.Variable] {
				z := (term.Of(in) - term.Mean) / term.SD
				near(t, "filled "+term.Name, filled[row][j], z, 1e-7*max(1, math.Abs(z)))
				near(t, "column of "+term.Name, column[row], z, 1e-7*max(1, math.Abs(z)))
			}
		}

		for _, v := range e.ForTrees(fold.Variables, train, e.w[:len(train)], Fine) {
			column := v.Column(byName[v.Name], train, all[len(train):])
			bins := make([]uint8, n)
			column.CopyTo(bins, 0)
			for _, row := range all {
				near(t, "tree bin of "+v.Name, float64(bins[row]), float64(v.Encode(rawAt(byName[v.Name], row)).Bin), 0)
			}
		}
	}
}

func checkReaders(t *testing.T, v *Variable, c *table.Column, want []Input) {
	t.Helper()
	lookup := v.Lookup()
	reader := lookup.Reader(c)
	rows := table.Sequence(len(want))
	yielded := make([]Input, len(want)) // a row that is passed over has the zero input
	for i, in := range reader.Inputs(rows) {
		yielded[i] = in
	}
	for _, row := range rows {
		got := [3]Input{lookup.Encode(rawAt(c, row)), reader.At(row), yielded[row]}
		if got != [3]Input{want[row], want[row], want[row]} {
			t.Fatalf("%s, row %d: Encode, At and Inputs give %v, want %v", v.Name, row, got, want[row])
		}
	}
}

func TestALookupAgreesWithTheCasesAtEveryEdge(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		distinct := rapid.SliceOfNDistinct(rapid.Float64(), 0, 20, rapid.ID)
		v := Variable{Type: table.Number, Encoding: Linear, Special: distinct.Draw(r, "special"), Fill: 0.5}
		cuts := slices.Sorted(slices.Values(distinct.Draw(r, "cuts")))
		switch {
		case rapid.Bool().Draw(r, "binned"):
			v.Encoding, v.Cuts = WoE, cuts
		case len(cuts) > 1:
			v.Clip = &Range{cuts[0], cuts[1]}
		}
		v = v.WithCuts(v.Cuts)
		for bin := range v.Bins {
			v.Bins[bin].WoE = float64(-bin)
		}
		lookup := v.Lookup()
		for _, edge := range slices.Concat(cuts, v.Special, []float64{0, blank}) {
			for _, x := range []float64{math.Nextafter(edge, math.Inf(-1)), edge, math.Nextafter(edge, math.Inf(1))} {
				if got, want := lookup.Number(x), v.Number(x); got != want {
					r.Fatalf("%v gives %v, want %v", x, got, want)
				}
			}
		}
	})
}
