package monitoring

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	// RecentDays is how far back an alert on live scores looks.
	RecentDays = 30
	maxDays    = 366
	// liveSignificance is strict because the tests are repeated at each
	// flush, all day. Wrong units pass it by a wide margin.
	liveSignificance = 0.0001
)

// Day is what one version scored under an alias on one day.
type Day struct {
	Day     string `json:"day" doc:"YYYY-MM-DD in UTC."`
	Version int    `json:"version"`
	Level   Level  `json:"level" enum:"too_few_rows,green,amber,red" doc:"The worst of its measures."`
	Rows    int    `json:"rows"`
	Drift
	Cuts   []float64 `json:"cuts" doc:"The deciles of the training rows' predictions."`
	Counts []int64   `json:"counts" doc:"Predictions under the first cut, then from each cut to the next."`
}

// Live is an alias's days that had scores, the oldest first.
type Live struct {
	Days []Day `json:"days" nullable:"false"`
}

// Live returns an alias's live scores over so many days, today included.
func (s *Service) Live(ctx context.Context, by access.User, name, alias string, days int) (Live, error) {
	if _, err := s.registry.Version(ctx, by, registry.Ref{Model: name, Alias: alias}); err != nil {
		return Live{}, err
	}
	if days < 1 || days > maxDays {
		return Live{}, refusal.Invalid.Errorf("days must be from 1 to %d", maxDays)
	}
	rows, err := s.q.LiveCounts(ctx, db.LiveCountsParams{Model: name, Alias: alias, Since: s.windowStart(days)})
	live := Live{make([]Day, len(rows))}
	for i, row := range rows {
		b, err := s.baseline(ctx, version{Model: name, Version: row.Version})
		if err != nil {
			return Live{}, err
		}
		live.Days[i] = b.day(row)
	}
	return live, err
}

// windowStart returns the first of the latest days.
func (s *Service) windowStart(days int) string {
	return s.now().UTC().AddDate(0, 0, 1-days).Format(time.DateOnly)
}

func (b *baseline) histograms(counts []int64) []metrics.Histogram {
	histograms := make([]metrics.Histogram, len(b.fields))
	for j, f := range b.fields {
		h := &histograms[j]
		for _, n := range counts[f.from:f.to] {
			h.Weights = append(h.Weights, float64(n))
			h.Rows += float64(n)
		}
	}
	return histograms
}

func (b *baseline) day(row db.LiveCountsRow) Day {
	histograms, cuts := b.histograms(row.Counts), b.Prediction().Cuts
	d := Day{
		Day: row.Day, Version: row.Version, Rows: int(histograms[0].Rows), Drift: b.drift(histograms, liveSignificance),
		Cuts: append([]float64{}, cuts...), Counts: row.Counts[:len(cuts)+1],
	}
	d.Level = latestLevel(d.readings(d.Version, d.Day, d.Rows))
	return d
}

// liveReadings judges one version's days. A measure that is red already is also
// set against its last red day, or a slow drift would hide a sudden fault.
func (b *baseline) liveReadings(days []db.LiveCountsRow) (found []reading) {
	lastRed := make([]metrics.Histogram, len(b.fields))
	for _, row := range days {
		d := b.day(row)
		histograms := b.histograms(row.Counts)
		for j, r := range d.readings(d.Version, d.Day, d.Rows) {
			r.live = true
			found = append(found, r)
			if !r.level.hasVerdict() {
				continue
			}
			if r.level != Red {
				lastRed[j] = metrics.Histogram{}
				continue
			}
			change := metrics.Compare(lastRed[j], histograms[j], liveSignificance/float64(len(b.fields)))
			lastRed[j] = histograms[j]
			if change.Level(b.limits.PSIRed, b.limits.PSIRed) == metrics.Red {
				r.kind = kindSudden
				r.message = func() string {
					return fmt.Sprintf("%s had shifted already, and on %s changed sharply again.", cmp.Or(r.variable, prediction), d.Day)
				}
				found = append(found, r)
			}
		}
	}
	return found
}
