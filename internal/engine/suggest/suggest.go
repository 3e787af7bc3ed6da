// Package suggest drafts a commented spec from a table, as a careful modeller
// would begin one.
package suggest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Request is what the data cannot say for itself.
type Request struct {
	File      string // its stem stands in for Name and Dataset
	Name      string // the experiment's
	Dataset   string // set by the form that drafts a spec for a stored dataset
	Read      formats.Options
	Outcome   string
	Bad, Good []string // needed unless the values make it plain

	Time             string
	KnownAfterMonths *int // needed with Time
	AsOf             table.Month
}

// remark is a column or a setting, with the reason for it.
type remark struct{ text, why string }

// draft is a spec in the making.
type draft struct {
	Request
	table   *table.Table
	columns []table.Summary
	decided map[string]bool // columns with a role, and those left out

	numeric     bool
	fraction    bool // a numeric outcome from 0 to 1
	outcomeWhy  string
	roles       map[string]remark // by key under `columns`
	audit       []remark
	excluded    []remark
	ratios      []string // lines that could stand under `derive`
	doubts      []string // about predictors that are kept
	categories  []remark
	included    []remark        // named, so that no screen leaves them out
	levels      []table.Summary // of categories with more levels than a run keeps by default
	fixedPanels map[string]bool // categories that have one row in each period, as the stores of a chain do
	settings    []remark        // under `validation`
	plan        *split.Plan
	warnings    []string
}

// Spec returns the text of a spec that runs on t as it is.
func Spec(ctx context.Context, t *table.Table, r Request) ([]byte, error) {
	d := &draft{
		Request: r, table: &table.Table{Columns: slices.Clone(t.Columns)}, columns: t.Summarize(),
		decided: map[string]bool{r.Outcome: true, r.Time: true}, roles: map[string]remark{}, fixedPanels: map[string]bool{},
	}
	if err := d.checkTime(); err != nil {
		return nil, err
	}
	if err := d.readOutcome(); err != nil {
		return nil, err
	}
	d.findRepeatedKeys()
	for j, c := range t.Columns {
		if !isSparse(c) {
			d.classify(c, d.columns[j])
		}
	}
	d.excludeAddends()
	if err := d.chooseValidation(); err != nil {
		return nil, d.explain(err)
	}
	d.findCategories()
	if err := d.trialFit(ctx); err != nil {
		return nil, d.explain(err)
	}
	if err := d.preview(); err != nil {
		return nil, d.explain(err)
	}
	return d.render(), nil
}

// isSparse is true of a column that has only an index for a name, and is best left as it is.
func isSparse(c *table.Column) bool {
	_, _, sparse := c.Sparse()
	return sparse
}

// flagFields are a form's names for the command's flags.
var flagFields = strings.NewReplacer(
	"--outcome", "Outcome",
	"--bad VALUE", "Bad values",
	"--bad", "Bad values",
	"--good", "Good values",
	"--time", "Time column",
	"--known-after-months", "Months until known",
	"--as-of", "Observed as of",
	"run init with", "draft again with",
)

// worded speaks of flags to the command's users, and of fields to the form's.
func (r Request) worded(format string, args ...any) string {
	if r.Dataset != "" {
		format = flagFields.Replace(format)
	}
	return fmt.Sprintf(format, args...)
}

func (d *draft) checkTime() error {
	switch {
	case d.Time == "" && (d.KnownAfterMonths != nil || d.AsOf != 0):
		return errors.New(d.worded("--known-after-months and --as-of need a time column; name it with --time"))
	case d.Time == "":
		return nil
	case d.KnownAfterMonths == nil:
		return errors.New(d.worded("how many months pass before an outcome is known? " +
			"Give --known-after-months: 12 for a default within a year, say, or 0 if it is known at once"))
	}
	_, err := d.table.Column(d.Time)
	return err
}

func (d *draft) exclude(column, why string) {
	if !d.decided[column] {
		d.decided[column] = true
		d.excluded = append(d.excluded, remark{column, why})
	}
}

func (d *draft) preview() error {
	s, err := spec.Parse(d.render())
	if err != nil {
		return err
	}
	d.plan, err = validation.Plan(s, d.table, nil)
	return err
}

// chooseValidation gives up the defaults one by one where the months are too few for them.
func (d *draft) chooseValidation() (err error) {
	kFold := remark{"scheme: k_fold", "there are too few months to train, wait for outcomes and then test"}
	for _, settings := range [][]remark{
		nil,
		{kFold},
		{kFold, {"holdout_months: 1", "a longer one would leave nothing to develop on"}},
		{kFold, {"holdout_months: 0", "only one month has mature outcomes"}},
	} {
		d.settings = settings
		err = d.preview()
		var refusal *spec.Error
		if d.Time == "" || !errors.As(err, &refusal) || !strings.HasPrefix(refusal.Key, "validation") {
			break
		}
	}
	return err
}

// trialFit fits one lightly penalised model, so that a run's own screens say what
// else to leave out or to doubt.
func (d *draft) trialFit(ctx context.Context) error {
	s, err := spec.Parse(d.render())
	if err != nil {
		return err
	}
	s.Validation.Folds = 0
	s.Grid = spec.Grid{{Method: spec.Ridge, Alpha: []float64{0}, Lambda: spec.Lambda{Values: []float64{1e-3}}, Tolerance: 1e-4}}
	r, err := validation.Run(ctx, s, d.table, validation.Options{})
	if err != nil {
		return err
	}
	if d.scorecard() {
		d.findRatios(r)
	}
	for _, dropped := range r.Model.Dropped {
		switch {
		case dropped.Code == features.CodeLeak && d.fixedPanels[dropped.Variable]:
			d.included = append(d.included, remark{dropped.Variable, "very strong, but it only says whose row this is"})
		case dropped.Code == features.CodeLeak:
			d.exclude(dropped.Variable, "a suspected leak: "+dropped.Reason)
		case dropped.Code == features.CodeManyLevels:
			d.exclude(dropped.Variable, dropped.Reason)
		}
	}
	for _, n := range r.Notices {
		switch {
		case d.decided[n.Column], d.fixedPanels[n.Column]:
		case n.Code == features.CodeStrong:
			d.doubts = append(d.doubts, n.Message)
		case n.Code == features.CodeLeak:
			d.warnings = append(d.warnings, "In a trial fit: "+n.Message)
		}
	}
	return nil
}

// explain rewords the refusal of a draft that the user has not seen.
func (d *draft) explain(err error) error {
	var refusal *spec.Error
	if !errors.As(err, &refusal) {
		return err
	}
	if refusal.Key == "features.include" {
		message := "no column is left to predict from; bring one that is known when the decision is made"
		for _, r := range slices.Concat(d.audit, d.excluded) {
			message += fmt.Sprintf("\n  %q: %s", r.text, r.why)
		}
		return errors.New(message)
	}
	flags := strings.NewReplacer(
		"outcome.as_of", d.worded("--as-of"),
		"outcome.bad", d.worded("--bad"),
		"outcome.good", d.worded("--good"),
		"outcome.known_after_months", d.worded("--known-after-months"),
		"columns.time", d.worded("--time"),
		"outcome.column", d.worded("--outcome"),
	)
	return errors.New(flags.Replace(refusal.Key + ": " + refusal.Message))
}
