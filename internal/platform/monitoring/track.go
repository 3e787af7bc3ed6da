package monitoring

import (
	"context"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

// TrackRecord is how the versions behind an alias did, each on the months that it served.
type TrackRecord struct {
	Model  string        `json:"model"`
	Alias  string        `json:"alias"`
	Note   string        `json:"note,omitempty" doc:"Why there are no months, or why they are out of date."`
	Months []ServedMonth `json:"months" nullable:"false" doc:"The oldest first."`
}

// ServedMonth is one month of a track record.
type ServedMonth struct {
	Month      table.Month `json:"month"`
	Version    int         `json:"version" doc:"The one that was served for longest."`
	AlsoServed []int       `json:"also_served,omitempty" doc:"The others of that month. Each one's own monitoring has its figures."`
	Basis      string      `json:"basis" enum:"calendar,arrival" doc:"The version was served during the month, or else when the month's rows came."`
	Rows       int         `json:"rows"`
	Level      Level       `json:"level" enum:"too_few_rows,green,amber,red" doc:"The version's verdict on the month."`
	PSI        *float64    `json:"psi"`
	Outcomes   *Figures    `json:"outcomes,omitempty" doc:"Absent until the month is mature and has outcomes."`
}

// Metric is the metric of the record's outcomes: "mse" for a numeric outcome, and otherwise "auc".
func (r TrackRecord) Metric() string {
	if slices.ContainsFunc(r.Months, func(m ServedMonth) bool { return m.Outcomes != nil && m.Outcomes.Metric == "mse" }) {
		return "mse"
	}
	return "auc"
}

// Cells gives the predicted and observed means and the metric, as a table shows them.
func (f *Figures) Cells() []string {
	binary := f.Metric == "auc"
	return []string{
		words.MeanOutcome(metrics.OrNaN(f.Predicted), binary),
		words.MeanOutcome(metrics.OrNaN(f.Observed), binary),
		words.Metric(metrics.OrNaN(f.Value)),
	}
}

// TrackRecord returns the record of an alias, across its versions.
func (s *Service) TrackRecord(ctx context.Context, by access.User, name, alias string) (TrackRecord, error) {
	if _, err := s.registry.Version(ctx, by, registry.Ref{Model: name, Alias: alias}); err != nil {
		return TrackRecord{}, err
	}
	due, err := s.q.DueStamp(ctx, name)
	if err != nil {
		return TrackRecord{}, err
	}
	h, err := readHistory(ctx, s.q, name)
	if err != nil {
		return TrackRecord{}, err
	}
	r := TrackRecord{Model: name, Alias: alias, Months: h.trackRecord(alias)}
	served := h.served()
	failed := slices.IndexFunc(h.monitors, func(m *monitor) bool { return m.Error != "" && (h.inUse(m.Version) || m.awaitsOutcomes(served)) })
	switch {
	case len(h.monitors) == 0:
		r.Note = undated
	case due != 0:
		r.Note = underWay
	case failed >= 0:
		r.Note = h.monitors[failed].Error
	case len(r.Months) == 0:
		r.Note = "No month has come since the alias was first set."
	}
	return r, nil
}

func (h *history) trackRecord(alias string) []ServedMonth {
	monitors := map[int]*monitor{}
	for _, m := range h.monitors {
		monitors[m.Version] = m
	}
	months := []ServedMonth{}
	for _, month := range slices.Sorted(maps.Keys(h.arrivals)) {
		versions, basis := h.servedBy(alias, month)
		// A version that was fitted or tested on part of the month has no record on it.
		versions = slices.DeleteFunc(versions, func(version int) bool {
			m, dated := monitors[version]
			if !dated {
				return true
			}
			_, found := m.month(month)
			return !found
		})
		if len(versions) == 0 {
			continue
		}
		m, _ := monitors[versions[0]].month(month)
		row := ServedMonth{Month: month, Version: versions[0], AlsoServed: versions[1:], Basis: basis, Rows: m.Rows, Level: m.Level, PSI: m.Score.Index}
		if m.Outcomes != nil {
			row.Outcomes = m.Outcomes.Alone
		}
		months = append(months, row)
	}
	return months
}
