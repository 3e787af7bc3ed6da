package pages

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

// watch is what is known of the version behind one alias.
type watch struct {
	aliases []registry.Alias
	alias   registry.Alias   // the zero alias if the model has none
	version registry.Version // behind it
	report  monitoring.Report
	live    monitoring.Live
	alerts  page.Of[monitoring.Alert]
	settles map[int64]bool // the alerts that the visitor's word would settle
}

func (s *site) monitoring(v *visit) (err error) {
	var w watch
	if w.aliases, err = s.aliasesOf(v, v.name()); err != nil {
		return err
	}
	byHarm := monitoring.Filter{Model: v.name(), Order: monitoring.ByHarm}
	if w.alerts, err = s.Monitoring.Alerts(v.ctx, v.by, byHarm, v.page(8)); err != nil {
		return err
	}
	w.settles = map[int64]bool{}
	for _, a := range w.alerts.Items {
		if w.settles[a.ID], err = s.Monitoring.MayAcknowledge(v.ctx, v.by, a); err != nil {
			return err
		}
	}
	if len(w.aliases) > 0 {
		w.alias = chosenAlias(v, w.aliases)
		ref := registry.Ref{Model: v.name(), Version: w.alias.Version}
		if w.version, err = s.Registry.Version(v.ctx, v.by, ref); err != nil {
			return err
		}
		if w.report, err = s.Monitoring.Report(v.ctx, v.by, ref); err != nil {
			return err
		}
		if w.live, err = s.Monitoring.Live(v.ctx, v.by, v.name(), w.alias.Alias, monitoring.RecentDays); err != nil {
			return err
		}
	}
	return v.show(monitoringPage(v, w))
}

// chosenAlias is the one that the visitor asked for, or the champion, or the first.
func chosenAlias(v *visit, aliases []registry.Alias) registry.Alias {
	wanted := cmp.Or(v.field("alias"), registry.Champion)
	return aliases[max(0, slices.IndexFunc(aliases, func(a registry.Alias) bool { return a.Alias == wanted }))]
}

func (s *site) trackRecord(v *visit) error {
	aliases, err := s.aliasesOf(v, v.name())
	var record monitoring.TrackRecord
	if err == nil && len(aliases) > 0 {
		record, err = s.Monitoring.TrackRecord(v.ctx, v.by, v.name(), chosenAlias(v, aliases).Alias)
	}
	if err != nil {
		return err
	}
	return v.show(trackRecordPage(v, aliases, record))
}

func (s *site) acknowledge(v *visit) error {
	alert, err := s.Monitoring.Acknowledge(v.ctx, v.by, int64(v.number("id")), monitoring.Acknowledgement{Comment: v.field("comment")})
	if err != nil {
		return err
	}
	done := "Your comment is on record."
	if alert.Waiting {
		done += " The alert still waits for an independent validator."
	} else if alert.AcknowledgedBy == v.by.Name {
		done = "Acknowledged the alert."
	}
	return v.done(at("models", alert.Model, "monitoring"), "%s", done)
}

// worstFirst puts months with amber or red outcomes first, then those that have drifted, then the rest,
// each with the newest first. It also counts those that are amber or red.
func worstFirst(months []monitoring.Month) (sorted []monitoring.Month, alerting int) {
	concern := func(levels ...monitoring.Level) monitoring.Level {
		return slices.MaxFunc(append(levels, monitoring.Green), monitoring.Level.Compare)
	}
	ofOutcomes := func(m monitoring.Month) monitoring.Level {
		if m.Outcomes == nil {
			return monitoring.Green
		}
		return concern(m.Outcomes.Performance.Level, m.Outcomes.Calibration.Level)
	}
	for _, m := range months {
		if concern(m.Level) != monitoring.Green {
			alerting++
		}
	}
	return slices.SortedFunc(slices.Values(months), func(a, b monitoring.Month) int {
		return cmp.Or(ofOutcomes(b).Compare(ofOutcomes(a)), concern(b.Level).Compare(concern(a.Level)), cmp.Compare(b.Month, a.Month))
	}), alerting
}

// mostShifted is the input that has moved furthest.
func mostShifted(d monitoring.Drift) monitoring.Shift {
	if len(d.Variables) == 0 {
		return monitoring.Shift{}
	}
	return slices.MaxFunc(d.Variables, func(a, b monitoring.Shift) int { return cmp.Compare(value(a.Index), value(b.Index)) })
}
