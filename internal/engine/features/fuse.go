package features

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Fuse returns a fold and its coefficients without the steps that a fit left at 0, whose bins
// are joined. Bins that were set by hand stay apart. Every row keeps its score.
func (e *Encoder) Fuse(f *Fold, coefficients []float64) (*Fold, []float64) {
	if f.layouts == nil {
		return f, coefficients
	}
	fused := &Fold{Dropped: f.Dropped, Derived: f.Derived}
	var kept []float64
	for _, v := range f.Variables {
		var terms []Term
		for j, t := range f.Terms {
			if t.Variable == v.Name && coefficients[j] != 0 {
				terms = append(terms, t)
				kept = append(kept, coefficients[j])
			}
		}
		if len(terms) == 0 {
			continue
		}
		if layout := f.layouts[v.Name]; layout.fusible {
			v = layout.fuse(v, terms)
		}
		fused.Variables = append(fused.Variables, v)
		fused.Terms = append(fused.Terms, terms...)
	}
	return fused, kept
}

// layout is what fusing needs to know of a variable of steps.
type layout struct {
	*source
	order   [][]string // the levels of each ordered bin
	fusible bool
}

// fuse joins the bins that no term tells apart, and gives the terms their values in the new bins.
func (l layout) fuse(v Variable, terms []Term) Variable {
	ordinary := len(v.Cuts) + 1
	if v.Type == table.Text {
		ordinary = v.Unseen
	}
	var members [][]int // the old bins of each new one
	for bin := range v.Bins {
		alike := slices.IndexFunc(members, func(bins []int) bool {
			sameKind := (bins[0] < len(l.order)) == (bin < len(l.order))
			return sameKind && !slices.ContainsFunc(terms, func(t Term) bool { return t.Values[bins[0]] != t.Values[bin] })
		})
		if bin < ordinary && alike >= 0 {
			members[alike] = append(members[alike], bin)
		} else {
			members = append(members, []int{bin})
		}
	}

	fused := l.withBins(v, members[:len(members)-(len(v.Bins)-ordinary)])
	for bin, bins := range members {
		for _, old := range bins {
			fused.Bins[bin].Rows += v.Bins[old].Rows
			fused.Bins[bin].Bads += v.Bins[old].Bads
		}
	}
	fused.labelFollowers(l.leaders(&fused))
	for j := range terms {
		values := make([]float64, len(members))
		for bin, bins := range members {
			values[bin] = terms[j].Values[bins[0]]
		}
		terms[j].Values = values
	}
	return fused
}

// withBins returns v with empty bins, of which each ordinary one joins some of v's own.
func (l layout) withBins(v Variable, members [][]int) Variable {
	if v.Type == table.Number {
		var cuts []float64
		for _, bins := range members[1:] {
			cuts = append(cuts, v.Cuts[bins[0]-1])
		}
		return v.WithCuts(cuts)
	}
	levels := make([][]string, len(members))
	ordered := 0
	for k, bins := range members {
		for _, bin := range bins {
			if bin < len(l.order) {
				levels[k] = append(levels[k], l.order[bin]...)
				ordered = k + 1
			} else {
				levels[k] = append(levels[k], v.Bins[bin].Levels...)
			}
		}
	}
	v.textBins(levels, ordered)
	return v
}
