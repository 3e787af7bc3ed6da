package monitoring

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Level is a verdict, or the reason that there is none.
type Level string

// The levels.
const (
	Waiting Level = "waiting" // for rows, or for their outcomes
	TooFew  Level = "too_few_rows"
	Green         = Level(metrics.Green)
	Amber         = Level(metrics.Amber)
	Red           = Level(metrics.Red)
)

func (l Level) rank() int { return slices.Index([]Level{Waiting, TooFew, Green, Amber, Red}, l) }

func (l Level) hasVerdict() bool { return l.rank() >= Green.rank() }

func (l Level) alerting() bool { return l.rank() > Green.rank() }

// Compare orders levels from waiting to red.
func (l Level) Compare(other Level) int { return cmp.Compare(l.rank(), other.rank()) }

func worse(a, b Level) Level {
	if b.rank() > a.rank() {
		return b
	}
	return a
}

// Shift is how far a prediction (PSI) or an input (CSI) has moved from the training rows.
type Shift struct {
	Variable string   `json:"variable,omitempty"`
	Index    *float64 `json:"index"`
	Level    Level    `json:"level" enum:"too_few_rows,green,amber,red"`
}

// Drift is the shifts of one month or one day.
type Drift struct {
	Score     Shift   `json:"score"`
	Variables []Shift `json:"variables" nullable:"false"`
}

// drift judges a histogram for each of the reference's distributions. They share alpha,
// by Bonferroni's rule, so that a model with more inputs has no more false alarms.
func (b *baseline) drift(samples []metrics.Histogram, alpha float64) Drift {
	shifts := make([]Shift, len(samples))
	for j, d := range b.Distributions {
		shifts[j] = b.shift(d, samples[j], alpha/float64(len(samples)))
	}
	return Drift{shifts[0], shifts[1:]}
}

func (b *baseline) shift(d record.Distribution, sample metrics.Histogram, alpha float64) Shift {
	s := metrics.Compare(d.Histogram, sample, alpha)
	level := Level(s.Level(b.limits.PSIAmber, b.limits.PSIRed))
	// Green would mislead where even a red shift could pass for noise.
	if sample.Rows < evidence.MinRows || level == Green && s.Critical > b.limits.PSIRed {
		level = TooFew
	}
	return Shift{d.Variable, metrics.Defined(s.Index), level}
}

// prediction stands for the score where a message would name a variable.
const prediction = "The prediction"

// signal is one thing that is watched.
type signal struct{ kind, variable string }

// reading is a signal's level for one version in a month or a day.
type reading struct {
	signal
	version int
	period  string
	live    bool // of a day of live scores
	level   Level
	index   float64       // of a shift; the larger is named first
	message func() string // for amber and red
}

func (d Drift) readings(version int, period string, rows int) []reading {
	var found []reading
	for _, s := range append([]Shift{d.Score}, d.Variables...) {
		r := reading{signal: signal{kindCSI, s.Variable}, version: version, period: period, level: s.Level}
		if s.Variable == "" {
			r.kind = kindPSI
		}
		if s.Index != nil {
			r.index = *s.Index
		}
		r.message = func() string {
			return fmt.Sprintf("%s has shifted from the training rows: %s %.2f on %s of %s.",
				cmp.Or(s.Variable, prediction), strings.ToUpper(r.kind), r.index, words.Count(rows, "row"), period)
		}
		found = append(found, r)
	}
	return found
}

// latestLevel is the worst of each signal's last verdict, from readings in order of time.
func latestLevel(readings []reading) Level {
	last := map[signal]Level{}
	for _, r := range readings {
		if r.level.hasVerdict() || r.level.rank() > last[r.signal].rank() {
			last[r.signal] = r.level
		}
	}
	level := Waiting
	for _, l := range last {
		level = worse(level, l)
	}
	return level
}
