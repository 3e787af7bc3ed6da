package monitoring

import (
	"context"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Known is the rows of a dataset that have a mature outcome.
type Known struct {
	Binary bool
	IDs    *table.Column
	Months []table.Month // nil without a time column
	Y, W   []float64
	// Recurs holds the ids that are on several of the dataset's rows, as in a panel.
	Recurs map[string]bool
}

// KnownOutcomes reads the latest data as a version's spec does: its population, weights, outcome
// and maturity, in any month. The caller checks permission.
func (s *Service) KnownOutcomes(ctx context.Context, name string, number int) (k Known, err error) {
	b, err := s.baseline(ctx, version{Model: name, Version: number})
	if err != nil {
		return k, refusal.IfNoRows(err, "version %d has no dataset to take outcomes from", number)
	}
	sp := *b.spec
	sp.Rows.From, sp.Rows.To = 0, 0
	if sp.Columns.ID == "" {
		return k, refusal.Conflict.Errorf("the spec of version %d has no columns.id, so its decisions cannot be joined to outcomes", number)
	}
	err = s.datasets.InTurn(ctx, func() error {
		data, err := s.datasets.Load(ctx, &sp, datasets.Latest, append(population.Columns(&sp), sp.Columns.ID)...)
		if err != nil {
			return err
		}
		ids, err := population.Column(&sp, data.Table, "columns.id", sp.Columns.ID)
		if err != nil {
			return refusal.Invalid.Wrap(err)
		}
		rows, err := population.Read(&sp, data.Table, data.Observed)
		if err != nil {
			return refusal.Invalid.Wrap(err)
		}
		rows.ForTesting(b.Goods)
		known := rows.Rows(population.Development)
		k = Known{
			Binary: rows.Binary, IDs: ids.Take(known), Recurs: recurring(ids),
			Months: table.Gather(rows.Months, known), Y: table.Gather(rows.Y, known), W: table.Gather(rows.W, known),
		}
		return nil
	})
	return k, err
}

func recurring(ids *table.Column) map[string]bool {
	seen := make(map[string]bool, ids.Len())
	again := map[string]bool{}
	for row := range ids.Len() {
		id := ids.String(row)
		if seen[id] {
			again[id] = true
		}
		seen[id] = true
	}
	return again
}
