package pages

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/web/chart"
)

var monthAxis = chart.Axis{Title: "Month", Kind: chart.Month}

// judged leaves out a figure of too few rows, which would swamp the others.
func judged(figure *float64, level monitoring.Level) float64 {
	return either(level == monitoring.TooFew, math.NaN(), value(figure))
}

// alertLines marks where a measure turns amber and red.
func alertLines(amber, red float64) []chart.Series {
	return []chart.Series{
		chart.Threshold(chart.Key{Name: "Amber: " + words.Short(amber, 3), Colour: chart.Orange}, amber),
		chart.Threshold(chart.Key{Name: "Red: " + words.Short(red, 3), Colour: chart.Vermilion}, red),
	}
}

func shiftPoint(m monitoring.Month, s monitoring.Shift) chart.Point {
	tip := fmt.Sprintf("%s, %s: %s, %s, on %s", cmp.Or(s.Variable, "The score"), m.Month, words.Metric(value(s.Index)), s.Level, words.Count(m.Rows, "row"))
	return chart.Point{X: float64(m.Month), Y: judged(s.Index, s.Level), Tip: tip}
}

func shiftPlot(label, index string, limits gates.Thresholds, series ...chart.Series) chart.Plot {
	return chart.Plot{Label: label, X: monthAxis, Y: chart.Axis{Title: index, Include: []float64{0}}, Series: append(series, alertLines(limits.PSIAmber, limits.PSIRed)...)}
}

func psiPlot(months []monitoring.Month, limits gates.Thresholds) chart.Plot {
	psi := chart.Series{Key: chart.Key{Name: "PSI", Colour: chart.Blue}, Mark: chart.Joined}
	for _, m := range months {
		psi.Points = append(psi.Points, shiftPoint(m, m.Score))
	}
	return shiftPlot("PSI of the score by month", "PSI", limits, psi)
}

// csiPlot follows the few inputs that have shifted most in any month.
func csiPlot(months []monitoring.Month, limits gates.Thresholds) chart.Plot {
	peak := map[string]float64{}
	for _, m := range months {
		for _, s := range m.Variables {
			if index := judged(s.Index, s.Level); index >= peak[s.Variable] {
				peak[s.Variable] = index
			}
		}
	}
	colours := []chart.Colour{chart.Blue, chart.Green, chart.Purple, chart.Sky} // none that could pass for amber or red
	var inputs []chart.Series
	for i, name := range largest(peak, len(colours)) {
		input := chart.Series{Key: chart.Key{Name: name, Colour: colours[i]}, Mark: chart.Joined}
		for _, m := range months {
			if j := slices.IndexFunc(m.Variables, func(s monitoring.Shift) bool { return s.Variable == name }); j >= 0 {
				input.Points = append(input.Points, shiftPoint(m, m.Variables[j]))
			}
		}
		inputs = append(inputs, input)
	}
	return shiftPlot("CSI of the inputs by month", "CSI", limits, inputs...)
}

func withOutcomes(months []monitoring.Month) []monitoring.Month {
	return slices.DeleteFunc(slices.Clone(months), func(m monitoring.Month) bool { return m.Outcomes == nil })
}

// performancePlot charts months whose outcomes are known, of which there must be one.
func performancePlot(mature []monitoring.Month, limits gates.Thresholds) chart.Plot {
	first := mature[0].Outcomes.Performance
	metric := strings.ToUpper(first.Metric)
	now := chart.Series{Key: chart.Key{Name: metric + ", with its 95% interval", Colour: chart.Blue}, Mark: chart.Joined}
	for _, m := range mature {
		p := m.Outcomes.Performance
		point := chart.Point{X: float64(m.Month), Y: math.NaN()}
		if p.Level != monitoring.TooFew {
			point.Y, point.Low, point.High = value(p.Value), value(p.Low), value(p.High)
			point.Tip = words.Period(m.Outcomes.From, m.Month) + ": " + words.Metric(point.Y)
		}
		now.Points = append(now.Points, point)
	}
	approved := value(first.Approved)
	series := []chart.Series{now, chart.Threshold(chart.Key{Name: "At approval", Colour: chart.Slate}, approved)}
	return chart.Plot{Label: metric + " by month", X: monthAxis, Y: chart.Axis{Title: metric}, Series: append(series, alertLines(monitoring.PerformanceLimits(first.Metric, approved, limits))...)}
}

