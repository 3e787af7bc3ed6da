package evidence

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Disparities gathers the approvals that several fits give audit groups, over the test rows of
// several folds. Each fold has cut-offs of its own, since its fits have a level of their own.
type Disparities struct {
	w        []float64
	groups   []largeGroup
	groupOf  [][]int32                        // by column and row: a place in groups, or -1
	approved [][][len(approvalShares)]float64 // the weight, by fit, group and cut-off
}

type largeGroup struct {
	column, name string
	weight       float64
}

// NewDisparities takes the folds' test rows, one fold after another. Small groups are left out.
func NewDisparities(audit []*table.Column, w []float64, fits int) *Disparities {
	d := &Disparities{w: w}
	for _, c := range audit {
		places := make([]int32, len(w))
		for _, g := range auditGroups(c) {
			place := int32(-1)
			if len(g.Rows) >= MinGroupRows {
				place = int32(len(d.groups))
				d.groups = append(d.groups, largeGroup{c.Name, g.Name, floats.Sum(table.Gather(w, g.Rows))})
			}
			for _, row := range g.Rows {
				places[row] = place
			}
		}
		d.groupOf = append(d.groupOf, places)
	}
	for range fits {
		d.approved = append(d.approved, make([][len(approvalShares)]float64, len(d.groups)))
	}
	return d
}

// Add counts a fit's scores of one fold, whose rows start at first. Different fits may be added at once.
func (d *Disparities) Add(fit, first int, scores []float64) {
	w := d.w[first:][:len(scores)]
	for k, cut := range thresholds(scores, w, approvalShares[:]) {
		if approvalShares[k] < LeastJudgedShare {
			continue
		}
		for _, places := range d.groupOf {
			for i, place := range places[first:][:len(scores)] {
				if place >= 0 {
					d.approved[fit][place][k] += w[i] * cut.approves(scores[i])
				}
			}
		}
	}
}

// Worst returns a fit's lowest approval ratio, and whose that is. It is NaN unless some column has two groups.
func (d *Disparities) Worst(fit int) (ratio float64, column, group string) {
	ratio = math.NaN()
	for a, ours := range d.groups {
		for b, theirs := range d.groups {
			if a == b || ours.column != theirs.column {
				continue
			}
			for k, approved := range d.approved[fit][b] {
				if r := (d.approved[fit][a][k] / ours.weight) / (approved / theirs.weight); approved > 0 && !(r >= ratio) {
					ratio, column, group = r, ours.column, ours.name
				}
			}
		}
	}
	return ratio, column, group
}
