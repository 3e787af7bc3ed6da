package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/model"
	"github.com/ballast-risk/ballast/internal/table"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/internal/words"
)

// Limits that keep the report of a wide model readable.
const (
	mostCards = 40
	mostBins  = 30
)

// variable gathers what the run knows of one selected variable.
type variable struct {
	model.Explanation
	predictor *model.Predictor
	history   validation.History
	drift     validation.Index
}

// variables lists the selected variables, the largest share first.
func variables(r *validation.Result) []variable {
	all, byName := make([]variable, len(r.Model.Explanation)), map[string]*variable{}
	for i, e := range r.Model.Explanation {
		all[i] = variable{Explanation: e, drift: validation.Index{Value: math.NaN()}}
		if byName[e.Variable] = &all[i]; e.VIF == 0 { // too wide a model to measure it
			all[i].VIF = math.NaN()
		}
	}
	for j := range r.Model.Predictors {
		byName[r.Model.Predictors[j].Name].predictor = pooled(&r.Model.Predictors[j])
	}
	for _, h := range r.Stability.Variables {
		if v := byName[h.Variable]; v != nil {
			v.history = h
		}
	}
	for _, s := range r.Drift.Variables {
		byName[s.Variable].drift = s.Holdout
	}
	return all
}

func (v variable) facts() []Fact {
	facts := []Fact{{Name: "Share", Value: Percent(v.Share)}, {Name: "Folds", Value: Chosen(v.history)}, {Name: "Sign flips", Value: words.Whole(v.history.SignFlips)}}
	if v.IV > 0 {
		facts = append(facts, Fact{Name: "IV", Value: three(v.IV)})
	}
	return append(facts, Fact{Name: "VIF", Value: words.Digits(v.VIF, 3)}, Fact{Name: "CSI", Value: shift(v.drift)})
}

var directions = map[string]string{model.Positive: "rises with it", model.Negative: "falls with it", model.ByBin: "depends on its bin"}

func overview(r *validation.Result, all []variable) Sheet {
	s := Sheet{Labels: 2, Head: []string{"Variable", either(r, "Risk", "Prediction"), "Share", "Effect", "VIF", "Folds", "Sign flips", "CSI"}}
	for _, v := range all {
		s.add(false, v.Variable, directions[v.Direction], Percent(v.Share), words.Digits(v.Effect, 3), words.Digits(v.VIF, 3), Chosen(v.history), words.Whole(v.history.SignFlips), shift(v.drift))
	}
	return s
}

// bins shows what each bin that has rows adds to the score. Levels without a
// coefficient share a line.
func bins(m *model.Model, p *model.Predictor) Sheet {
	s := Sheet{Labels: 1, Head: []string{"Value", "Rows", "Adds"}}
	if p.Encoding == features.WoE {
		s.Head = []string{"Value", "Rows", "Bad rate", "WoE", "Points"}
	} else if m.Scorecard != nil {
		s.Head[2] = "Points"
	}
	var plain []string
	total, plainRows, plainAt, hidden := p.Weight(), 0.0, 0, 0
	for _, bin := range binOrder(p) {
		b, risk := p.Bins[bin], p.Contribution(p.Binned(bin))
		switch {
		case b.Rows == 0:
		case p.Encoding == features.OneHot && risk == 0:
			plain, plainRows, plainAt = append(plain, b.Label), plainRows+b.Rows, len(s.Rows)
		case len(s.Rows) == mostBins:
			hidden++
		case p.Encoding == features.Linear:
			s.add(false, binLabel(p, bin), Percent(b.Rows/total), adds(m, p, bin))
		case p.Encoding == features.WoE:
			s.add(false, b.Label, Percent(b.Rows/total), Percent(b.Bads/b.Rows), three(b.WoE), adds(m, p, bin))
			s.meters = append(s.meters, risk)
		default:
			s.add(false, b.Label, Percent(b.Rows/total), adds(m, p, bin))
			s.meters = append(s.meters, risk)
		}
	}
	if largest := floats.Norm(s.meters, math.Inf(1)); largest > 0 {
		floats.Scale(1/largest, s.meters)
		s.Head = append(s.Head, "Risk")
		if m.Scorecard == nil {
			s.Head[len(s.Head)-1] = "Effect"
		}
	}
	if plain != nil {
		s.Rows = slices.Insert(s.Rows, plainAt, Line{Cells: []string{words.List(plain), Percent(plainRows / total), "0"}})
		if s.meters != nil {
			s.meters = slices.Insert(s.meters, plainAt, 0)
		}
	}
	if hidden > 0 {
		s.add(false, words.Count(hidden, "more bin")+" in model.json")
	}
	return s
}

