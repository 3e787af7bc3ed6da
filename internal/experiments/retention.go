package experiments

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/experiments/db"
)

// Prune removes the rows of each dataset version that was superseded before a
// time, unless a registered version or a run that might make one needs them.
func (s *Service) Prune(ctx context.Context, before time.Time) error {
	return s.datasets.Prune(ctx, before, func(ctx context.Context, tx pgx.Tx, dataset string) ([]int, error) {
		return db.New(tx).NeededDatasetVersions(ctx, dataset)
	})
}
