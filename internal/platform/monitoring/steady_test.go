package monitoring

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/validation"
)

var (
	books     = flag.Uint64("books", 2, "how many generated books of each kind to replay")
	firstBook = flag.Uint64("first-book", 0, "the seed of the first")
)

// year is a generated book with eight numbers and two categories, about 7% bad, and a year of monitoring after 30 months.
type year struct {
	perMonth int
	encoding string
	retrain  bool    // and promote, before each month
	extra    float64 // log odds of the loans whose outcomes come in that year
}

const (
	yearBegins = start + 30
	yearWait   = 3 // the months that an outcome takes
)

func (y year) loans(seed uint64) *table.Table {
	random := rand.New(rand.NewPCG(seed, 2))
	n := int(yearBegins+12-start) * y.perMonth
	risk := make([]float64, n)
	t := &table.Table{}
	for j := range 8 {
		x := make([]float64, n)
		for i := range x {
			x[i] = random.NormFloat64()
			risk[i] += x[i] * (0.6 - 0.06*float64(j))
		}
		t.Columns = append(t.Columns, table.NewNumbers(fmt.Sprint("x", j), x))
	}
	for j := range 2 {
		levels := make([]string, n)
		for i := range levels {
			level := min(random.IntN(8), random.IntN(8))
			levels[i] = string(rune('a' + level))
			risk[i] += 0.1 * float64(level)
		}
		t.Columns = append(t.Columns, table.NewStrings(fmt.Sprint("c", j), levels))
	}
	months, bad := make([]string, n), make([]float64, n)
	for i := range n {
		month := start + table.Month(i/y.perMonth)
		months[i] = month.String()
		if month >= yearBegins-yearWait {
			risk[i] += y.extra
		}
		if random.Float64() < metrics.Logistic(risk[i]-3.6) {
			bad[i] = 1
		}
	}
	t.Columns = append(t.Columns, table.NewStrings("month", months), table.NewNumbers("bad", bad))
	return t
}

// replay does what a check does each month, without the database, and returns the alerts.
func (y year) replay(t *testing.T, seed uint64) (alerts []*Alert) {
	s, err := spec.Parse(fmt.Appendf(nil, `{name: pd, outcome: {column: bad, known_after_months: %d}, columns: {time: month},
		features: {encoding: %s}, validation: {folds: 0}, grid: {method: unpenalized}}`, yearWait, y.encoding))
	if err != nil {
		t.Fatal(err)
	}
	all := y.loans(seed)
	upTo := func(m table.Month) *table.Table { return all.Take(table.Sequence(int(m+1-start) * y.perMonth)) }
	h := &history{arrivals: map[table.Month]time.Time{}}
	var baselines []*baseline
	var drift, outcomes inbox
	for now := yearBegins; now < yearBegins+12; now++ {
		if y.retrain || now == yearBegins {
			r, err := validation.Run(t.Context(), s, upTo(now-1), validation.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if len(h.spells) > 0 {
				h.spells[len(h.spells)-1].InUse = false
			}
			baselines = append(baselines, &baseline{Reference: r.Reference, spec: s, model: r.Model, limits: gates.DefaultThresholds()})
			h.spells = append(h.spells, db.SpellsRow{Version: len(baselines), Began: beginning(now), InUse: true})
			h.monitors = append(h.monitors, &monitor{ServedMonitorsRow: db.ServedMonitorsRow{Version: len(baselines)}})
		}
		h.spells[len(h.spells)-1].Ended = beginning(now + 1)
		h.arrivals[now] = beginning(now + 1)
		data := upTo(now)
		for i, m := range h.monitors {
			if h.inUse(m.Version) || m.awaitsOutcomes(h.served()) {
				m.months, err = baselines[i].months(data, nil, 0)
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		drift.check(h.readings(driftKinds, drift.last()))
		outcomes.check(h.readings(outcomeKinds, outcomes.last()))
	}
	return append(drift, outcomes...)
}

// docs/guides/monitoring.md has the figures of more books: go test -v -run Steady -books 20.
func TestASteadyYearRaisesAboutOneAlertAtMost(t *testing.T) {
	kinds := []year{
		{perMonth: 150, encoding: "linear"}, {perMonth: 150, encoding: "woe", retrain: true},
		{perMonth: 1000, encoding: "woe"}, {perMonth: 1000, encoding: "linear", retrain: true},
		{perMonth: 5000, encoding: "woe"},
	}
	overall := 0.0
	for _, y := range kinds {
		byKind, most, total := map[string]int{}, 0, 0
		for seed := range *books {
			alerts := y.replay(t, *firstBook+seed)
			for _, a := range alerts {
				byKind[a.Kind+" "+string(a.Level)]++
			}
			most = max(most, len(alerts))
			total += len(alerts)
		}
		mean := float64(total) / float64(*books)
		t.Logf("%+v: %.2f alerts a year, and at most %d; %v", y, mean, most, byKind)
		overall += mean / float64(len(kinds))
	}
	if overall > 1.2 {
		t.Errorf("%.2f alerts a year are too many", overall)
	}
}

// The quiet of a steady book must not come from deafness.
func TestASteadyBookWhoseOddsDoubleGoesRed(t *testing.T) {
	for seed := range *books {
		alerts := inbox(year{perMonth: 1000, encoding: "woe", extra: 0.7}.replay(t, *firstBook+seed))
		if a := alerts.last(); a == nil || a.Level != Red || !a.Ongoing || a.Kind == kindPSI || a.Kind == kindCSI {
			t.Errorf("book %d: %v", seed, alerts)
		}
	}
}
