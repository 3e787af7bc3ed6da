package experiments

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

// Result returns what a run found, as results.Unpack gives it.
func (s *Service) Result(ctx context.Context, by access.User, id int64) (*record.Result, error) {
	file, err := s.stored(ctx, by, id, results.Packed)
	if err != nil {
		return nil, err
	}
	data, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	return results.Unpack(data)
}

// Report is what a run's report tells: its result, and its version as that stands now.
type Report struct {
	Run     Run // the one that made the result, where a later run shares it
	Result  *record.Result
	Version *registry.Version // nil if the run registered none; the fields below are then empty
	Reviews []registry.Review // the newest first
	// The specs of the version before, and of the champion that it was compared with. Either may be nil.
	PreviousSpec, ChampionSpec *spec.Spec
}

// Report gathers the data of a run's report.
func (s *Service) Report(ctx context.Context, by access.User, id int64) (Report, error) {
	result, err := s.Result(ctx, by, id)
	if err != nil {
		return Report{}, err
	}
	run, err := s.Run(ctx, by, id)
	if err == nil && run.SameAs != nil {
		run, err = s.Run(ctx, by, *run.SameAs)
	}
	r := Report{Run: run, Result: result}
	if err != nil || run.ModelVersion == nil {
		return r, err
	}
	v, err := s.registry.Version(ctx, by, registry.Ref{Model: run.Experiment, Version: *run.ModelVersion})
	if err != nil {
		return Report{}, err
	}
	r.Version = &v
	r.PreviousSpec, err = s.specOf(ctx, by, v.Name, v.Version-1)
	if err != nil {
		return Report{}, err
	}
	if champion := v.Comparison(); champion != nil {
		r.ChampionSpec, err = s.specOf(ctx, by, v.Name, champion.Version)
		if err != nil {
			return Report{}, err
		}
	}
	r.Reviews, err = page.All(func(p page.Request) (page.Of[registry.Review], error) {
		return s.registry.Reviews(ctx, by, v.Name, v.Version, p)
	})
	return r, err
}

// specOf returns the spec of a model's version, or nil if there is none that this build can parse.
func (s *Service) specOf(ctx context.Context, by access.User, name string, version int) (*spec.Spec, error) {
	row, err := s.q.VersionSpec(ctx, db.VersionSpecParams{Model: name, Version: version})
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, err
	}
	if row.HasParent { // an update or a recalibration takes most settings from its parent, whatever the spec says by then
		result, err := s.Result(ctx, by, row.Run)
		if err != nil {
			return nil, err
		}
		return result.Spec, nil
	}
	sp, _ := parse(row.Spec)
	return sp, nil
}
