package report

import (
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// segmentedConclusion is Conclusion for a model of several cards.
func segmentedConclusion(r *record.Result) []string {
	headline := fmt.Sprintf("Segmented by %s: %s and a pooled model, with %s in all.",
		r.Spec.Segments.By, words.Count(len(r.Segments.Cards()), "card"), words.Count(len(r.Selected.Variables), "variable"))
	sentences := []string{headline, whenLive(r), onHoldout(r), againstOneModel(r), keptText(r), againstIncumbent(r), longRunText(r)}
	if r.Recalibration != nil {
		sentences = append(sentences, r.Selected.Why)
	}
	return slices.DeleteFunc(sentences, func(s string) bool { return s == "" })
}

// againstOneModel says whether segmenting paid.
func againstOneModel(r *record.Result) string {
	t := r.Segments.Test
	if t == nil {
		return "There are too few held-out rows to tell whether segmenting beats one model."
	}
	verdict := "Segmenting does not beat one model."
	if t.Result == record.Better {
		verdict = "Segmenting beats one model."
	}
	return verdict + " On the holdout, " + gates.TestOf(t).Against("the pooled model's")
}

func routing(r *record.Result) string {
	return fmt.Sprintf("The pooled model was fitted to all the rows. It scores those marked %s: where %s is blank, new, or too rare for a card.",
		record.Others, r.Spec.Segments.By)
}

func servedSheet(r *record.Result) sheet {
	s := sheet{labels: 1, head: sliceHeads(r, r.Spec.Segments.By)}
	for _, part := range r.Segments.Parts {
		if part.Served.Rows > 0 {
			s.add(false, sliceCells(r, part.Name, part.Served)...)
			s.last().faint = isThin(r, part.Served)
		}
	}
	s.add(true, sliceCells(r, "All", r.Holdout.Slice)...)
	return s
}

func againstPooled(r *record.Result) sheet {
	m := metrics.Named(either(r, "auc", "mse"))
	s := sheet{labels: 2, head: []string{r.Spec.Segments.By, "Result", "Rows", m.Label + " of the cards", "Of one model", "Gain", "95% interval", "p"}}
	gain := func(v float64) string { return words.Digits(v, 2) }
	add := func(whole bool, name string, t *record.Paired) {
		if t != nil {
			s.add(whole, name, t.Result, words.Whole(t.Rows), score(m, t.Ours), score(m, t.Theirs), gain(t.Gain), interval(t.Interval, gain), pValue(t.P))
		}
	}
	for _, card := range r.Segments.Cards() {
		add(false, card.Name, card.Test)
	}
	add(true, "All", r.Segments.Test)
	return s
}

// partSections gives each card, and then the pooled model, a section of its own.
func partSections(r *record.Result) (all []section) {
	if r.Segments == nil {
		return nil
	}
	for k, card := range r.Segments.Cards() {
		all = append(all, section{fmt.Sprint("card_", k+1), fmt.Sprintf("Where %s is %s", r.Spec.Segments.By, card.Name), partSection(card.Result), true})
	}
	return append(all, section{"pooled", "The pooled model", partSection(r.Segments.Pooled().Result), true})
}

// details lists what a part has to show beside its variables.
func details(r *record.Result) []section {
	beside := []string{"incumbent", "data", "performance", "grades", "groups", "selection", "solvers", "trees", "stability", "left_out"}
	return slices.DeleteFunc(sections(Run{Result: r}), func(s section) bool { return !slices.Contains(beside, s.id) })
}
