package monitoring

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
)

// inbox holds the alerts of one cause, as the database would.
type inbox []*Alert

func (in inbox) last() *Alert {
	if len(in) == 0 {
		return nil
	}
	return in[len(in)-1]
}

func (in *inbox) check(readings []reading) { *in = append(*in, advance(in.last(), readings)...) }

func (in inbox) String() string {
	var alerts []string
	for _, a := range in {
		text := fmt.Sprint(a.Level, " ", a.Variable, " ", a.Since, "-", a.Until)
		if a.Ongoing {
			text += " ongoing"
		}
		alerts = append(alerts, text)
	}
	return strings.Join(alerts, "; ")
}

// written turns letters into the readings of inputs x and y up to a period. A dot is too few rows, and a space is no reading.
func written(x, y string, upTo int) (readings []reading) {
	levels := map[rune]Level{'g': Green, 'a': Amber, 'r': Red, '.': TooFew}
	indices := map[rune]float64{'g': 0.05, 'a': 0.2, 'r': 0.3}
	for variable, letters := range map[string]string{"x": x, "y": y} {
		for i, letter := range letters {
			if level, ok := levels[letter]; ok && i <= upTo {
				readings = append(readings, reading{
					signal: signal{kindCSI, variable}, version: i, period: fmt.Sprint(i), level: level, index: indices[letter],
					message: func() string { return variable },
				})
			}
		}
	}
	return readings
}

func TestOneCauseIsOneAlert(t *testing.T) {
	for name, c := range map[string]struct{ x, y, want string }{
		"two inputs move together":    {"grrr", "grra", "red x 1-3 ongoing"},
		"a second turns amber":        {"rrrr", "ggaa", "red x 0-3 ongoing"},
		"a second jumps to red":       {"rrrr", "ggrr", "red x 0-1; red y 0-3 ongoing"},
		"a second creeps to red":      {"rrrr", "garr", "red y 0-3 ongoing"},
		"a second is a new input":     {"rrrr", "  rr", "red y 0-3 ongoing"},
		"amber turns red, and eases":  {"a.rag", "", "amber x 0-0; red x 0-3"},
		"red comes back":              {"rgr", "", "red x 0-0; red x 2-2 ongoing"},
		"amber hovers":                {"aggaggga", "", "amber x 0-3; amber x 7-7 ongoing"},
		"too few rows clear nothing":  {"r..", "ggg", "red x 0-0 ongoing"},
		"the input is no longer used": {"r", "gg", "red x 0-0"},
	} {
		var in inbox
		for upTo := range max(len(c.x), len(c.y)) {
			in.check(written(c.x, c.y, upTo))
			in.check(written(c.x, c.y, upTo)) // a check that is repeated changes nothing
		}
		if in.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, in, c.want)
		}
	}
}

func TestAFirstCheckRaisesOnlyWhatIsNews(t *testing.T) {
	var in inbox
	in.check(written("agggrgarr", "ggggggggr", 9))
	if want := "red x 4-4; red y 6-8 ongoing"; in.String() != want {
		t.Errorf("got %q, want %q", in, want)
	}
}

func TestAMistypedMonthHoldsUpNoLaterAlert(t *testing.T) {
	var in inbox
	in.check(written("g        r", "", 9))
	mended := written("gg", "", 9)
	withdrawFuture(in.last(), mended, "5")
	in.check(mended)
	in.check(written("ggr", "", 9))
	if len(in) != 2 || in[0].Ongoing || !in[1].Ongoing {
		t.Error(in)
	}
}

func TestWhichVersionServedAMonth(t *testing.T) {
	day := func(month table.Month, day int) time.Time { return beginning(start+month).AddDate(0, 0, day-1) }
	h := history{
		spells: []db.SpellsRow{
			{Alias: "champion", Version: 1, Began: day(0, 20), Ended: day(1, 5)},
			{Alias: "champion", Version: 2, Began: day(1, 5), Ended: day(2, 25)}, // revoked, and not replaced for a month
			{Alias: "pilot", Version: 9, Began: day(1, 1), Ended: day(5, 1), InUse: true},
			{Alias: "champion", Version: 3, Began: day(4, 2), Ended: day(5, 1), InUse: true},
		},
		arrivals: map[table.Month]time.Time{start - 2: day(0, 3), start - 1: day(1, 3), start: day(4, 9), start + 3: day(4, 1)},
	}
	for month, want := range map[table.Month][]int{-2: nil, -1: {1}, 0: {1}, 1: {2, 1}, 2: {2}, 3: nil, 4: {3}} {
		got, basis := h.servedBy("champion", start+month)
		if !slices.Equal(got, want) || (basis == ByCalendar) != (month >= 0 && want != nil) {
			t.Errorf("month %d: got %v by %s, want %v", month, got, basis, want)
		}
	}
}
