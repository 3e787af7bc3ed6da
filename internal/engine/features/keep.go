package features

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/classing"
	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Kept is a variable whose bins are carried over from another card.
type Kept struct {
	Variable
	Risk    []float64 // by bin; only its rises and falls count, for the shape
	Formula string    // of an interaction
}

// Card returns a fold's variables as they could be kept.
func (f *Fold) Card() []Kept {
	var card []Kept
	f.EachTerm(func(j int, v *Variable) {
		if len(card) == 0 || card[len(card)-1].Name != v.Name {
			card = append(card, Kept{Variable: *v, Risk: make([]float64, len(v.Bins))})
		}
		term, risk := &f.Terms[j], card[len(card)-1].Risk
		for bin := range risk {
			risk[bin] += float64(term.Sign) * term.Of(v.Binned(bin))
		}
	})
	return card
}

// CanKeep reports whether a variable of another card is a predictor here too, and of the same type.
func (e *Encoder) CanKeep(k Kept) bool {
	s := e.byName[k.Name]
	if k.Interaction && e.settings.Interactions > 0 {
		s = e.interaction(expression.Definition{Name: k.Name, Expression: k.Formula})
	}
	return s != nil && s.excluded == nil && s.column.Type == k.Type && s.column.Name == k.Name
}

// Keeping returns an encoder that gives a card's variables their bins, and leaves out all others.
func (e *Encoder) Keeping(card []Kept) *Encoder {
	keeping := *e
	keeping.sources = make([]*source, len(e.sources))
	for j, s := range e.sources {
		k := slices.IndexFunc(card, func(k Kept) bool { return k.Name == s.column.Name })
		if k >= 0 {
			keeping.sources[j] = s.keeping(card[k])
			continue
		}
		keeping.sources[j] = new(*s)
		if s.excluded == nil && !s.rule.Force {
			keeping.sources[j].excluded = s.drop(CodeNotKept, "the champion's scorecard is kept, and it would add too little")
		}
	}
	keeping.settings.Interactions = 0 // so that it looks for no new ones
	for _, k := range card {
		if k.Interaction {
			keeping.sources = append(keeping.sources, e.source(k.Name).keeping(k))
		}
	}
	return &keeping
}

// keeping writes a variable's bins and shape as classing by hand. What the spec's own rule says stands.
func (s *source) keeping(k Kept) *source {
	kept := new(*s)
	kept.kept, kept.binnedTo = true, k.BinnedTo
	rule := &kept.rule
	var risks []float64 // along the order
	if k.Type == table.Number {
		if len(rule.Cuts) > 0 {
			return kept
		}
		rule.Cuts = k.Cuts
		risks = k.Risk[:len(k.Cuts)+1]
	} else {
		if len(rule.Groups) > 0 {
			return kept
		}
		risks = k.keepLevels(rule)
	}
	if rule.Sign == 0 && (rule.Shape == "" || rule.Shape == spec.Auto) {
		rule.Sign, rule.Shape = shapeOf(risks)
	}
	return kept
}

// keepLevels sets a rule's groups, and its order if they follow one. It returns the risks along that order.
func (k Kept) keepLevels(rule *spec.Rule) (risks []float64) {
	var groups [][]string
	for _, b := range k.Bins {
		if len(b.Levels) > 0 {
			groups = append(groups, b.Levels)
		}
	}
	order, given := rule.Order, len(rule.Order) > 0
	if levels := slices.Concat(groups...); !given && len(levels) <= spec.MaxStepLevels {
		order = plainOrder(slices.Sorted(slices.Values(levels)))
	}
	if slices.ContainsFunc(groups, func(g []string) bool { return !spec.IsRun(g, order) }) {
		if given {
			return nil // the spec's order is new, and the old bins break it
		}
		order = nil
	}
	rule.Groups, rule.Order = groups, order
	for _, level := range order {
		if in := k.Level(level); !in.Unseen {
			risks = append(risks, k.Risk[in.Bin])
		}
	}
	return risks
}

// shapeOf returns the sign or the shape of a rule that some risks obey.
func shapeOf(risks []float64) (sign int, shape string) {
	var runs []int
	for k := 1; k < len(risks); k++ {
		if step := risks[k] - risks[k-1]; step > 1e-9 {
			runs = append(runs, 1)
		} else if step < -1e-9 {
			runs = append(runs, -1)
		}
	}
	switch runs = slices.Compact(runs); {
	case len(runs) == 0:
		return 0, ""
	case len(runs) == 1:
		return runs[0], ""
	case len(runs) > 2:
		return 0, spec.Free
	case runs[0] > 0:
		return 0, spec.Peak
	}
	return 0, spec.Valley
}

// CompareCards fits the points of several cards to some training rows, and returns each one's
// linear scores for some test rows. A card lists its variables by their place in variables.
func (e *Encoder) CompareCards(variables []Kept, cards [][]int, train, test []int32) [][]float64 {
	problem, rows := e.classingProblem(train)
	training := e.training(train)
	testCodes := make([][]uint8, len(variables))
	for j, k := range variables {
		e.withLoaded(e.source(k.Name).keeping(k), func(s *source) {
			f := &fitted{source: s, variable: Variable{Name: k.Name, Type: k.Type, Encoding: Steps}}
			t := s.tally(training)
			f.fitFine(t)
			t.release()
			f.fine.Codes = s.codes(&f.variable, rows)
			problem.Variables = append(problem.Variables, f.fine.Variable)
			testCodes[j] = s.codes(&f.variable, test)
		})
	}
	scores := classing.Compare(problem, cards, testCodes)
	if e.binary { // whose sample may have more than its share of bads
		shift := metrics.Logit(e.mean(train)) - metrics.Logit(e.mean(rows))
		for _, eta := range scores {
			for i := range eta {
				eta[i] += shift
			}
		}
	}
	return scores
}