// binOrder keeps ranges in their order, and sorts levels, which have none, by their effect.
func binOrder(p *model.Predictor) []int {
	order := make([]int, len(p.Bins))
	for bin := range order {
		order[bin] = bin
	}
	if p.Type == table.Text {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Contribution(p.Binned(a)), p.Contribution(p.Binned(b))) })
	}
	return order
}

func binLabel(p *model.Predictor, bin int) string {
	switch {
	case bin > 0 || p.Range == nil:
		return p.Bins[bin].Label
	case p.Clip != nil:
		return "clipped to " + valueRange(p.Clip)
	}
	return valueRange(p.Range)
}

func valueRange(r *features.Range) string {
	return words.Trim(words.Digits(r.Min, 4)) + " to " + words.Trim(words.Digits(r.Max, 4))
}

// adds writes a bin's points, or its part of a numeric prediction.
func adds(m *model.Model, p *model.Predictor, bin int) string {
	fixed, perUnit, write := p.Contribution(p.Binned(bin)), p.Coefficient, func(v float64) string { return words.Digits(v, 3) }
	if m.Scorecard != nil {
		fixed, perUnit = m.Points(p, bin)
		write = func(v float64) string { return words.Fixed(v, 1) }
	}
	if p.Encoding == features.Linear && bin == 0 && perUnit != 0 {
		units := math.Pow(10, max(0, -1-math.Floor(math.Log10(math.Abs(perUnit)))))
		return words.Digits(perUnit*units, 3) + " per " + words.Digits(units, 1)
	}
	return write(fixed)
}

func scoring(m *model.Model) string {
	if m.Trees != nil {
		return "What a variable adds under trees depends on the others. Each card shows the mean for a range or level, by TreeSHAP, against the average row."
	}
	s := m.Scorecard
	if s == nil {
		return fmt.Sprintf("A prediction starts from %s, and each variable adds to it.", words.Digits(m.Intercept, 4))
	}
	return fmt.Sprintf("A score starts from %s points, and each variable adds to it. %s points stand for odds of %s goods to one bad, and every %s more double the odds.",
		words.Fixed(s.Score(m.Intercept), 1), table.FormatNumber(s.Points), table.FormatNumber(s.Odds), table.FormatNumber(s.PDO))
}

// drop is the variables that were left out for one reason.
type drop struct {
	Variables []string
	Reason    string
}

func drops(m *model.Model) []drop {
	var all []drop
	at := map[string]int{}
	for _, d := range leaksFirst(m.Dropped, func(d features.Dropped) string { return d.Code }) {
		if _, seen := at[d.Reason]; !seen {
			at[d.Reason], all = len(all), append(all, drop{Reason: d.Reason})
		}
		all[at[d.Reason]].Variables = append(all[at[d.Reason]].Variables, d.Variable)
	}
	return all
}

// Notices splits a run's notices into those that a reader must see, which
// include every leak, and the rest of a long list. Each message names its predictor.
func Notices(r *validation.Result) (first, rest []validation.Notice) {
	all, n := leaksFirst(r.Notices, noticeCode), min(len(r.Notices), 12)
	for i, notice := range all {
		if !strings.Contains(notice.Message, notice.Column) && notice.Column != r.Spec.Outcome.Column {
			all[i].Message = notice.Column + ": " + notice.Message
		}
	}
	for n < len(all) && all[n].Code == features.CodeLeak {
		n++
	}
	return all[:n], all[n:]
}

func leaksFirst[T any](items []T, code func(T) string) []T {
	leak := func(item T) bool { return code(item) == features.CodeLeak }
	leaks := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !leak(item) })
	return append(leaks, slices.DeleteFunc(slices.Clone(items), leak)...)
}

func noticeCode(n validation.Notice) string { return n.Code }
