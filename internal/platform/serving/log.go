package serving

import (
	"bytes"
	"context"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// logDecisions puts a request in the decision log, if that is on. A request that cannot be logged gets no scores.
func (s *Service) logDecisions(
	ctx context.Context, by access.User, ref registry.Ref, v served, records []map[string]any, results []model.Result, file []byte,
) error {
	if !v.settings.Log {
		return nil
	}
	b := decisions.Batch{
		Name: ref.Model, Alias: ref.Alias, AskedBy: by.Name, Version: v.Version, Model: v.model,
		Records: records, Results: results, Shadow: v.settings.Shadow,
	}
	// A model reads only its own columns of a file, and the shadow may need others.
	if file != nil && b.Shadow != nil {
		file := bytes.Clone(file) // the request's buffer is used again
		b.FileBytes = len(file)
		b.Reread = func(ctx context.Context, shadow *model.Model) ([]map[string]any, error) {
			t, err := readCSV(ctx, shadow, file, true)
			if err != nil {
				return nil, err
			}
			return recordsOf(t), nil
		}
	}
	return s.decisions.Log(ctx, b)
}

// logTable scores a file's rows again as records, which gives the same results.
func (s *Service) logTable(ctx context.Context, by access.User, ref registry.Ref, v served, t *table.Table, file []byte) error {
	if !v.settings.Log {
		return nil
	}
	records := recordsOf(t)
	results, err := v.model.ScoreRecords(records)
	if err != nil {
		return refusal.Invalid.Wrap(err)
	}
	return s.logDecisions(ctx, by, ref, v, records, results, file)
}
