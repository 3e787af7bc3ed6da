package monitoring

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/words"
)

// The kinds of measure.
const (
	kindData        = "data"
	kindPerformance = "performance"
	kindCalibration = "calibration"
	kindSudden      = "sudden"
	kindPSI         = "psi"
	kindCSI         = "csi"
)

// The kinds that one cause moves together share an alert. All are listed with the most harmful first.
var (
	dataKinds    = []string{kindData}
	outcomeKinds = []string{kindPerformance, kindCalibration}
	driftKinds   = []string{kindSudden, kindPSI, kindCSI}
	kindsByHarm  = slices.Concat(dataKinds, outcomeKinds, driftKinds)
)

const (
	// greensToEndAmber is how many green periods in a row end an amber episode, so that a measure which
	// hovers at its threshold raises one alert. A single green one ends a red episode.
	greensToEndAmber = 3
	// jump is the growth of a CSI in one month that marks a cause of its own.
	jump = 2
	// mostNamed is the most variables of one kind that a message names.
	mostNamed = 5
)

// period holds the worst reading of each signal in a month or a day, over all versions.
type period struct {
	name     string
	worst    map[signal]reading
	before   map[signal]reading // the worst of the period before
	alerting []reading          // every amber and red one
}

func periodsOf(readings []reading) []*period {
	byName := map[string]*period{}
	for _, r := range readings {
		p := byName[r.period]
		if p == nil {
			p = &period{name: r.period, worst: map[signal]reading{}}
			byName[r.period] = p
		}
		other, found := p.worst[r.signal]
		if !found || cmp.Or(r.level.Compare(other.level), cmp.Compare(r.version, other.version)) > 0 {
			p.worst[r.signal] = r
		}
		if r.level.alerting() {
			p.alerting = append(p.alerting, r)
		}
	}
	periods := slices.SortedFunc(maps.Values(byName), func(a, b *period) int { return cmp.Compare(a.name, b.name) })
	for i := 1; i < len(periods); i++ {
		periods[i].before = periods[i-1].worst
	}
	return periods
}

func (p *period) level() Level {
	level := Waiting
	for _, r := range p.worst {
		level = worse(level, r.level)
	}
	return level
}

// clears reports whether the period is green, with rows enough to judge all that the alert is about.
// A variable that the model no longer uses has no reading, and holds nothing up.
func (p *period) clears(a *Alert) bool {
	return p.level() == Green && !slices.ContainsFunc(a.Measures, func(m Measure) bool {
		r, found := p.worst[m.signal()]
		return found && !r.level.hasVerdict()
	})
}

// worsens reports whether a period shows what the alert's reader has yet to hear of: a measure that is newly red.
// But inputs drift together, so one that creeps into a red monthly alert, or comes with a new version, is the same cause.
func (p *period) worsens(a *Alert) bool {
	return slices.ContainsFunc(p.alerting, func(r reading) bool {
		if r.level != Red || a.covers(r) {
			return false
		}
		before, found := p.before[r.signal]
		jumped := found && r.index > jump*before.index
		return a.Level != Red || r.kind != kindCSI || r.live || jumped
	})
}

// covers reports whether the alert tells of a reading already. Each day's sudden change is a new one.
func (a *Alert) covers(r reading) bool {
	return slices.ContainsFunc(a.Measures, func(m Measure) bool {
		return m.signal() == r.signal && m.Level.Compare(r.level) >= 0 && (r.kind != kindSudden || m.Since >= r.period)
	})
}

// advance carries a cause's last alert, which may be nil, through the readings from its last period on,
// and returns the alerts to raise. It never looks further back, so older data can end nothing.
func advance(last *Alert, readings []reading) (raised []*Alert) {
	a, greens := last, 0
	periods := periodsOf(readings)
	for i, p := range periods {
		// An alert that has ended has had its say on its own last period, unless nothing has come since.
		if a != nil && (p.name < a.Until || p.name == a.Until && !a.Ongoing && i < len(periods)-1) {
			continue
		}
		if len(p.alerting) == 0 {
			if a != nil && p.clears(a) {
				a.Ongoing = false
				greens++
			}
			continue
		}
		continues := a != nil && (a.Ongoing || a.Level == Amber && greens < greensToEndAmber)
		switch {
		case !continues:
			a = &Alert{Level: p.level(), Since: p.name}
			raised = append(raised, a)
		case p.worsens(a):
			a = a.successor()
			raised = append(raised, a)
		}
		a.extend(p)
		greens = 0
	}
	for _, a := range raised {
		a.outlasts = a.Level == Red && !a.replaced
	}
	// An amber episode that is over before anyone hears of it, or an alert that is replaced by then, is no news.
	return slices.DeleteFunc(raised, func(a *Alert) bool { return !a.Ongoing && !a.outlasts })
}

