package pages

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/monitoring"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// watch is what is known of the version behind one alias.
type watch struct {
	aliases []registry.Alias
	alias   registry.Alias // the zero alias if the model has none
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
		if w.report, err = s.Monitoring.Report(v.ctx, v.by, registry.Ref{Model: v.name(), Version: w.alias.Version}); err != nil {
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

var monthAxis = chart.Axis{Title: "Month", Kind: chart.Month}

func psiPlot(months []monitoring.Month) chart.Plot {
	psi := chart.Series{Key: chart.Key{Name: "PSI", Colour: chart.Blue}, Mark: chart.Joined}
	for _, m := range months {
		tip := fmt.Sprintf("%s: %s, %s, on %s", m.Month, words.Metric(value(m.Score.Index)), words.Spaced(string(m.Score.Level)), words.Count(m.Rows, "row"))
		psi.Points = append(psi.Points, chart.Point{X: float64(m.Month), Y: value(m.Score.Index), Tip: tip})
	}
	return chart.Plot{Label: "PSI of the score by month", X: monthAxis, Y: chart.Axis{Title: "PSI", Include: []float64{0, 0.1}}, Series: []chart.Series{psi}}
}

// csiPlot follows the few inputs that have shifted most in any month.
func csiPlot(months []monitoring.Month) chart.Plot {
	points, peak := map[string][]chart.Point{}, map[string]float64{}
	for _, m := range months {
		for _, s := range m.Variables {
			tip := fmt.Sprintf("%s, %s: %s, %s", s.Variable, m.Month, words.Metric(value(s.Index)), words.Spaced(string(s.Level)))
			points[s.Variable] = append(points[s.Variable], chart.Point{X: float64(m.Month), Y: value(s.Index), Tip: tip})
			if s.Index != nil {
				peak[s.Variable] = max(peak[s.Variable], *s.Index)
			}
		}
	}
	plot := chart.Plot{Label: "CSI of the inputs by month", X: monthAxis, Y: chart.Axis{Title: "CSI", Include: []float64{0, 0.1}}}
	for i, name := range largest(peak, 4) {
		plot.Series = append(plot.Series, chart.Series{Key: chart.Key{Name: name, Colour: chart.Palette[i]}, Mark: chart.Joined, Points: points[name]})
	}
	return plot
}

// outcomePlots chart the months whose outcomes are known, of which there must be one.
func outcomePlots(months []monitoring.Month) (performance, calibration chart.Plot) {
	binary := months[0].Outcomes.Performance.Metric == "auc"
	metric, mean := either(binary, "AUC", "MSE"), either(binary, "Bad rate", "Mean outcome")
	var (
		now       = chart.Series{Key: chart.Key{Name: metric + ", with its 95% interval", Colour: chart.Blue}, Mark: chart.Joined}
		approved  = chart.Series{Key: chart.Key{Name: "At approval", Colour: chart.Slate}, Mark: chart.Dashed}
		observed  = chart.Series{Key: chart.Key{Name: "Observed", Colour: chart.Blue}, Mark: chart.Joined}
		predicted = chart.Series{Key: chart.Key{Name: "Predicted", Colour: chart.Orange}, Mark: chart.Joined}
	)
	for _, m := range months {
		x, period := float64(m.Month), words.Period(m.Outcomes.From, m.Month)+": "
		p, c := m.Outcomes.Performance, m.Outcomes.Calibration.Portfolio
		now.Points = append(now.Points, chart.Point{X: x, Y: value(p.Value), Low: value(p.Low), High: value(p.High), Tip: period + words.Metric(value(p.Value))})
		approved.Points = append(approved.Points, chart.Point{X: x - 0.4, Y: value(p.Approved)}, chart.Point{X: x + 0.4, Y: value(p.Approved)})
		observed.Points = append(observed.Points, chart.Point{X: x, Y: value(c.Observed), Tip: period + words.MeanOutcome(value(c.Observed), binary)})
		predicted.Points = append(predicted.Points, chart.Point{X: x, Y: value(c.Predicted), Tip: period + words.MeanOutcome(value(c.Predicted), binary)})
	}
	y := chart.Axis{Title: mean, Kind: either(binary, chart.Percent, chart.Linear), Include: []float64{0}}
	return chart.Plot{Label: metric + " by month", X: monthAxis, Y: chart.Axis{Title: metric}, Series: []chart.Series{approved, now}},
		chart.Plot{Label: mean + " by month", X: monthAxis, Y: y, Series: []chart.Series{predicted, observed}}
}

func withOutcomes(months []monitoring.Month) []monitoring.Month {
	return slices.DeleteFunc(slices.Clone(months), func(m monitoring.Month) bool { return m.Outcomes == nil })
}

// mostShifted is the input that has moved furthest.
func mostShifted(d monitoring.Drift) monitoring.Shift {
	if len(d.Variables) == 0 {
		return monitoring.Shift{}
	}
	return slices.MaxFunc(d.Variables, func(a, b monitoring.Shift) int { return cmp.Compare(value(a.Index), value(b.Index)) })
}
