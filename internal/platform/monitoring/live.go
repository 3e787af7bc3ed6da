package monitoring

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/validation"
)

// liveDay names the counts of one version under one alias on one day.
type liveDay struct {
	version
	alias, day string
}

// field is where a distribution's bins lie among a day's counts.
type field struct {
	from, to  int
	predictor *model.Predictor // nil for the prediction
}

func fieldsOf(m *model.Model, r record.Reference) []field {
	predictors := map[string]*model.Predictor{}
	for j := range m.Predictors {
		predictors[m.Predictors[j].Name] = &m.Predictors[j]
	}
	fields := make([]field, len(r.Distributions))
	from := 0
	for j, d := range r.Distributions {
		fields[j] = field{from, from + len(d.Weights), predictors[d.Variable]}
		from = fields[j].to
	}
	return fields
}

func (s *Service) today() string { return s.now().UTC().Format(time.DateOnly) }

// Observe counts records that an alias has scored. It keeps no value of theirs.
func (s *Service) Observe(ctx context.Context, name, alias string, number int, records []map[string]any, results []model.Result) {
	s.count(ctx, version{Model: name, Version: number}, alias, func(b *baseline, counts []int64) error {
		valueOf := b.model.Values(records)
		for i := range records {
			counts[b.Distributions[0].Cuts.Bin(results[i].Prediction)]++
			for j := 1; j < len(b.fields); j++ {
				d, f := &b.Distributions[j], b.fields[j]
				if x, level := valueOf(f.predictor, i); d.Text {
					counts[f.from+d.LevelBin(level)]++
				} else {
					counts[f.from+d.NumberBin(x)]++
				}
			}
		}
		return nil
	})
}

// ObserveTable counts the rows of a file that an alias has scored.
func (s *Service) ObserveTable(ctx context.Context, name, alias string, number int, t *table.Table) {
	s.count(ctx, version{Model: name, Version: number}, alias, func(b *baseline, counts []int64) error {
		histograms, err := validation.Count(b.model, b.Reference, t)
		for j, h := range histograms {
			for bin, n := range h.Weights {
				counts[b.fields[j].from+bin] = int64(n)
			}
		}
		return err
	})
}

// count logs a failure, because monitoring must never stop a score.
func (s *Service) count(ctx context.Context, v version, alias string, fill func(*baseline, []int64) error) {
	b, err := s.baseline(ctx, v)
	if err == nil {
		counts := make([]int64, b.fields[len(b.fields)-1].to)
		if err = fill(b, counts); err == nil && slices.Max(counts) > 0 {
			s.add(liveDay{v, alias, s.today()}, counts)
		}
	}
	if err != nil {
		slog.Warn("could not count live scores", "model", v.Model, "version", v.Version, "error", err)
	}
}

func (s *Service) add(key liveDay, counts []int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sum, found := s.unflushed[key]
	if !found {
		s.unflushed[key] = counts
	}
	for i := range sum {
		sum[i] += counts[i]
	}
}

// Flush adds this process's counts to the database's, and judges the days that
// they fall in. Counts that could not be written wait for the next call.
func (s *Service) Flush(ctx context.Context) (failures error) {
	s.mu.Lock()
	taken := s.unflushed
	s.unflushed = map[liveDay][]int64{}
	s.mu.Unlock()
	for key, counts := range taken {
		if err := s.flush(ctx, key, counts); err != nil {
			s.add(key, counts)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (s *Service) flush(ctx context.Context, key liveDay, counts []int64) error {
	recent := db.LiveCountsParams{Model: key.Model, Alias: key.alias, Since: s.windowStart(RecentDays)}
	// The baselines are read first, since a transaction must not wait for a second connection.
	numbers, err := s.q.LiveVersions(ctx, db.LiveVersionsParams(recent))
	if err != nil {
		return err
	}
	baselines := map[int]*baseline{}
	for _, number := range append(numbers, key.Version) {
		baselines[number], err = s.baseline(ctx, version{Model: key.Model, Version: number})
		if err != nil {
			return err
		}
	}
	return s.change(ctx, key.Model, func(c *change) error {
		err := c.AddCounts(ctx, db.AddCountsParams{Model: key.Model, Alias: key.alias, Day: key.day, Version: key.Version, Counts: counts})
		if err != nil {
			return err
		}
		rows, err := c.LiveCounts(ctx, recent)
		if err != nil {
			return err
		}
		var readings []reading
		for number, b := range baselines {
			own := slices.DeleteFunc(slices.Clone(rows), func(row db.LiveCountsRow) bool { return row.Version != number })
			readings = append(readings, b.liveReadings(own)...)
		}
		return c.syncAlerts(ctx, key.alias, driftKinds, func(*Alert) []reading { return readings })
	})
}
