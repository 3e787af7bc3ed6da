package evidence

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// addCurves fills in the figures that follow the rows from the lowest score to the highest.
func (s sample) addCurves(e *record.Evidence, card *model.Scorecard) {
	e.Calibration = s.tenths()
	if !s.binary {
		e.ResidualQuantiles = s.residualQuantiles()
		return
	}
	e.ROC = s.roc()
	e.Cutoffs = s.cutoffs(card)
	s.shift = 0 // a grade answers for the PD that is served
	e.Grades = s.grades(card)
}

// quantileEnds cuts the rows into at most n runs of about equal weight, and returns
// where each ends. Equal values of x, which rises, stay in one run.
func quantileEnds(x, w []float64, n int) []int {
	var ends []int
	step := floats.Sum(w) / float64(n)
	var passed, sum float64
	for i := range x {
		sum += w[i]
		reached := math.Floor(sum/step + 1e-9)
		if i == len(x)-1 || reached > passed && x[i+1] != x[i] {
			ends = append(ends, i+1)
			passed = reached
		}
	}
	return ends
}

func (s sample) tenths() []record.Band {
	var bands []record.Band
	from := 0
	for _, to := range quantileEnds(s.eta, s.w, 10) {
		bands = append(bands, s.band(from, to))
		from = to
	}
	return bands
}

// approved is the weight of the goods and bads up to and including a score, and their money.
type approved struct{ eta, goods, bads, exposure, lost float64 }

// runningTotals walks up the scores to each of the ends. The last holds every row.
func (s sample) runningTotals(ends []int) []approved {
	var found []approved
	var sum approved
	from := 0
	for _, to := range ends {
		for i := from; i < to; i++ {
			sum.eta = s.eta[i]
			sum.goods += s.w[i] * (1 - s.y[i])
			sum.bads += s.w[i] * s.y[i]
			if s.exposure != nil {
				sum.exposure += s.w[i] * s.exposure[i]
				sum.lost += s.w[i] * s.exposure[i] * s.y[i]
			}
		}
		found = append(found, sum)
		from = to
	}
	return found
}

// roc runs from (0, 0) to (1, 1). It is nil unless both classes are there.
func (s sample) roc() []record.Point {
	totals := s.runningTotals(quantileEnds(s.eta, s.w, 200))
	all := totals[len(totals)-1]
	if all.goods == 0 || all.bads == 0 {
		return nil
	}
	var curve []record.Point
	for _, a := range slices.Backward(totals) {
		curve = append(curve, record.Point{X: 1 - a.goods/all.goods, Y: 1 - a.bads/all.bads})
	}
	return append(curve, record.Point{X: 1, Y: 1})
}

func (s sample) cutoffs(card *model.Scorecard) []record.Cutoff {
	totals := s.runningTotals(quantileEnds(s.eta, s.w, 20))
	all := totals[len(totals)-1]
	cutoffs := make([]record.Cutoff, len(totals))
	for i, a := range totals {
		cutoffs[i] = record.Cutoff{
			PD: metrics.Logistic(a.eta), Score: card.Score(a.eta),
			Approved: (a.goods + a.bads) / (all.goods + all.bads), BadRate: a.bads / (a.goods + a.bads), BadsCaught: 1 - a.bads/all.bads,
			Exposure: a.exposure, Lost: a.lost,
		}
	}
	return cutoffs
}

func (s sample) grades(card *model.Scorecard) []record.Grade {
	var grades []record.Grade
	from := 0
	for g, grade := range card.Grades {
		to := sort.Search(len(s.y), func(i int) bool { return card.Grade(s.prediction[i]) > g })
		if to > from {
			grades = append(grades, s.grade(grade.Name, from, to))
			from = to
		}
	}
	return grades
}

func (s sample) grade(name string, from, to int) record.Grade {
	b := s.band(from, to)
	n := s.entitiesOf(from, to).RateRows(s.y[from:to], s.w[from:to])
	return record.Grade{Name: name, Band: b, P: metrics.Jeffreys(n, n*b.Observed, b.Expected())}
}

func (s sample) residualQuantiles() []record.Point {
	residuals := s.residuals()
	order := metrics.Order(residuals)
	residuals = table.Gather(residuals, order)
	w := table.Gather(s.w, order)
	var points []record.Point
	below := floats.CumSum(make([]float64, len(w)), w)
	for _, end := range quantileEnds(residuals, w, 100) {
		points = append(points, record.Point{X: below[end-1] / below[len(w)-1], Y: residuals[end-1]})
	}
	return points
}
