package train

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/solver"
)

// Trials is every candidate, fitted on every fold.
type Trials struct {
	*Data
	Candidates []*Trial // those that the spec asks for
	Baseline   *Trial   // the intercept-only model
}

// All returns the candidates and the baseline, by rising ID.
func (t *Trials) All() []*Trial { return append(slices.Clone(t.Candidates), t.Baseline) }

// Trial is one candidate with its fits. Its first fields are those of record.Candidate.
type Trial struct {
	ID, Entry      int
	Method, Solver string
	Settings       []string
	Alpha, Lambda  float64

	Folds []Fit // by Data.Folds
	Final Fit

	maxAbs float64                                         // bounds its standardised coefficients; 0 for none
	refit  refitter                                        // nil for an online update
	polish func(ctx context.Context, fit Fit) (Fit, error) // nil where a fit cannot be refined
}

// refitter fits a trial's candidate to other folds.
type refitter func(ctx context.Context, folds []*Fold, o refitOptions) ([]Fit, error)

type refitOptions struct {
	scalePenalty bool // to each fold's rows
	start        *Fit // the trial's final fit, to start from; or nil
}

// Fit is one candidate on one fold.
type Fit struct {
	solver.Fit
	Test  metrics.Scores
	Trees *Ensemble // nil but for trees, whose coefficients are all 0
}

// Polish refines the final fit, which is about to become the model.
func (t *Trial) Polish(ctx context.Context) (err error) {
	if t.polish != nil {
		t.Final, err = t.polish(ctx, t.Final)
	}
	return err
}

// Record returns the trial as a result keeps it.
func (t *Trial) Record(standing record.Standing) *record.Candidate {
	c := &record.Candidate{
		ID: t.ID, Entry: t.Entry, Method: t.Method, Solver: t.Solver, Settings: t.Settings, Alpha: t.Alpha, Lambda: t.Lambda,
		Folds: make([]record.Fit, len(t.Folds)), Final: t.Final.record(), Standing: standing,
	}
	for k := range t.Folds {
		c.Folds[k] = t.Folds[k].record()
	}
	return c
}

func (f *Fit) record() record.Fit {
	r := record.Fit{
		Status: string(f.Status), Selectable: f.Status.Selectable(), KKT: f.KKT, TrainLoss: f.TrainLoss,
		Intercept: f.Intercept, Coefficients: f.Coefficients, StandardErrors: record.NewStandardErrors(f.StandardErrors),
		Size: f.Size, Variables: f.Variables, Scale: f.Scale, Separating: f.Separating, Outliers: f.Outliers, Test: f.Test,
	}
	for _, point := range f.Trace {
		r.Trace = append(r.Trace, record.TracePoint(point))
	}
	return r
}

// Model makes the model of a trial's final fit. It says what became of each variable that is left out.
func (d *Data) Model(t *Trial) (*model.Model, error) {
	fit, fold := &t.Final, d.Final
	if !fit.Status.Selectable() {
		return nil, d.Spec.Errorf("outcome.column",
			"not even an intercept can be fitted: the fit ended as %s; look for extreme outcomes or weights", fit.Status)
	}
	if trees := fit.Trees; trees != nil {
		m := model.NewTrees(d.Spec, d.Encoder, fold.Features.Screened(), trees.Result, trees.Variables, fold.Train, d.W)
		m.Dropped = append(m.Dropped, trees.unused(fold.Features.Screened())...)
		return m, nil
	}
	fused, coefficients := d.Encoder.Fuse(fold.Features, fit.Coefficients)
	m := model.New(d.Spec, d.Encoder, fused, fit.Intercept, coefficients, fold.Train)
	m.Dropped = append(m.Dropped, d.unused(t)...)
	return m, nil
}

// WarmStart returns what an online update would take over from a trial's final
// fit, which rests on rows of the given weight.
func (d *Data) WarmStart(t *Trial, weight float64) record.WarmStart {
	start := record.WarmStart{Weight: weight}
	fused, coefficients := d.Encoder.Fuse(d.Final.Features, t.Final.Coefficients)
	for j, b := range coefficients {
		if b == 0 {
			continue
		}
		term := fused.Terms[j]
		if t.maxAbs > 0 && (term.MaxAbs == 0 || t.maxAbs < term.MaxAbs) {
			term.MaxAbs = t.maxAbs
		}
		start.Terms = append(start.Terms, record.FittedTerm{
			Name: term.Name, Variable: term.Variable, Bin: term.Bin, Values: term.Values, Mean: term.Mean, SD: term.SD,
			Penalty: term.Penalty, Sign: term.Sign, MaxAbs: term.MaxAbs, IV: term.IV, Coefficient: b,
		})
	}
	return start
}
