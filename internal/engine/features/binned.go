package features

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// ForTrees returns a fold's variables as trees need them. A number is cut as its
// rule says, or else at quantiles of the rows' positive weights. Text keeps its
// groups of levels. No bin is counted yet.
func (e *Encoder) ForTrees(variables []Variable, rows []int32, weights []float64, g Grain) []Variable {
	binned := make([]Variable, len(variables))
	total := floats.Sum(weights)
	parallel.For(len(binned), func(j int) {
		from, s := &variables[j], e.byName[variables[j].Name]
		v := Variable{Name: from.Name, Type: from.Type, Encoding: Binned, Special: from.Special, Unseen: from.Unseen, Range: from.Range}
		switch {
		case v.Type == table.Text:
			for _, b := range from.Bins {
				v.Bins = append(v.Bins, Bin{Label: b.Label, Levels: b.Levels})
			}
		case len(s.rule.Cuts) > 0:
			v = v.WithCuts(s.rule.Cuts)
		default:
			v = v.WithCuts(s.tallyOf(rows, weights, total).treeCuts(g))
		}
		binned[j] = v
	})
	return binned
}

// treeCuts lets fewer values stand alone until the bins are few enough for trees.
func (t *tally) treeCuts(g Grain) []float64 {
	for ; ; g.alone *= 1.5 {
		if cuts := t.quantileCuts(g); len(cuts)+1+len(t.apart) <= boost.MaxBins {
			return cuts
		}
	}
}

// WithCuts returns a number with other cuts, and empty bins.
func (v Variable) WithCuts(cuts []float64) Variable {
	v.Cuts, v.Bins = cuts, numberBins(cuts, v.Special)
	return v
}

// tallyOf weighs a number's values in some rows.
func (s *source) tallyOf(rows []int32, weights []float64, total float64) *tally {
	x, weights := Weighed(s.column, rows, weights, total)
	t := &training{y: make([]float64, len(x)), w: weights, rows: table.Sequence(len(x))}
	return t.tally(rankNumbers(x, s.rule.Special))
}

// Weighed returns a number's values in some ascending rows, and their weights,
// which add up to total. All the zeros of a sparse column stand as one row.
func Weighed(c *table.Column, rows []int32, weights []float64, total float64) (x, w []float64) {
	places, x, sparse := nonZeros(c, rows)
	if !sparse {
		x = make([]float64, len(rows))
		for i, row := range rows {
			x[i] = c.Float(int(row))
		}
		return x, weights
	}
	for _, place := range places {
		w, total = append(w, weights[place]), total-weights[place]
	}
	if len(places) < len(rows) {
		x, w = append(x, 0), append(w, total)
	}
	return x, w
}

// nonZeros finds a sparse column's values among ascending rows, with their places there.
func nonZeros(c *table.Column, rows []int32) (places []int32, values []float64, sparse bool) {
	at, stored, sparse := c.Sparse()
	for place, x := range (entries{at, stored}).among(rows) {
		places, values = append(places, int32(place)), append(values, x)
	}
	return places, values, sparse
}

// Columns gives the binned variables' bins in some lists of rows, one list after another.
func (e *Encoder) Columns(variables []Variable, lists ...[]int32) []boost.Column {
	columns := make([]boost.Column, len(variables))
	parallel.For(len(columns), func(j int) {
		s := e.byName[variables[j].Name]
		columns[j] = variables[j].Column(s.column, lists...)
		columns[j].Sign = s.rule.Sign
	})
	return columns
}

// Column gives a binned variable's bins in some lists of c's rows, one list
// after another. A sparse column stays sparse.
func (v *Variable) Column(c *table.Column, lists ...[]int32) boost.Column {
	column, reader, before := boost.Column{Bins: len(v.Bins)}, v.Reader(c), 0
	if v.Type == table.Number {
		column.Ordered, column.Usual = len(v.Cuts)+1, uint8(v.Number(0).Bin)
	}
	for _, rows := range lists {
		var places []int32
		var values []float64
		if places, values, column.Sparse = nonZeros(c, rows); !column.Sparse {
			column.Codes = reader.appendBins(column.Codes, rows)
		}
		for i, x := range values {
			if bin := uint8(v.Number(x).Bin); bin != column.Usual {
				column.Rows, column.Codes = append(column.Rows, int32(before)+places[i]), append(column.Codes, bin)
			}
		}
		before += len(rows)
	}
	return column
}
