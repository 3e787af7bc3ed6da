package experiments

import (
	"cmp"
	"context"
	"errors"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/validation"
)

// StartUpdate queues an online update of the champion on the dataset's latest
// version. Its result is a pending version, like a retrain's.
func (s *Service) StartUpdate(ctx context.Context, by access.User, name string) (Run, error) {
	return s.startFromChampion(ctx, by, name, false)
}

// StartRecalibration does the same for a version that ranks as the champion does, with new PDs.
func (s *Service) StartRecalibration(ctx context.Context, by access.User, name string) (Run, error) {
	return s.startFromChampion(ctx, by, name, true)
}

func (s *Service) startFromChampion(ctx context.Context, by access.User, name string, recalibration bool) (Run, error) {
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
	check := train.CanUpdate
	if recalibration {
		check = train.CanRecalibrate
	}
	if err := check(sp, parent); err != nil {
		return Run{}, refusal.Conflict.Wrap(err)
	}
	return s.startLatest(ctx, by, name, &champion.Version, recalibration)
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

// update carries out a run that starts from a version: an online update, or a recalibration.
func (s *Service) update(ctx context.Context, r db.Run, sp *spec.Spec, data *datasets.Data) (*validation.Result, error) {
	_, parent, err := s.parent(ctx, runner, registry.Ref{Model: r.Experiment, Version: *r.Parent})
	if err != nil {
		return nil, err
	}
	carryOn := validation.Update
	if r.Recalibration {
		carryOn = validation.Recalibrate
	}
	result, err := carryOn(ctx, sp, data.Table, runOptions(data), parent)
	return result, cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
}