// calibrationPlot has a red line on each side of the prediction.
func calibrationPlot(mature []monitoring.Month, limits gates.Thresholds) chart.Plot {
	var (
		binary    = mature[0].Outcomes.Performance.Metric == "auc"
		mean      = either(binary, "Bad rate", "Mean outcome")
		observed  = chart.Series{Key: chart.Key{Name: "Observed", Colour: chart.Blue}, Mark: chart.Joined}
		predicted = chart.Series{Key: chart.Key{Name: "Predicted", Colour: chart.Ink}, Mark: chart.Line}
		below     = chart.Series{Key: chart.Key{Name: "Red outside these", Colour: chart.Vermilion}, Mark: chart.Dashed}
		above     = below
	)
	for _, m := range mature {
		c, x := m.Outcomes.Calibration, float64(m.Month)
		seen, expected := judged(c.Portfolio.Observed, c.Level), judged(c.Portfolio.Predicted, c.Level)
		low, high := expected/limits.CalibrationRatio, expected*limits.CalibrationRatio
		if unshifted := c.Portfolio.Unshifted; unshifted != nil {
			low = min(low, *unshifted/limits.CalibrationRatio)
			high = max(high, *unshifted*limits.CalibrationRatio)
		}
		if !binary {
			reach := limits.Bias * math.Sqrt(value(m.Outcomes.Performance.Value))
			low, high = expected-reach, expected+reach
		}
		tip := fmt.Sprintf("%s: predicted %s, observed %s", words.Period(m.Outcomes.From, m.Month), words.MeanOutcome(expected, binary), words.MeanOutcome(seen, binary))
		observed.Points = append(observed.Points, chart.Point{X: x, Y: seen, Tip: tip})
		predicted.Points = append(predicted.Points, across(x, expected)...)
		below.Points = append(below.Points, across(x, low)...)
		above.Points = append(above.Points, across(x, high)...)
	}
	y := chart.Axis{Title: mean, Kind: either(binary, chart.Percent, chart.Linear), Include: []float64{0}}
	return chart.Plot{Label: mean + " by month", X: monthAxis, Y: y, Series: []chart.Series{predicted, observed, below, above}}
}

// across gives a month's value some width, so that a lone month shows on a line.
func across(month, y float64) []chart.Point {
	return []chart.Point{{X: month - 0.2, Y: y}, {X: month + 0.2, Y: y}}
}

// trackPlots charts the months of a track record whose outcomes are known, of which there must be one.
func trackPlots(mature []monitoring.ServedMonth) (outcomes, performance chart.Plot) {
	var (
		metric    = strings.ToUpper(mature[0].Outcomes.Metric)
		binary    = metric == "AUC"
		mean      = either(binary, "Bad rate", "Mean outcome")
		observed  = chart.Series{Key: chart.Key{Name: "Observed", Colour: chart.Blue}, Mark: chart.Joined}
		predicted = chart.Series{Key: chart.Key{Name: "Predicted", Colour: chart.Ink}, Mark: chart.Joined}
		measured  = chart.Series{Key: chart.Key{Name: metric, Colour: chart.Blue}, Mark: chart.Joined}
	)
	for _, m := range mature {
		add := func(s *chart.Series, y float64, text string) {
			s.Points = append(s.Points, chart.Point{X: float64(m.Month), Y: y, Tip: fmt.Sprintf("%s, version %d: %s", m.Month, m.Version, text)})
		}
		o := m.Outcomes
		add(&observed, value(o.Observed), words.MeanOutcome(value(o.Observed), binary))
		add(&predicted, value(o.Predicted), words.MeanOutcome(value(o.Predicted), binary))
		add(&measured, value(o.Value), words.Metric(value(o.Value)))
	}
	y := chart.Axis{Title: mean, Kind: either(binary, chart.Percent, chart.Linear), Include: []float64{0}}
	outcomes = chart.Plot{Label: mean + " by month", X: monthAxis, Y: y, Series: []chart.Series{predicted, observed}}
	performance = chart.Plot{Label: metric + " by month", X: monthAxis, Y: chart.Axis{Title: metric}, Series: []chart.Series{measured}}
	return outcomes, performance
}
