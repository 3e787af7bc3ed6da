package selection

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// effects is what one fit made of each variable that it could have used.
type effects map[string]effect

// effect holds a variable's standardised coefficients that are not 0. It is empty if the fit left it out.
type effect struct {
	byTerm  map[string]float64
	leading string // the term of the largest
}

func (e effect) chosen() bool { return e.byTerm != nil }

func (e *effect) add(term string, size float64) {
	if e.byTerm == nil {
		e.byTerm = map[string]float64{}
	}
	e.byTerm[term] = size
	if e.leading == "" || math.Abs(size) > math.Abs(e.byTerm[e.leading]) {
		e.leading = term
	}
}

func effectsOf(fold *features.Fold, fit *train.Fit) effects {
	found := effects{}
	if !fit.Status.Selectable() {
		return found
	}
	for _, d := range fold.Dropped {
		if !slices.Contains([]string{features.CodeConstant, features.CodeDate, features.CodeLeak, features.CodeProtected}, d.Code) {
			found[d.Variable] = effect{} // a screen's verdict is part of the selection
		}
	}
	steps := map[string]*stepPoints{}
	fold.EachTerm(func(j int, v *features.Variable) {
		if v.Encoding == features.Steps {
			steps[v.Name] = steps[v.Name].with(v, &fold.Terms[j], fit.Coefficients[j])
			return
		}
		e := found[v.Name]
		size := fit.Coefficients[j] * fold.Terms[j].SD * trend(v)
		if size != 0 {
			e.add(fold.Terms[j].Name, size)
		}
		found[v.Name] = e
	})
	for name, s := range steps {
		found[name] = s.effect()
	}
	if fit.Trees != nil {
		found.addGains(fit.Trees)
	}
	return found
}

// stepPoints adds up a variable's steps. Their cuts differ from fold to fold, so only the whole can be compared.
type stepPoints struct {
	*features.Variable
	points       []float64 // by bin
	rises, falls bool
}

func (s *stepPoints) with(v *features.Variable, term *features.Term, coefficient float64) *stepPoints {
	if s == nil {
		s = &stepPoints{Variable: v, points: make([]float64, len(v.Bins))}
	}
	floats.AddScaled(s.points, coefficient, term.Values)
	s.rises = s.rises || coefficient != 0 && term.Sign > 0
	s.falls = s.falls || coefficient != 0 && term.Sign < 0
	return s
}

// effect is the standard deviation of the points. It has a sign only if they are monotone.
func (s *stepPoints) effect() (e effect) {
	rows := make([]float64, len(s.Bins))
	for bin, b := range s.Bins {
		rows[bin] = b.Rows
	}
	switch size := stat.PopStdDev(s.points, rows); {
	case floats.Min(s.points) == floats.Max(s.points):
	case s.rises == s.falls:
		e.add(s.Name+" by bin", size)
	case s.rises:
		e.add(s.Name, size)
	default:
		e.add(s.Name, -size)
	}
	return e
}

// trend is -1 where a term falls as its variable rises. A WoE coefficient is
// never positive, so only its bins can show that a variable has turned round.
func trend(v *features.Variable) float64 {
	if v.Encoding == features.WoE && (v.Type == table.Text || v.Bins[len(v.Cuts)].WoE <= v.Bins[0].WoE) {
		return -1
	}
	return 1
}

// addGains gives each variable its share of the trees' gain. The share is
// negative where most of it comes from cuts above which the score falls.
func (found effects) addGains(trees *train.Ensemble) {
	gains := make([]float64, len(trees.Variables))
	trends := make([]float64, len(trees.Variables))
	for s := range boost.Splits(trees.Trees) {
		gains[s.Variable] += s.Gain
		trends[s.Variable] += s.Gain * float64(s.Trend)
	}
	total := floats.Sum(gains)
	for j, v := range trees.Variables {
		var e effect
		e.add(v.Name, math.Copysign(gains[j]/total, trends[j]))
		found[v.Name] = e
	}
}
