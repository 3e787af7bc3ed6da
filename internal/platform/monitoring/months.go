package monitoring

import (
	"fmt"
	"math"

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
	significance = 0.05
	// leastTested is how many a grade must have or expect to be tested. With
	// fewer, Jeffreys' test takes one unlucky loan for proof.
	leastTested = 5
)

// Month is a version's record on the rows of one month.
type Month struct {
	Month    table.Month `json:"month"`
	Level    Level       `json:"level" enum:"too_few_rows,green,amber,red" doc:"The worst of its measures."`
	Rows     int         `json:"rows"`
	Observed table.Month `json:"observed" doc:"When its outcomes were last seen."`
	Drift
	Outcomes *Outcomes `json:"outcomes,omitempty" doc:"Absent until the month is mature and has outcomes."`
}

// Outcomes tests a month together with the mature ones among the two before it.
type Outcomes struct {
	From        table.Month `json:"from"`
	Performance Performance `json:"performance"`
	Calibration Calibration `json:"calibration"`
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
	Level     Level   `json:"level" enum:"too_few_rows,green,amber,red" doc:"The worst of the portfolio and the grades."`
	Portfolio Group   `json:"portfolio"`
	Grades    []Group `json:"grades" nullable:"false" doc:"Empty for a numeric outcome."`
}

// Group is the calibration of some rows.
type Group struct {
	Grade     string   `json:"grade,omitempty"`
	Rows      int      `json:"rows"`
	Bads      int      `json:"bads"`
	Predicted *float64 `json:"predicted"`
	Observed  *float64 `json:"observed"`
	P         *float64 `json:"p" doc:"Two-sided, after Holm's correction. Null where the group is too small to test."`
	Level     Level    `json:"level" enum:"too_few_rows,green,amber,red"`
}

func (b *baseline) months(t *table.Table, observed map[table.Month]population.Observation) ([]Month, error) {
	cohorts, err := validation.Follow(b.spec, b.model, b.Reference, t, observed)
	months := make([]Month, len(cohorts))
	for i, c := range cohorts {
		m := &months[i]
		*m = Month{Month: c.Month, Rows: c.Rows, Observed: c.Observed, Drift: b.drift(c.Histograms, significance)}
		if c.Pool != nil {
			m.Outcomes = &Outcomes{From: c.PoolFrom, Performance: b.performance(c.Pool), Calibration: b.calibration(c.Pool)}
		}
		m.Level = latestLevel(m.readings())
	}
	return months, err
}

func (b *baseline) performance(pool *evidence.Pool) Performance {
	now, all, binary := pool.Performance, pool.Portfolio, b.spec.Outcome.Binary()
	low, high := now.Interval()
	p := Performance{Metric: "mse", Level: TooFew}
	if binary {
		p.Metric, high = "auc", min(high, 1)
	}
	p.Value, p.Low, p.High = metrics.Defined(now.Value), metrics.Defined(max(low, 0)), metrics.Defined(high)
	then := b.Performance
	if then == (metrics.Estimate{}) {
		return p
	}
	p.Approved = &then.Value
	if all.Rows < evidence.MinRows || binary && min(all.Bads, all.Rows-all.Bads) < evidence.MinEvents {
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
	tested := append([]record.Grade{pool.Portfolio}, pool.Grades...)
	p, binary := make([]float64, len(tested)), b.spec.Outcome.Binary()
	for i, g := range tested {
		switch bads := float64(g.Bads); {
		case g.Rows < evidence.MinRows:
			p[i] = math.NaN()
		case !binary:
			_, p[i] = pool.Residual.Test()
		case max(expectedEvents(g), min(bads, float64(g.Rows)-bads)) < leastTested:
			p[i] = math.NaN()
		default:
			p[i] = 2 * min(g.P, 1-g.P)
		}
	}
	c, groups := Calibration{Level: TooFew}, make([]Group, len(tested))
	for i, p := range metrics.Holm(p) {
		g := tested[i]
		large := math.Abs(pool.Residual.Value) >= b.limits.Bias*math.Sqrt(pool.Performance.Value)
		if binary {
			large = max(g.Observed/g.Predicted, g.Predicted/g.Observed) > b.limits.CalibrationRatio
		}
		level := verdict(p < significance, large)
		if math.IsNaN(p) || level == Green && binary && expectedEvents(g) < evidence.MinEvents {
			level = TooFew
		}
		groups[i] = Group{g.Name, g.Rows, g.Bads, metrics.Defined(g.Predicted), metrics.Defined(g.Observed), metrics.Defined(p), level}
		c.Level = worse(c.Level, level)
	}
	c.Portfolio, c.Grades = groups[0], groups[1:]
	return c
}

// expectedEvents is the predicted count of the rarer class.
func expectedEvents(g record.Grade) float64 {
	return float64(g.Rows) * min(g.Predicted, 1-g.Predicted)
}

func monthReadings(months []Month) (found []reading) {
	for _, m := range months {
		found = append(found, m.readings()...)
	}
	return found
}

func (m Month) readings() []reading {
	period := m.Month.String()
	found := m.Drift.readings(period, m.Rows)
	if o := m.Outcomes; o != nil {
		pooled := words.Period(o.From, m.Month)
		found = append(found,
			reading{signal{kind: "performance"}, period, o.Performance.Level, func() string { return o.Performance.sentence(pooled) }},
			reading{signal{kind: "calibration"}, period, o.Calibration.Level, func() string { return o.Calibration.sentence(pooled) }})
	}
	return found
}

func (p Performance) sentence(period string) string {
	if p.Metric == "auc" {
		return fmt.Sprintf("AUC has fallen from %.3f at approval to %.3f on %s.", *p.Approved, *p.Value, period)
	}
	return fmt.Sprintf("RMSE has risen from %s at approval to %s on %s.", words.Digits(math.Sqrt(*p.Approved), 4), words.Digits(math.Sqrt(*p.Value), 4), period)
}

// sentence speaks of the portfolio, unless a grade is worse.
func (c Calibration) sentence(period string) string {
	g, whose := c.Portfolio, "The"
	if len(c.Grades) == 0 {
		return fmt.Sprintf("The mean outcome was %s where %s was predicted, on %s of %s.",
			words.Digits(*g.Observed, 4), words.Digits(*g.Predicted, 4), words.Count(g.Rows, "row"), period)
	}
	for _, grade := range c.Grades {
		if grade.Level.rank() > g.Level.rank() {
			g, whose = grade, "In grade "+grade.Grade+" the"
		}
	}
	return fmt.Sprintf("%s bad rate was %s where %s was predicted, on %s of %s.",
		whose, words.Percent(*g.Observed), words.Percent(*g.Predicted), words.Count(g.Rows, "row"), period)
}
