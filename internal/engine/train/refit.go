package train

import (
	"context"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Refit makes a run's final fit again under a spec whose rules have changed. The card keeps its variables,
// and its bins but where a rule sets them. The fit has the selected settings and the run's calibration.
func Refit(ctx context.Context, s *spec.Spec, t *table.Table, plan *split.Plan, run *record.Result) (*model.Model, error) {
	chosen := run.Chosen()
	entry := s.Grid[chosen.Entry]
	if len(entry.Alpha) > 0 {
		entry.Alpha = []float64{chosen.Alpha}
		entry.Lambda = spec.Lambda{Values: []float64{chosen.FinalLambda()}}
		entry.TargetVariables = 0
	}
	only := *s
	only.Grid = spec.Grid{entry}
	d, err := newData(&only, &only, t, plan)
	if err != nil {
		return nil, err
	}
	card, _ := d.keepable(run.Model.Card(record.Others))
	d.Final = &Fold{plan.Final, d.Encoder.Keeping(card).Fit(plan.Final.Train)}
	g, err := NewGrid(ctx, d)
	if err != nil {
		return nil, err
	}
	if err := g.FitAll(ctx, nil); err != nil {
		return nil, err
	}
	trial := g.Candidates[0]
	if err := trial.Polish(ctx); err != nil {
		return nil, err
	}
	if !trial.Final.Status.Selectable() {
		return nil, s.Errorf("features.rules", "with these bins the fit ends as %s; join any bin that has only bads or only goods", trial.Final.Status)
	}
	return d.Model(trial.Calibrated(run.Calibration).Shifted(run.Shift()))
}
