package experiments

import (
	"context"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Vintages is a dataset by month. It belongs to an experiment, because the spec
// says what is bad and when it is known.
type Vintages struct {
	Dataset        string           `json:"dataset"`
	DatasetVersion int              `json:"dataset_version"`
	Binary         bool             `json:"binary" doc:"The outcome is good or bad, not an amount."`
	Rows           record.Waterfall `json:"rows" doc:"Before any holdout is set aside."`
	Months         []Vintage        `json:"months" doc:"Empty without a time column."`

	Curves []record.VintageCurve `json:"curves,omitempty" doc:"For an outcome from a panel."`
}

// Vintage is one month of the rows that pass the spec's filter.
type Vintage struct {
	Month    table.Month `json:"month"`
	Observed table.Month `json:"observed" doc:"When its outcomes were last seen."`
	Mature   bool        `json:"mature"`
	Rows     int         `json:"rows"`
	Known    int         `json:"known" doc:"Rows with an outcome."`
	Bads     int         `json:"bads" doc:"0 for a numeric outcome."`
	BadRate  *float64    `json:"bad_rate" doc:"Weighted; for a numeric outcome, its mean. Null where no outcome is known."`
}

// Vintages tabulates a version of an experiment's dataset, or the latest, without fitting.
// Requests take turns, so that many at once need no more memory than one.
func (s *Service) Vintages(ctx context.Context, by access.User, name string, version int) (out Vintages, err error) {
	_, sp, err := s.latest(ctx, by, name)
	if err != nil {
		return Vintages{}, err
	}
	err = s.datasets.InTurn(ctx, func() error {
		out, err = s.vintages(ctx, sp, version)
		return err
	})
	return out, err
}

func (s *Service) vintages(ctx context.Context, sp *spec.Spec, version int) (Vintages, error) {
	data, err := s.datasets.Load(ctx, sp, version, population.Columns(sp)...)
	if err != nil {
		return Vintages{}, err
	}
	rows, err := population.Read(sp, data.Table, data.Observed)
	if err != nil {
		return Vintages{}, refusal.Invalid.Wrap(err)
	}
	out := Vintages{Dataset: sp.Dataset, DatasetVersion: data.Version.Version, Rows: rows.Waterfall(), Months: make([]Vintage, len(rows.Vintages))}
	out.Curves, out.Binary = rows.Curves, sp.Outcome.Binary()
	for i, m := range rows.Vintages {
		out.Months[i] = Vintage{Month: m.Month, Observed: m.Observed, Mature: m.Mature, Rows: m.Rows, Known: m.Known, Bads: m.Bads, BadRate: metrics.Defined(m.Mean)}
	}
	return out, nil
}
