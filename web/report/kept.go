package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// keptCard is a card beside the champion's card that it started from.
type keptCard struct {
	*record.Kept
	title       string // empty without segments
	before, now *model.Model
	variables   []variablePair
}

// keptCards has the model's one card, or that of each segment. A part of a segmented run has none: the whole shows it.
func keptCards(r *record.Result) (cards []keptCard) {
	if r.Kept == nil || r.Segments == nil && r.Spec.Segments.By != "" {
		return nil
	}
	champion, err := model.Parse(r.Kept.File)
	if err != nil {
		return nil // the run has read it, so only an older build could fail here
	}
	cardOf := func(title, segment string, part *record.Result) keptCard {
		return keptCard{part.Kept, title, champion, part.Model, pairVariables(cardPredictors(champion, segment), cardPredictors(part.Model, record.Others))}
	}
	if r.Segments == nil {
		return []keptCard{cardOf("", record.Others, r)}
	}
	for _, card := range r.Segments.Cards() {
		cards = append(cards, cardOf(fmt.Sprintf("Where %s is %s", r.Spec.Segments.By, card.Name), card.Name, card.Result))
	}
	return append(cards, cardOf("The pooled model", record.Others, r.Segments.Pooled().Result))
}

func (c keptCard) isNew() bool {
	return c.Why != "" || slices.ContainsFunc(c.Changes, func(change record.Change) bool { return change.Kind == record.Renewed })
}

// verdict says in a sentence what became of the card.
func (c keptCard) verdict() string {
	if c.Why != "" {
		return "The card is new: the champion's could not be kept, because " + c.Why + "."
	}
	if c.isNew() {
		return "The card is new: the champion's was not worth keeping."
	}
	var parts []string
	for _, kind := range []struct{ state, verb string }{{added, "adds"}, {dropped, "drops"}, {rebinned, "has new bins for"}} {
		var names []string
		for _, v := range c.variables {
			if v.state() == kind.state {
				names = append(names, v.name)
			}
		}
		if names != nil {
			parts = append(parts, kind.verb+" "+words.List(names))
		}
	}
	if parts == nil {
		return "It keeps the champion's variables and bins, and only the points were fitted again."
	}
	return "It keeps the champion's card, but " + strings.Join(parts, ", and ") + "."
}

// keptText is the verdict's word on a kept card.
func keptText(r *record.Result) string {
	cards := keptCards(r)
	if cards == nil {
		return ""
	}
	text := cards[0].verdict()
	if len(cards) > 1 {
		same := slices.DeleteFunc(slices.Clone(cards), func(c keptCard) bool {
			return slices.ContainsFunc(c.variables, func(v variablePair) bool { return v.state() != sameBins })
		})
		text = fmt.Sprintf("The champion's variables and bins are kept in %d of its %d cards.", len(same), len(cards))
	}
	if n := len(r.Kept.Regraded); n > 0 {
		latest := r.Kept.Regraded[n-1]
		text += fmt.Sprintf(" Of %s, %s change grade.", regradedRows(latest), words.Rate(float64(latest.Safer+latest.Riskier)/float64(latest.Rows)))
	}
	return text
}

func regradedRows(g record.Regrading) string {
	if g.Sample == population.Holdout.String() {
		return "the holdout's " + words.Count(g.Rows, "row")
	}
	return "the latest " + words.Count(g.Rows, "row") + ", which are not yet mature"
}

func regradedSheet(all []record.Regrading) sheet {
	s := sheet{labels: 1, head: []string{"Sample", "Rows", "Change grade", "Share", "To a safer grade", "To a riskier grade"}}
	for _, g := range all {
		moved := g.Safer + g.Riskier
		s.add(false, sampleTitle(g), words.Whole(g.Rows), words.Whole(moved), words.Rate(float64(moved)/float64(g.Rows)), words.Whole(g.Safer), words.Whole(g.Riskier))
	}
	return s
}

func sampleTitle(g record.Regrading) string {
	if g.Sample == population.Holdout.String() {
		return "Holdout"
	}
	return "Not yet mature"
}

// reasons lists the tested changes, and then those that came about without a test.
func (c keptCard) reasons() sheet {
	s := sheet{labels: 3, head: []string{"Variable", "Change", "Why", "Gain", "Standard error"}}
	explained := map[string]bool{}
	for _, change := range c.Changes {
		explained[change.Variable], explained[change.Replaces] = true, true
		name := change.Variable
		what := rebinned
		why := "Its fresh bins gain significantly"
		switch change.Kind {
		case record.Added:
			what, why = added, "The card has room for it, and it gains more than a standard error"
			if change.Replaces != "" {
				what += ", in place of " + change.Replaces
				why = "It gains significantly"
			}
		case record.Removed:
			what = dropped
			why = "This run cannot use it, or the card has become smaller"
		case record.Renewed:
			name, what, why = "All", "a fresh card", "It gains significantly more than single changes do"
			if !change.Tested() {
				why = "This run can use none of the champion's variables"
			}
		}
		gain, se := words.Undefined, words.Undefined
		if change.Tested() {
			gain, se = words.Digits(change.Gain, 2), words.Digits(change.SE, 2)
		}
		s.add(false, name, words.Capital(what), why, gain, se)
	}
	if c.isNew() {
		return s
	}
	untested := map[string]string{
		added: "The spec forces it", dropped: "The fit gave it no points", rebinned: "The spec's rule for it, or a new level, set them",
	}
	for _, v := range c.variables {
		if why := untested[v.state()]; why != "" && !explained[v.name] {
			s.add(false, v.name, words.Capital(v.state()), why, words.Undefined, words.Undefined)
		}
	}
	return s
}

func reasonsCaption(r *record.Result) string {
	loss := "squared error"
	if r.Spec.Outcome.LogOdds() {
		loss = "log loss"
	}
	return "Gain is the mean " + loss + " that a change saves on the tuning folds' test rows. The holdout has no part in it."
}

// base compares what the two cards start from. A segmented champion holds that in its router instead.
func (c keptCard) base() string {
	if c.before.Segments != nil || c.before.Scorecard == nil || c.now.Scorecard == nil {
		return ""
	}
	start := func(m *model.Model) string { return pointsText(m.Scorecard, m.Scorecard.Score(m.Intercept)) }
	return fmt.Sprintf("A score starts from %s points, and from %s under the champion.", start(c.now), start(c.before))
}
