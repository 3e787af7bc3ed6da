package experiments

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Card is the variables of a run whose bins can be changed by hand.
type Card struct {
	Experiment string         `json:"experiment"`
	Revision   int            `json:"revision" doc:"The spec's latest. Send it with a change."`
	Pooled     bool           `json:"pooled,omitempty" doc:"The model has segments, and these are its pooled model's variables."`
	Variables  []CardVariable `json:"variables" nullable:"false" doc:"Empty unless the run made a card of steps or WoE."`
}

// CardVariable is one variable of a Card.
type CardVariable struct {
	Name     string   `json:"name"`
	Text     bool     `json:"text" doc:"It has levels to group, and not numbers to cut."`
	Bins     []Bin    `json:"bins"`
	Classing Classing `json:"classing" doc:"To start from: what the latest spec sets by hand, and otherwise the run's bins."`
}

// Bin is one row of a card, over the rows that the model was fitted to.
type Bin struct {
	Label   string   `json:"label"`
	Rows    float64  `json:"rows" doc:"Weighted."`
	BadRate *float64 `json:"bad_rate" doc:"Null without rows, and unless the outcome is binary."`
	Points  float64  `json:"points" doc:"Unless the outcome is binary, what it adds to the linear score."`
}

// Classing is the keys of a rule that set a variable's bins.
type Classing struct {
	Cuts        []float64   `json:"cuts,omitempty"`
	Special     [][]float64 `json:"special,omitempty" doc:"The values of one list share their points."`
	Groups      [][]string  `json:"groups,omitempty"`
	Order       []string    `json:"order,omitempty"`
	Shape       string      `json:"shape,omitempty"`
	MissingWith string      `json:"missing_with,omitempty"`
}

// BinChange replaces all the classing of one variable.
type BinChange struct {
	Variable string   `json:"variable"`
	Revision int      `json:"revision" doc:"Of the spec, as you read it. The change is refused if there is a later one."`
	Classing Classing `json:"classing"`
}

// BinEffect is what a change would do to a run's model.
type BinEffect struct {
	Before []Bin       `json:"before"`
	After  []Bin       `json:"after" nullable:"false" doc:"Empty if the fit gives the variable no points."`
	Rows   int         `json:"rows" doc:"The development rows that both were fitted to and scored on."`
	Fit    []FitChange `json:"fit"`
}

// FitChange is one score of the model, before and after.
type FitChange struct {
	Metric string   `json:"metric"`
	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
}

// cardOf returns the result that holds a run's card, which with segments is the pooled model's.
func cardOf(r *record.Result) *record.Result {
	if r.Segments != nil {
		return r.Segments.Pooled().Result
	}
	return r
}

// Reclassable lists the variables of a run whose bins a modeller can change, the strongest first.
func Reclassable(run Run, r *record.Result) []features.Kept {
	if run.Parent != nil || r.Spec.Features.Encoding == spec.Linear {
		return nil
	}
	return slices.DeleteFunc(cardOf(r).Model.Card(record.Others), func(k features.Kept) bool { return k.Interaction })
}

// reclassing is a run beside the spec that a change of its bins would go into.
type reclassing struct {
	run        Run
	result     *record.Result
	experiment Experiment
	spec       *spec.Spec // the latest
}

func (s *Service) reclassing(ctx context.Context, by access.User, id int64) (r reclassing, err error) {
	if err := by.Require(access.Develop); err != nil {
		return r, err
	}
	r.result, err = s.Result(ctx, by, id)
	if err != nil {
		return r, err
	}
	r.run, err = s.Run(ctx, by, id)
	if err != nil {
		return r, err
	}
	r.experiment, r.spec, err = s.latest(ctx, by, r.run.Experiment)
	return r, err
}

// Card returns a run's bins, in the form in which they can be changed.
func (s *Service) Card(ctx context.Context, by access.User, id int64) (Card, error) {
	r, err := s.reclassing(ctx, by, id)
	if err != nil {
		return Card{}, err
	}
	card := Card{Experiment: r.run.Experiment, Revision: r.experiment.Revision, Pooled: r.result.Segments != nil, Variables: []CardVariable{}}
	for _, k := range Reclassable(r.run, r.result) {
		card.Variables = append(card.Variables, CardVariable{
			Name: k.Name, Text: k.Type == table.Text, Bins: binsOf(cardOf(r.result).Model, k.Name),
			Classing: classingOf(k.Classing(r.spec.Features.Rule(k.Name))),
		})
	}
	return card, nil
}

