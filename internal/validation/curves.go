package validation

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// steps cuts the rows into at most n runs of about equal weight, and returns
// where each ends. Equal values of x, which rises, stay in one run.
func steps(x, w []float64, n int) []int {
	var ends []int
	step, passed, sum := floats.Sum(w)/float64(n), 0.0, 0.0
	for i := range x {
		sum += w[i]
		if reached := math.Floor(sum/step + 1e-9); i == len(x)-1 || reached > passed && x[i+1] != x[i] {
			ends, passed = append(ends, i+1), reached
		}
	}
	return ends
}

func (s sample) tenths() []Band {
	var bands []Band
	from := 0
	for _, to := range steps(s.eta, s.w, 10) {
		bands, from = append(bands, s.band(from, to)), to
	}
	return bands
}

// approved is the weight of the goods and bads up to and including a score.
type approved struct{ eta, goods, bads float64 }

// approve walks up the scores to each of the ends. The last holds every row.
func (s sample) approve(ends []int) []approved {
	var found []approved
	var sum approved
	from := 0
	for _, to := range ends {
		for i := from; i < to; i++ {
			sum = approved{s.eta[i], sum.goods + s.w[i]*(1-s.y[i]), sum.bads + s.w[i]*s.y[i]}
		}
		found, from = append(found, sum), to
	}
	return found
}

// roc runs from (0, 0) to (1, 1). It is nil unless both classes are there.
func (s sample) roc() []Point {
	walk := s.approve(steps(s.eta, s.w, 200))
	all := walk[len(walk)-1]
	if all.goods == 0 || all.bads == 0 {
		return nil
	}
	var curve []Point
	for _, a := range slices.Backward(walk) {
		curve = append(curve, Point{1 - a.goods/all.goods, 1 - a.bads/all.bads})
	}
	return append(curve, Point{1, 1})
}

func (s sample) cutoffs(card *model.Scorecard) []Cutoff {
	walk := s.approve(steps(s.eta, s.w, 20))
	all := walk[len(walk)-1]
	cutoffs := make([]Cutoff, len(walk))
	for i, a := range walk {
		cutoffs[i] = Cutoff{
			PD: metrics.Logistic(a.eta), Score: card.Score(a.eta),
			Approved: (a.goods + a.bads) / (all.goods + all.bads), BadRate: a.bads / (a.goods + a.bads), BadsCaught: 1 - a.bads/all.bads,
		}
	}
	return cutoffs
}

func (s sample) grades(card *model.Scorecard) []Grade {
	var grades []Grade
	from := 0
	for g, grade := range card.Grades {
		to := sort.Search(len(s.y), func(i int) bool { return card.Grade(s.prediction[i]) > g })
		if to > from {
			grades, from = append(grades, s.grade(grade.Name, from, to)), to
		}
	}
	return grades
}

func (s sample) grade(name string, from, to int) Grade {
	b, n := s.band(from, to), effectiveRows(s.w[from:to])
	return Grade{name, b, metrics.Jeffreys(n, n*b.Observed, b.Predicted)}
}

func (s sample) residuals() []float64 { return floats.SubTo(make([]float64, len(s.y)), s.y, s.eta) }

func (s sample) residualQuantiles() []Point {
	residuals := s.residuals()
	order := metrics.Order(residuals)
	residuals, w := table.Gather(residuals, order), table.Gather(s.w, order)
	var points []Point
	below := floats.CumSum(make([]float64, len(w)), w)
	for _, end := range steps(residuals, w, 100) {
		points = append(points, Point{below[end-1] / below[len(w)-1], residuals[end-1]})
	}
	return points
}
