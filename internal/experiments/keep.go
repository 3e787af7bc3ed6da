package experiments

import (
	"context"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// checkKeep refuses a path, which only `ballast run` reads.
func checkKeep(sp *spec.Spec) error {
	if keep := sp.Features.Bins.Keep; keep != "" && keep != spec.Champion {
		return refusal.Invalid.Wrap(sp.Errorf("features.bins.keep",
			"is %.80q, but a server reads no file; write `keep: champion` to start from the version that the alias champion serves", keep))
	}
	return nil
}

// championOf returns the card that a run starts from, or nil. It was pinned when the
// run was created, so every task has the same one wherever the alias moves.
func (s *Service) championOf(ctx context.Context, r db.Run, sp *spec.Spec) (*record.Champion, error) {
	if sp.Features.Bins.Keep != spec.Champion || r.Champion == nil || r.Parent != nil {
		return nil, nil
	}
	v, err := s.registry.Read(ctx, runner, registry.Ref{Model: r.Experiment, Version: *r.Champion})
	if err != nil {
		return nil, err
	}
	result, err := s.Result(ctx, runner, v.Lineage.Run)
	if err != nil {
		return nil, err
	}
	return &record.Champion{File: v.Model, Fitted: result.Reference.Fitted}, nil
}