// TryBins fits a run's card again with one variable's bins changed. It reads no outcome of the holdout, and saves nothing.
func (s *Service) TryBins(ctx context.Context, by access.User, id int64, change BinChange) (effect BinEffect, err error) {
	r, err := s.reclassing(ctx, by, id)
	if err != nil {
		return effect, err
	}
	_, rule, err := r.apply(change)
	if err != nil {
		return effect, err
	}
	card := cardOf(r.result)
	var tried *validation.Reclassed
	err = s.withRows(ctx, card.Spec, *r.run.DatasetVersion, "trying bins", "save them and start a run", func(data *datasets.Data) (err error) {
		tried, err = validation.Reclass(ctx, card, data.Table, runOptions(data), change.Variable, rule)
		return spec.Unplaced(err)
	})
	if err != nil {
		return effect, err
	}
	effect = BinEffect{Before: binsOf(card.Model, change.Variable), After: binsOf(tried.Model, change.Variable), Rows: tried.Rows}
	for _, m := range metrics.ForOutcome(card.Spec.Outcome.Binary()) {
		effect.Fit = append(effect.Fit, FitChange{m.Name, metrics.Defined(m.Of(tried.Before)), metrics.Defined(m.Of(tried.After))})
	}
	return effect, nil
}

// SaveBins writes a change of bins into the spec, as its next revision.
func (s *Service) SaveBins(ctx context.Context, by access.User, id int64, change BinChange) (Experiment, error) {
	r, err := s.reclassing(ctx, by, id)
	if err != nil {
		return Experiment{}, err
	}
	text, _, err := r.apply(change)
	if err != nil {
		return Experiment{}, err
	}
	saved, _, err := s.saveAfter(ctx, by, r.run.Experiment, text, change.Revision)
	return saved, spec.Unplaced(err)
}

// apply returns the latest spec's text after a change, and the variable's rule in it.
func (r reclassing) apply(change BinChange) (text []byte, rule spec.Rule, err error) {
	card := Reclassable(r.run, r.result)
	c := change.Classing
	k := slices.IndexFunc(card, func(k features.Kept) bool { return k.Name == change.Variable })
	const instead = "to leave the variable out, list it under features.exclude"
	switch {
	case len(card) == 0:
		err = refusal.Conflict.Errorf("run %d made no scorecard: that takes a full retrain with features.encoding set to steps or woe",
			r.run.ID)
	case k < 0:
		err = refusal.Invalid.Errorf("the scorecard of run %d has no variable %.80q", r.run.ID, change.Variable)
	case change.Revision != r.experiment.Revision:
		err = overtaken(r.experiment.Revision)
	case card[k].Type == table.Text && len(c.Cuts)+len(c.Special) > 0:
		err = refusal.Invalid.Errorf("%q holds text, so it takes groups, and no cuts or special values", change.Variable)
	case card[k].Type == table.Text && len(c.Groups) == 0:
		err = refusal.Invalid.Errorf("give at least one group of levels; " + instead)
	case len(card[k].Cuts) > 0 && len(c.Cuts) == 0: // a rule without cuts leaves them to the run
		err = refusal.Invalid.Errorf("give at least one cut; " + instead)
	}
	if err != nil {
		return nil, rule, err
	}
	text, rule, err = spec.Reclass([]byte(r.experiment.Spec), change.Variable, c.forSpec())
	return text, rule, refusal.Invalid.Wrap(err)
}

// binsOf leaves out the bin of unseen levels, and that of blanks where there were none.
func binsOf(m *model.Model, variable string) []Bin {
	bins := []Bin{}
	p := m.InCard(record.Others, variable)
	if p == nil {
		return bins
	}
	for bin, b := range p.Bins {
		if b.Rows == 0 && (bin == p.Missing() || p.Type == table.Text && bin == p.Unseen) {
			continue
		}
		row := Bin{Label: b.Label, Rows: b.Rows, Points: m.Adds(p, bin)}
		if m.Scorecard != nil {
			row.BadRate = metrics.Defined(b.Bads / b.Rows)
		}
		bins = append(bins, row)
	}
	return bins
}

func classingOf(c spec.Classing) Classing {
	found := Classing{Cuts: c.Cuts, Groups: c.Groups, Order: c.Order, Shape: c.Shape, MissingWith: c.MissingWith}
	for _, pool := range c.Special {
		found.Special = append(found.Special, pool)
	}
	return found
}

func (c Classing) forSpec() spec.Classing {
	found := spec.Classing{Cuts: c.Cuts, Groups: c.Groups, Order: c.Order, Shape: c.Shape, MissingWith: c.MissingWith}
	for _, pool := range c.Special {
		found.Special = append(found.Special, pool)
	}
	return found
}
