package experiments

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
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
	size, err := s.datasets.Size(ctx, sp.Dataset, datasets.Latest)
	if errors.Is(err, refusal.NotFound) {
		return nil, refusal.Invalid.Wrap(sp.Errorf("dataset", "there is no dataset %q with data; check the name, or upload a file to it", sp.Dataset))
	}
	if err != nil {
		return nil, err
	}
	if need := 2 * size; need > debug.SetMemoryLimit(-1) {
		return nil, refusal.TooLarge.Errorf(
			"the spec fits its dataset's columns, but checking the rows needs about %s of memory, which this server lacks: save it and start a run",
			words.Megabytes(need))
	}
	err = s.datasets.InTurn(ctx, func() error {
		data, err := s.datasets.Load(ctx, sp, datasets.Latest)
		if err != nil {
			return err
		}
		if err := population.CheckDates(sp, data.Table, data.Observed, time.Now()); err != nil {
			return refusal.Invalid.Wrap(err)
		}
		_, err = validation.Prepare(ctx, sp, data.Table, runOptions(data))
		return cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
	})
	if err != nil {
		return nil, err
	}
	return sp, nil
}
