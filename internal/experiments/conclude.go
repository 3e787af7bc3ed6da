package experiments

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/validation"
)

// conclude makes a fitted run's files and its model's next version.
func (w *Worker) conclude(ctx context.Context, r db.Run, p *prepared, result *validation.Result) (ending, error) {
	files, err := packFiles(r.ID, result)
	p.data.ShareWith(nil)
	if err != nil {
		return nil, err
	}
	draft, err := w.registry.Draft(ctx, result)
	if err != nil {
		return nil, err
	}
	authors, err := w.q.Authors(ctx, db.AuthorsParams{Experiment: r.Experiment, Revision: r.Revision})
	if err != nil {
		return nil, err
	}
	draft.Scheduled = r.ScheduledFor != nil
	draft.Contributors = access.Union(p.data.Version.Contributors, authors, []string{r.StartedBy})
	draft.Lineage = registry.Lineage{
		Run: r.ID, Dataset: r.Dataset, DatasetVersion: p.data.Version.Version, DataSHA256: p.data.Version.SHA256,
		SpecRevision: r.Revision, SpecSHA256: p.specSHA256, Build: w.build, EngineRevision: record.EngineRevision,
		External: result.ExternalSHA256,
	}
	if kept := result.Kept; kept != nil && kept.Why == "" {
		draft.Lineage.Kept = *r.Champion
		draft.Lineage.KeptSHA256 = kept.SHA256
	}
	if r.Parent != nil {
		draft.Lineage.Parent = *r.Parent
		draft.Lineage.Recalibration = r.Recalibration
	}
	return func(ctx context.Context, tx pgx.Tx, r db.Run) error {
		if err := checkIntact(ctx, tx, r, p.data.Version.SHA256); errors.Is(err, refusal.Gone) {
			return fail(ctx, tx, r, err.Error())
		} else if err != nil {
			return err
		}
		// Two firings on the same data may have been fitted side by side.
		q := db.New(tx)
		if err := q.LockExperiment(ctx, r.Experiment); err != nil {
			return err
		}
		if earlier, err := sameRun(ctx, q, r); err != nil {
			return err
		} else if earlier != nil {
			return succeed(ctx, tx, r, nil, earlier)
		}
		for _, file := range files {
			if err := q.CreateFile(ctx, file); err != nil {
				return err
			}
		}
		version, err := draft.Register(ctx, tx)
		if err == nil {
			err = monitoring.Keep(ctx, tx, version, result.Result)
		}
		if err != nil {
			return err
		}
		return succeed(ctx, tx, r, &version, nil)
	}, nil
}