// withdrawFuture ends an alert on a month that is yet to come, once the data has lost
// that month. It was a mistyped date, and no real month would ever be newer.
func withdrawFuture(a *Alert, readings []reading, present string) {
	latest := ""
	for _, r := range readings {
		latest = max(latest, r.period)
	}
	if a != nil && a.Until > max(present, latest) {
		a.Ongoing = false
		a.Until = cmp.Or(latest, present)
		a.Since = min(a.Since, a.Until)
	}
}

// successor ends an alert, and returns the red one that replaces it.
func (a *Alert) successor() *Alert {
	next := &Alert{Level: Red, Since: a.Since, Measures: slices.Clone(a.Measures)}
	if a.Level == Red {
		next.Versions = slices.Clone(a.Versions)
	}
	a.Ongoing = false
	a.outlasts = false
	a.replaced = true
	return next
}

// absorb ends another ongoing alert of the same cause, and takes over what it tells of.
// Release 0.1.0 raised one for each measure of each version.
func (a *Alert) absorb(other *Alert) {
	for _, m := range other.Measures {
		a.note(m)
	}
	if other.Level == a.Level {
		a.addVersions(other.Versions...)
	}
	a.Until = max(a.Until, other.Until)
	other.Ongoing = false
	other.outlasts = other.outlasts && a.AcknowledgedAt != nil
}

func (a *Alert) addVersions(versions ...int) {
	a.Versions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Versions, versions))))
}

// note keeps each measure at the worst level that it has reached.
func (a *Alert) note(m Measure) {
	i := slices.IndexFunc(a.Measures, func(known Measure) bool { return known.signal() == m.signal() })
	switch {
	case i < 0:
		a.Measures = append(a.Measures, m)
	case m.Level.Compare(a.Measures[i].Level) > 0, m.Kind == kindSudden:
		a.Measures[i] = m
	}
}

// extend takes an amber or red period into an alert.
func (a *Alert) extend(p *period) {
	for _, r := range p.alerting {
		a.note(Measure{Kind: r.kind, Variable: r.variable, Level: r.level, Since: p.name})
		if r.level == a.Level {
			a.addVersions(r.version)
		}
	}
	// Among measures of one kind the newest comes first, since it is the reason for the latest alert.
	slices.SortFunc(a.Measures, func(x, y Measure) int {
		return cmp.Or(
			y.Level.Compare(x.Level),
			cmp.Compare(slices.Index(kindsByHarm, x.Kind), slices.Index(kindsByHarm, y.Kind)),
			cmp.Compare(y.Since, x.Since),
			cmp.Compare(p.worst[y.signal()].index, p.worst[x.signal()].index),
			cmp.Compare(x.Variable, y.Variable))
	})
	var present []reading
	for _, m := range a.Measures {
		if r := p.worst[m.signal()]; r.level.alerting() {
			present = append(present, r)
		}
	}
	slices.SortStableFunc(present, func(x, y reading) int { return y.level.Compare(x.level) })

	a.Kind = a.Measures[0].Kind
	a.Variable = a.Measures[0].Variable
	a.Version = present[0].version
	a.Until = p.name
	a.Ongoing = true
	a.Message = summary(present)
	if present[0].level != a.Level {
		a.Message = "Eased from red to amber. " + a.Message
	}
}

// summary gives the figures of the first reading of each kind, and names the other variables of that kind.
func summary(readings []reading) string {
	var sentences []string
	readings = slices.Clone(readings)
	for len(readings) > 0 {
		first := readings[0]
		sentences = append(sentences, first.message())
		var others []string
		for _, r := range readings[1:] {
			if r.kind == first.kind {
				others = append(others, cmp.Or(r.variable, strings.ToLower(prediction)))
			}
		}
		if len(others) > mostNamed {
			others = append(others[:mostNamed], fmt.Sprint(len(others)-mostNamed, " more"))
		}
		if len(others) > 0 {
			sentences = append(sentences, "The same goes for "+words.List(others)+".")
		}
		readings = slices.DeleteFunc(readings, func(r reading) bool { return r.kind == first.kind })
	}
	return strings.Join(sentences, " ")
}
