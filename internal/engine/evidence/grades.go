package evidence

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Rating is a grade for each of some rows.
type Rating struct {
	names  []string
	grades []int
}

// Rate grades linear scores.
func Rate(card *model.Scorecard, scores []float64) Rating {
	r := Rating{grades: make([]int, len(scores))}
	for _, g := range card.Grades {
		r.names = append(r.names, g.Name)
	}
	for i, eta := range scores {
		r.grades[i] = card.Grade(metrics.Logistic(eta))
	}
	return r
}

// MasterScale gives each grade that has rows its PD, the mean prediction of those rows.
func MasterScale(in Input) []record.GradePD {
	rating := Rate(in.Card, in.Scores)
	scale := make([]record.GradePD, len(rating.names))
	for i, grade := range rating.grades {
		g := &scale[grade]
		g.Rows++
		g.Share += in.W[i]
		g.PD += in.W[i] * metrics.Logistic(in.Scores[i])
		g.Observed += in.W[i] * in.Y[i]
	}
	total := floats.Sum(in.W)
	for grade, sums := range scale {
		scale[grade] = record.GradePD{
			Name: rating.names[grade], Rows: sums.Rows, Share: sums.Share / total, PD: sums.PD / sums.Share, Observed: sums.Observed / sums.Share,
		}
	}
	return slices.DeleteFunc(scale, func(g record.GradePD) bool { return g.Rows == 0 })
}

// Migration tabulates two ratings of the same rows. It leaves out the grades of the first that have none.
func Migration(from, to Rating, w []float64) *record.Migration {
	rows := make([]int, len(from.names))
	weights := make([][]float64, len(from.names))
	for grade := range weights {
		weights[grade] = make([]float64, len(to.names))
	}
	for i, grade := range from.grades {
		rows[grade]++
		weights[grade][to.grades[i]] += w[i]
	}
	m := &record.Migration{To: to.names}
	for grade, shares := range weights {
		if rows[grade] == 0 {
			continue
		}
		floats.Scale(1/floats.Sum(shares), shares)
		m.From = append(m.From, from.names[grade])
		m.Rows = append(m.Rows, rows[grade])
		m.Shares = append(m.Shares, shares)
	}
	return m
}

// Regrading counts the rows whose grade differs between two ratings on the same scale.
func Regrading(from, to Rating, w []float64) record.Regrading {
	r := record.Regrading{Rows: len(w), Migration: Migration(from, to, w)}
	for i, grade := range from.grades {
		if to.grades[i] < grade {
			r.Safer++
		} else if to.grades[i] > grade {
			r.Riskier++
		}
	}
	return r
}

// minPairs is the fewest pairs of rows that make a table of migration over time.
const minPairs = 100

// MigrationOverTime follows entities from each of their rows to their row 12 months later: the cohort
// method. A short book gets 6, 3 or 1. It needs no outcomes, and is nil where too few entities recur.
func MigrationOverTime(in Input) *record.Migration {
	type visit struct {
		entity int32
		month  table.Month
	}
	rowOf := make(map[visit]int, len(in.Entities))
	for row, entity := range in.Entities {
		rowOf[visit{entity, in.Months[row]}] = row
	}
	for _, months := range []table.Month{12, 6, 3, 1} {
		var earlier, later []int
		for row, entity := range in.Entities {
			if next, ok := rowOf[visit{entity, in.Months[row] + months}]; ok {
				earlier = append(earlier, row)
				later = append(later, next)
			}
		}
		if len(earlier) >= minPairs {
			from := Rate(in.Card, table.Gather(in.Scores, earlier))
			to := Rate(in.Card, table.Gather(in.Scores, later))
			m := Migration(from, to, table.Gather(in.W, earlier))
			m.Months = int(months)
			return m
		}
	}
	return nil
}
