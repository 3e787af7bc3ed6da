package monitoring

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/validation"
)

const (
	// significance is strict because the tests are repeated every month.
	significance = 0.01
	// redGrade is the significance that one grade needs to be red. A few bads can put a thin grade far out.
	redGrade = 0.0001
	// leastTested is how many a grade must have or expect to be tested. With
	// fewer, Jeffreys' test takes one unlucky loan for proof.
	leastTested = 5
	// amberGap is the share of a red gap in calibration from which it is amber.
	amberGap = 0.5
)

// Month is a version's record on the rows of one month.
type Month struct {
	Month    table.Month `json:"month"`
	Level    Level       `json:"level" enum:"too_few_rows,green,amber,red" doc:"The worst of its measures."`
	Rows     int         `json:"rows"`
	Observed table.Month `json:"observed" doc:"When its outcomes were last seen."`
	Drift
	Outcomes *Outcomes `json:"outcomes,omitempty" doc:"Absent until the month is mature and has outcomes."`
	Kept     bool      `json:"kept,omitempty" doc:"The figures are an earlier check's, because the dataset now has older data for the month, or none."`
}

// Outcomes tests a month together with the mature ones among the two before it.
type Outcomes struct {
	From        table.Month `json:"from"`
	Performance Performance `json:"performance"`
	Calibration Calibration `json:"calibration"`
	Alone       *Figures    `json:"alone,omitempty" doc:"The month by itself."`
}

// Figures sets one month's outcomes against what was predicted.
type Figures struct {
	Rows      int      `json:"rows" doc:"Those with a known outcome."`
	Bads      int      `json:"bads"`
	Predicted *float64 `json:"predicted" doc:"The mean PD, or the mean prediction of a numeric outcome."`
	Observed  *float64 `json:"observed"`
	Metric    string   `json:"metric" enum:"auc,mse"`
	Value     *float64 `json:"value" doc:"Of the metric. Null where the month has too few rows for it."`
}

// Performance sets a metric against its value at approval.
type Performance struct {
	Metric   string   `json:"metric" enum:"auc,mse"`
	Value    *float64 `json:"value"`
	Low      *float64 `json:"low" doc:"With high, the 95% interval."`
	High     *float64 `json:"high"`
	Approved *float64 `json:"approved"`
	Level    Level    `json:"level" enum:"too_few_rows,green,amber,red"`
}

// Calibration sets outcomes against predictions.
type Calibration struct {
	Level     Level   `json:"level" enum:"too_few_rows,green,amber,red" doc:"The worst of the portfolio, the grades and the segments."`
	Portfolio Group   `json:"portfolio"`
	Grades    []Group `json:"grades" nullable:"false" doc:"Empty for a numeric outcome."`
	Segments  []Group `json:"segments,omitempty" doc:"For a segmented model of a binary outcome."`
}

// Group is the calibration of some rows.
type Group struct {
	Grade     string   `json:"grade,omitempty"`
	Segment   string   `json:"segment,omitempty"`
	Rows      int      `json:"rows"`
	Bads      int      `json:"bads"`
	Predicted *float64 `json:"predicted"`
	Unshifted *float64 `json:"unshifted,omitempty" doc:"The prediction before its move to a long-run rate. Any bad rate between the two is as expected."`
	Observed  *float64 `json:"observed"`
	P         *float64 `json:"p" doc:"Two-sided, after Holm's correction. Null where the group is too small to test."`
	Level     Level    `json:"level" enum:"too_few_rows,green,amber,red"`
}

// months judges those after the version's holdout, up to last unless that is 0.
func (b *baseline) months(t *table.Table, observed map[table.Month]population.Observation, last table.Month) ([]Month, error) {
	cohorts, err := validation.Follow(b.spec, b.model, b.Reference, t, observed, last)
	months := make([]Month, len(cohorts))
	for i, c := range cohorts {
		m := &months[i]
		*m = Month{Month: c.Month, Rows: c.Rows, Observed: c.Observed, Drift: b.drift(c.Histograms, significance)}
		if c.Pool != nil {
			m.Outcomes = &Outcomes{
				From: c.PoolFrom, Performance: b.performance(c.Pool), Calibration: b.calibration(c.Pool), Alone: b.figures(c.Alone),
			}
		}
		m.Level = latestLevel(m.readings(0))
	}
	return months, err
}

