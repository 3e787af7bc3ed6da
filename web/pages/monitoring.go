package pages

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

// watch is what is known of the version behind one alias.
type watch struct {
	aliases []registry.Alias
	alias   registry.Alias   // the zero alias if the model has none
	limits  gates.Thresholds // those that its version was approved under
	report  monitoring.Report
	live    monitoring.Live
	alerts  page.Of[monitoring.Alert]
}

func (s *site) monitoring(v *visit) (err error) {
	var w watch
	if w.aliases, err = s.aliasesOf(v, v.name()); err != nil {
		return err
	}
	if w.alerts, err = s.Monitoring.Alerts(v.ctx, v.by, monitoring.Filter{Model: v.name()}, page.Request{Cursor: v.field("cursor"), Limit: 8}); err != nil {
		return err
	}
	if len(w.aliases) > 0 {
		wanted := cmp.Or(v.field("alias"), registry.Champion)
		w.alias = w.aliases[max(0, slices.IndexFunc(w.aliases, func(a registry.Alias) bool { return a.Alias == wanted }))]
		ref := registry.Ref{Model: v.name(), Version: w.alias.Version}
		version, err := s.Registry.Version(v.ctx, v.by, ref)
		if err != nil {
			return err
		}
		w.limits = version.Policy.Monitoring
		if w.report, err = s.Monitoring.Report(v.ctx, v.by, ref); err != nil {
			return err
		}
		if w.live, err = s.Monitoring.Live(v.ctx, v.by, v.name(), w.alias.Alias, monitoring.RecentDays); err != nil {
			return err
		}
	}
	return v.show(monitoringPage(v, w))
}

func (s *site) acknowledge(v *visit) error {
	alert, err := s.Monitoring.Acknowledge(v.ctx, v.by, int64(v.number("id")), monitoring.Acknowledgement{Comment: v.field("comment")})
	if err != nil {
		return err
	}
	return v.done(at("models", alert.Model, "monitoring"), "Acknowledged the alert.")
}

// mostShifted is the input that has moved furthest.
func mostShifted(d monitoring.Drift) monitoring.Shift {
	if len(d.Variables) == 0 {
		return monitoring.Shift{}
	}
	return slices.MaxFunc(d.Variables, func(a, b monitoring.Shift) int { return cmp.Compare(value(a.Index), value(b.Index)) })
}
