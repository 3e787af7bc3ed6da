package monitoring

import (
	"context"
	"time"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/metrics"
	"github.com/ballast-risk/ballast/internal/monitoring/db"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	// RecentDays is how far back an alert on live scores looks.
	RecentDays = 30
	maxDays    = 366
	// liveSignificance is strict because every input is tested again at each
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
	if err := by.Require(access.Read); err != nil {
		return Live{}, err
	}
	if days < 1 || days > maxDays {
		return Live{}, refusal.Invalid.Errorf("days must be from 1 to %d", maxDays)
	}
	if _, err := s.find(ctx, registry.Ref{Model: name, Alias: alias}); err != nil {
		return Live{}, err
	}
	rows, err := s.q.LiveCounts(ctx, db.LiveCountsParams{Model: name, Alias: alias, Since: s.firstOf(days)})
	live, baselines := Live{make([]Day, len(rows))}, map[int]*baseline{}
	for i, row := range rows {
		if baselines[row.Version] == nil {
			if baselines[row.Version], err = s.baseline(ctx, version{Model: name, Version: row.Version}); err != nil {
				return Live{}, err
			}
		}
		live.Days[i] = baselines[row.Version].day(row)
	}
	return live, err
}

// firstOf returns the first of the latest days.
func (s *Service) firstOf(days int) string {
	return s.now().UTC().AddDate(0, 0, 1-days).Format(time.DateOnly)
}

func (b *baseline) day(row db.LiveCountsRow) Day {
	histograms := make([]metrics.Histogram, len(b.fields))
	for j, f := range b.fields {
		h := &histograms[j]
		for _, n := range row.Counts[f.from:f.to] {
			h.Weights, h.Rows = append(h.Weights, float64(n)), h.Rows+float64(n)
		}
	}
	cuts := b.Distributions[0].Cuts
	d := Day{
		Day: row.Day, Version: row.Version, Rows: int(histograms[0].Rows), Drift: b.drift(histograms, liveSignificance),
		Cuts: cuts, Counts: row.Counts[:len(cuts)+1],
	}
	d.Level = latestLevel(d.readings())
	return d
}

func (d Day) readings() []reading {
	found := d.Drift.readings(d.Day, d.Rows)
	for i, r := range found {
		found[i].message = func() string { return "Live scores: " + r.message() + " Check the units and codes that clients send." }
	}
	return found
}
