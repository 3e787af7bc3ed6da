package experiments

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Check takes a spec through all that a run on its dataset's latest version does before it fits. It saves nothing.
func (s *Service) Check(ctx context.Context, by access.User, name string, text []byte) (*spec.Spec, error) {
	sp, err := s.checkColumns(ctx, by, name, text)
	if err != nil {
		return nil, err
	}
	err = s.withRows(ctx, sp, datasets.Latest, "the spec fits its dataset's columns, but checking the rows", "save it and start a run", func(data *datasets.Data) error {
		if err := population.CheckDates(sp, data.Table, data.Observed, time.Now()); err != nil {
			return err
		}
		_, err := validation.Prepare(ctx, sp, data.Table, runOptions(data))
		return err
	})
	if err != nil {
		return nil, err
	}
	return sp, nil
}

// withRows loads a version of a spec's dataset into this process, in turn, and takes any error of f for the user's.
// Where memory is short, it says what needed it and what to do instead.
func (s *Service) withRows(ctx context.Context, sp *spec.Spec, version int, what, instead string, f func(*datasets.Data) error) error {
	err := s.datasets.CheckRoom(ctx, sp.Dataset, version, what, instead)
	if errors.Is(err, refusal.NotFound) {
		return refusal.Invalid.Wrap(sp.Errorf("dataset", "there is no dataset %q with data; check the name, or upload a file to it", sp.Dataset))
	}
	if err != nil {
		return err
	}
	return s.datasets.InTurn(ctx, func() error {
		data, err := s.datasets.Load(ctx, sp, version)
		if err != nil {
			return err
		}
		err = f(data)
		return cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
	})
}