// mergeMonths takes each month from a fresh check, unless that has seen less of it than the
// stored one did. A date after the present month is a mistake, and protects nothing.
func mergeMonths(stored, fresh []Month, present table.Month) []Month {
	months := map[table.Month]Month{}
	for _, m := range fresh {
		months[m.Month] = m
	}
	for _, old := range stored {
		m, found := months[old.Month]
		older := !found || m.Observed < old.Observed || m.Outcomes == nil && old.Outcomes != nil
		if older && max(old.Month, old.Observed) <= present {
			old.Kept = true
			months[old.Month] = old
		}
	}
	ordered := make([]Month, 0, len(months))
	for _, month := range slices.Sorted(maps.Keys(months)) {
		ordered = append(ordered, months[month])
	}
	return ordered
}

func (b *baseline) figures(month *evidence.Pool) *Figures {
	all := month.Portfolio
	f := &Figures{
		Rows: all.Rows, Bads: all.Bads, Predicted: metrics.Defined(all.Predicted), Observed: metrics.Defined(all.Observed), Metric: b.metric(),
	}
	if !TooFewRows(b.spec.Outcome.Binary(), all.Rows, all.Bads) {
		f.Value = metrics.Defined(month.Performance.Value)
	}
	return f
}

func (b *baseline) metric() string {
	if b.spec.Outcome.Binary() {
		return "auc"
	}
	return "mse"
}

func (b *baseline) performance(pool *evidence.Pool) Performance {
	now, binary := pool.Performance, b.spec.Outcome.Binary()
	low, high := now.Interval()
	p := Performance{Metric: b.metric(), Level: TooFew}
	if binary {
		high = min(high, 1)
	}
	p.Value = metrics.Defined(now.Value)
	p.Low = metrics.Defined(max(low, 0))
	p.High = metrics.Defined(high)
	then := b.Performance
	if then == (metrics.Estimate{}) {
		return p
	}
	p.Approved = &then.Value
	if TooFewRows(binary, pool.Portfolio.Rows, pool.Portfolio.Bads) {
		return p
	}
	amber, red := PerformanceLimits(p.Metric, then.Value, b.limits)
	pastAmber, pastRed := now.Value > amber, now.Value >= red
	if binary {
		pastAmber, pastRed = now.Value < amber, now.Value <= red
	}
	_, chance := now.Minus(then).Test()
	p.Level = verdict(chance < significance && pastAmber, pastRed)
	return p
}

// PerformanceLimits returns the AUC, or the MSE, at which a significant change
// turns amber and red. Every month is set against the same holdout, so without
// the first a lucky holdout would raise alerts for years.
func PerformanceLimits(metric string, approved float64, t gates.Thresholds) (amber, red float64) {
	if metric == "auc" {
		return approved - t.AUCDrop/2, approved - t.AUCDrop
	}
	amber, red = 1+t.ErrorRise/2, 1+t.ErrorRise // of the RMSE
	return approved * amber * amber, approved * red * red
}

// verdict is amber for a change that is not chance, and red if it is also large.
func verdict(significant, large bool) Level {
	switch {
	case !significant:
		return Green
	case !large:
		return Amber
	}
	return Red
}

