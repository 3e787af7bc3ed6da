package experiments

import (
	"cmp"
	"context"
	"errors"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/validation"
)

// StartUpdate queues an online update of the champion on the dataset's latest
// version. Its result is a pending version, like a retrain's.
func (s *Service) StartUpdate(ctx context.Context, by access.User, name string) (Run, error) {
	if err := by.Require(access.Develop); err != nil {
		return Run{}, err
	}
	_, sp, err := s.latest(ctx, by, name)
	if err != nil {
		return Run{}, err
	}
	champion, parent, err := s.parent(ctx, by, registry.Ref{Model: name, Alias: registry.Champion})
	switch {
	case errors.Is(err, refusal.NotFound):
		return Run{}, refusal.Conflict.Errorf("%q has no champion to update: approve a version, and point the alias champion at it", name)
	case err != nil:
		return Run{}, err
	case champion.State == registry.Revoked:
		return Run{}, refusal.Conflict.Errorf("the champion, version %d, has been revoked, so nothing may be built on it: start a full retrain instead", champion.Version)
	}
	if err := train.CanUpdate(sp, parent); err != nil {
		return Run{}, refusal.Conflict.Wrap(err)
	}
	return s.startLatest(ctx, by, name, &champion.Version)
}

// parent returns a version with the result of its run.
func (s *Service) parent(ctx context.Context, by access.User, ref registry.Ref) (registry.Version, *record.Result, error) {
	v, err := s.registry.Version(ctx, by, ref)
	if err != nil {
		return v, nil, err
	}
	result, err := s.Result(ctx, by, v.Lineage.Run)
	return v, result, err
}

// update carries out an online update of a version.
func (s *Service) update(ctx context.Context, sp *spec.Spec, data *datasets.Data, name string, version int) (*validation.Result, error) {
	_, parent, err := s.parent(ctx, runner, registry.Ref{Model: name, Version: version})
	if err != nil {
		return nil, err
	}
	result, err := validation.Update(ctx, sp, data.Table, runOptions(data), parent)
	return result, cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
}
