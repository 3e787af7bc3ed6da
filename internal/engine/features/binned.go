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
		from := &variables[j]
		s := e.source(from.Name)
		v := Variable{
			Name: from.Name, Type: from.Type, Encoding: Binned,
			Special: from.Special, Unseen: from.Unseen, Range: from.Range,
		}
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

// treeCuts gives fewer values a range to themselves until the bins are few enough for trees.
func (t *tally) treeCuts(g Grain) []float64 {
	for {
		cuts := t.quantileCuts(g)
		if len(cuts)+1+len(t.apart) <= boost.MaxBins {
			return cuts
		}
		g.commonShare *= 1.5
	}
}

// WithCuts returns a number with other cuts, and empty bins.
func (v Variable) WithCuts(cuts []float64) Variable {
	v.Cuts = cuts
	v.Bins = numberBins(cuts, v.Special)
	return v
}

// tallyOf weighs a number's values in some rows.
func (s *source) tallyOf(rows []int32, weights []float64, total float64) *tally {
	x, weights := Weighed(s.column, rows, weights, total)
	t := &training{y: make([]float64, len(x)), w: weights, rows: table.Sequence(len(x))}
	return (&counter{ranks: rankNumbers(x, s.rule.Special.Values())}).tally(t)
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
		w = append(w, weights[place])
		total -= weights[place]
	}
	if len(places) < len(rows) {
		x = append(x, 0)
		w = append(w, total)
	}
	return x, w
}

// nonZeros finds a sparse column's values among ascending rows, with their places there.
func nonZeros(c *table.Column, rows []int32) (places []int32, values []float64, sparse bool) {
	at, stored, sparse := c.Sparse()
	for place, x := range (entries{at, stored}).among(rows) {
		places = append(places, int32(place))
		values = append(values, x)
	}
	return places, values, sparse
}

// Columns gives the binned variables' bins in some lists of rows, one list after another.
func (e *Encoder) Columns(variables []Variable, lists ...[]int32) []boost.Column {
	columns := make([]boost.Column, len(variables))
	parallel.For(len(columns), func(j int) {
		s := e.source(variables[j].Name)
		columns[j] = variables[j].Column(s.column, lists...)
		columns[j].Sign = s.rule.Sign
	})
	return columns
}

// Column gives a binned variable's bins in some lists of c's rows, one list
// after another. A sparse column stays sparse.
func (v *Variable) Column(c *table.Column, lists ...[]int32) boost.Column {
	lookup := v.Lookup()
	column := boost.Column{Bins: len(v.Bins)}
	if v.Type == table.Number {
		column.Ordered = len(v.Cuts) + 1
		column.Usual = uint8(lookup.Number(0).Bin)
	}
	_, _, column.Sparse = c.Sparse()
	if !column.Sparse {
		reader := lookup.Reader(c)
		for _, rows := range lists {
			column.Codes = reader.AppendBins(column.Codes, rows)
		}
		return column
	}
	offset := int32(0)
	for _, rows := range lists {
		places, values, _ := nonZeros(c, rows)
		for i, x := range values {
			bin := uint8(lookup.Number(x).Bin)
			if bin != column.Usual {
				column.Rows = append(column.Rows, offset+places[i])
				column.Codes = append(column.Codes, bin)
			}
		}
		offset += int32(len(rows))
	}
	return column
}