func (b *baseline) calibration(pool *evidence.Pool) Calibration {
	tested := slices.Concat([]record.Grade{pool.Portfolio}, pool.Grades, pool.Segments)
	p, binary := make([]float64, len(tested)), b.spec.Outcome.Binary()
	for i, g := range tested {
		switch {
		case g.Rows < evidence.MinRows:
			p[i] = math.NaN()
		case !binary:
			_, p[i] = pool.Residual.Test()
		case max(expectedEvents(g), float64(metrics.Events(g.Rows, g.Bads))) < leastTested:
			p[i] = math.NaN()
		default:
			p[i] = 2 * min(g.P, 1-g.P)
		}
	}
	c := Calibration{Level: TooFew}
	groups := make([]Group, len(tested))
	for i, p := range metrics.Holm(p) {
		g := tested[i]
		// The gap is a share of the one that is red. No model is exact, so on a large book a small gap is significant too.
		gap := math.Abs(pool.Residual.Value) / (b.limits.Bias * math.Sqrt(pool.Performance.Value))
		if binary {
			gap = math.Abs(math.Log(g.Observed/g.Expected())) / math.Log(b.limits.CalibrationRatio)
		}
		level := verdict(p < significance && gap > amberGap, gap >= 1 && (i == 0 || p < redGrade))
		if math.IsNaN(p) || level == Green && binary && expectedEvents(g) < evidence.MinEvents {
			level = TooFew
		}
		groups[i] = Group{
			Rows: g.Rows, Bads: g.Bads, Predicted: metrics.Defined(g.Predicted), Observed: metrics.Defined(g.Observed), P: metrics.Defined(p), Level: level,
		}
		if g.Unshifted != 0 {
			groups[i].Unshifted = &g.Unshifted
		}
		if i <= len(pool.Grades) {
			groups[i].Grade = g.Name
		} else {
			groups[i].Segment = g.Name
		}
		c.Level = worse(c.Level, level)
	}
	c.Portfolio = groups[0]
	c.Grades = groups[1:][:len(pool.Grades)]
	c.Segments = append(c.Segments, groups[1+len(pool.Grades):]...)
	return c
}

// expectedEvents is the predicted count of the rarer class.
func expectedEvents(g record.Grade) float64 {
	return float64(g.Rows) * min(g.Predicted, 1-g.Predicted)
}

func monthReadings(version int, months []Month) (found []reading) {
	for _, m := range months {
		found = append(found, m.readings(version)...)
	}
	return found
}

func (m Month) readings(version int) []reading {
	period := m.Month.String()
	found := m.Drift.readings(version, period, m.Rows)
	if o := m.Outcomes; o != nil {
		pooled := words.Period(o.From, m.Month)
		found = append(found, reading{
			signal: signal{kind: kindPerformance}, version: version, period: period, level: o.Performance.Level,
			message: func() string { return o.Performance.sentence(pooled) },
		}, reading{
			signal: signal{kind: kindCalibration}, version: version, period: period, level: o.Calibration.Level,
			message: func() string { return o.Calibration.sentence(pooled) },
		})
	}
	return found
}

func (p Performance) sentence(period string) string {
	if p.Metric == "auc" {
		return fmt.Sprintf("AUC has fallen from %.3f at approval to %.3f on %s.", *p.Approved, *p.Value, period)
	}
	return fmt.Sprintf("RMSE has risen from %s at approval to %s on %s.", words.Digits(math.Sqrt(*p.Approved), 4), words.Digits(math.Sqrt(*p.Value), 4), period)
}

// sentence speaks of the portfolio, unless a segment or a grade is worse.
func (c Calibration) sentence(period string) string {
	g, whose := c.Portfolio, "The"
	if len(c.Grades) == 0 {
		return fmt.Sprintf("The mean outcome was %s where %s was predicted, on %s of %s.",
			words.Digits(*g.Observed, 4), words.Digits(*g.Predicted, 4), words.Count(g.Rows, "row"), period)
	}
	for _, segment := range c.Segments {
		if segment.Level.rank() > g.Level.rank() {
			g = segment
			whose = "In segment " + segment.Segment + " the"
		}
	}
	for _, grade := range c.Grades {
		if grade.Level.rank() > g.Level.rank() {
			g = grade
			whose = "In grade " + grade.Grade + " the"
		}
	}
	return fmt.Sprintf("%s bad rate was %s where %s was predicted, on %s of %s.",
		whose, words.Percent(*g.Observed), words.Percent(*g.Predicted), words.Count(g.Rows, "row"), period)
}

// TooFewRows reports whether a sample is too small for its AUC, or for its MSE, to be shown or tested.
func TooFewRows(binary bool, rows, bads int) bool {
	return rows < evidence.MinRows || binary && metrics.Events(rows, bads) < evidence.MinEvents
}
