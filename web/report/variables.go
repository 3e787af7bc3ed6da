package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// mostCards keeps the report of a wide model readable.
const mostCards = 40

// variable gathers what the run knows of one selected variable.
type variable struct {
	model.Explanation
	predictor *model.Predictor
	history   record.History
	drift     record.Index
}

// variables lists the selected variables, the largest share first.
func variables(r *record.Result) []variable {
	all := make([]variable, len(r.Model.Explanation))
	byName := map[string]*variable{}
	for i, e := range r.Model.Explanation {
		all[i] = variable{Explanation: e, drift: record.Index{Value: math.NaN()}}
		byName[e.Variable] = &all[i]
		if e.VIF == 0 { // too wide a model to measure it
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
	facts := []Fact{{Name: "Share", Value: words.Rate(v.Share)}, {Name: "Folds", Value: v.history.Tally()}, {Name: "Sign flips", Value: words.Whole(v.history.SignFlips)}}
	if v.IV > 0 {
		facts = append(facts, Fact{Name: "IV", Value: words.Metric(v.IV)})
	}
	return append(facts, Fact{Name: "VIF", Value: words.Digits(v.VIF, 3)}, Fact{Name: "CSI", Value: shift(v.drift)})
}

var directions = map[string]string{model.Positive: "rises with it", model.Negative: "falls with it", model.ByBin: "depends on its bin"}

func overview(r *record.Result, all []variable) sheet {
	s := sheet{labels: 2, head: []string{"Variable", either(r, "Risk", "Prediction"), "Share", "Effect", "VIF", "Folds", "Sign flips", "CSI"}}
	for _, v := range all {
		direction := directions[v.Direction]
		if v.predictor.Interaction {
			direction = strings.Replace(direction, "with it", "where it holds", 1)
		}
		s.add(false, v.Variable, direction, words.Rate(v.Share), words.Digits(v.Effect, 3), words.Digits(v.VIF, 3), v.history.Tally(), words.Whole(v.history.SignFlips), shift(v.drift))
	}
	return s
}

func scoring(m *model.Model) string {
	if m.Trees != nil {
		return "What a variable adds under trees depends on the others. Each card shows the mean for a range or level, by TreeSHAP, against the average row."
	}
	s := m.Scorecard
	if s == nil && m.LogOdds() {
		return fmt.Sprintf("The log odds start from %s, and each variable adds to them. The prediction is 1 / (1 + exp(-log odds)), "+
			"so it stays between 0 and 1.", words.Digits(m.Intercept, 4))
	}
	if s == nil {
		return fmt.Sprintf("A prediction starts from %s, and each variable adds to it.", words.Digits(m.Intercept, 4))
	}
	text := fmt.Sprintf("A score starts from %s points, and each variable adds to it. %s points stand for odds of %s goods to one bad, and every %s more double the odds.",
		pointsText(s, s.Score(m.Intercept)), table.FormatNumber(s.Points), table.FormatNumber(s.Odds), table.FormatNumber(s.PDO))
	if s.Round {
		text += " These whole points are the model: its predictions come from their sum."
	}
	return text
}

// drop is the variables that were left out for one reason.
type drop struct {
	Variables []string
	Reason    string
}

func drops(m *model.Model) []drop {
	var all []drop
	at := map[string]int{}
	for _, d := range firstWhere(m.Dropped, func(d features.Dropped) bool { return d.Code == features.CodeLeak }) {
		if _, seen := at[d.Reason]; !seen {
			at[d.Reason] = len(all)
			all = append(all, drop{Reason: d.Reason})
		}
		all[at[d.Reason]].Variables = append(all[at[d.Reason]].Variables, d.Variable)
	}
	return all
}
