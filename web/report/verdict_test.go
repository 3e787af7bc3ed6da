package report

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

const small = "name: n\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued, id: loan_id, region: region}\nvalidation: {folds: 3}\n"

func served(r *record.Result) Run {
	return Run{
		Result: r,
		Gates: []gates.Gate{
			{Title: "Leaks", Status: gates.Passed}, {Title: "Signs", Status: gates.NotApplicable},
			{Title: "Against the champion", Status: gates.Failed, Detail: "It must not be significantly worse."},
		},
		Champion: &gates.Comparison{Version: 3, Added: []string{"dti"}, Removed: []string{"balance"}, SignFlips: []string{"income"}, Test: &gates.Test{
			Period: "2024-10 to 2024-12", Rows: 600, Metric: "auc", Challenger: 0.7, Champion: 0.75, Gain: gates.Figure{Value: -0.05, Low: -0.08, High: -0.02}, P: 0.001, Result: gates.Worse,
			Swaps: []gates.Swap{{Accepted: 0.8, Swapped: 0.05, InBadRate: new(0.2), ChallengerBadRate: 0.06, ChampionBadRate: 0.05}},
		}},
		Version: &Version{Number: 4, Parent: 3, Standing: Standing{State: "approved"}, Lineage: []Fact{{"Data", "loans, version 2", "SHA-256 abc"}}, Reviews: []Review{
			{time.Date(2026, 1, 2, 9, 30, 0, 0, time.FixedZone("", 3600)), "validator-1", "approve", "Sound.", "Small loans only.", "The champion uses a withdrawn field.", false},
		}},
	}
}

func TestAServersReportHasGatesChampionLineageAndReviews(t *testing.T) {
	page := markup(t, document(served(run(t, small+"grid: {method: lasso, lambda: 0.001}", loans()))))
	holds(t, page, ">approved</span>|It fails 1 of 2 gates: Against the champion.|version 3, it adds dti; drops balance; reverses the sign of income.|"+
		"significantly worse|-0.080 to -0.020|Who changes places|update of version 3|SHA-256 abc|validator-1 on 2026-01-02 08:30 UTC|Small loans only|a withdrawn field")
	_, listed, _ := strings.Cut(page, `<ul class="gates">`)
	if strings.Index(listed, `"badge bad"`) > strings.Index(listed, `"badge good"`) {
		t.Error("a passed gate comes before a failed one")
	}
}

func TestAValidatorSeesHowTheSpecChanged(t *testing.T) {
	const grid = "grid: {method: lasso, lambda: 0.001}\n"
	shown := served(run(t, small+grid, loans()))
	earlier, err := spec.Parse([]byte(small + grid + "select: {rule: best} # only the rule differs"))
	if err != nil {
		t.Fatal(err)
	}
	shown.Version.Number, shown.Version.ChampionSpec, shown.Version.PreviousSpec = 5, earlier, shown.Spec
	holds(t, markup(t, document(shown)), "Its spec differs from that of version 3, the champion, in select.rule.|"+
		`select.rule</td><td class="label">best</td><td class="label">one_se|From version 4, the one before</h3><p>No setting differs.`)
	if shown.Version.Number = 4; len(earlierSpecs(shown)) != 1 {
		t.Error("a champion that is also the version before is shown twice")
	}
}

func TestOnlyAGroupThatStraysBeyondChanceIsAWorry(t *testing.T) {
	// The whole has 1.2 times the bads predicted, so a group predicted at 10% should show 12%.
	// Among five groups, Bonferroni's rule widens a 95% interval by 2.576 / 1.960 = 1.314.
	group := func(name string, bads int, observed, reach float64) record.Slice {
		return record.Slice{Name: name, Rows: 1000, Bads: bads, Predicted: 0.1, Observed: observed, Interval: record.Interval{Low: observed - reach, High: observed + reach}}
	}
	r := &record.Result{Spec: &spec.Spec{Outcome: spec.Outcome{Type: "binary"}}, Holdout: &record.Evidence{
		Slice: record.Slice{Predicted: 0.1, Observed: 0.12},
		Regions: []record.Slice{
			group("as the whole", 120, 0.12, 0.001), group("just inside", 146, 0.146, 0.02), group("just outside", 147, 0.147, 0.02),
			group("far below", 50, 0.05, 0.02), group("thin", 9, 0.009, 0.005),
		},
	}}
	r.Model = &model.Model{}
	found := evidence.Findings(r)
	if len(found) != 1 || !regexp.MustCompile(`for  just outside \([^)]*\) and  far below \([^)]*\)\.$`).MatchString(found[0].Message) {
		t.Errorf("the findings are %q", found)
	}
	if quality, _ := groupings(r)[0].pictures(r); len(quality.Rows) != 4 {
		t.Errorf("%d groups are drawn, want all but the thin one", len(quality.Rows))
	}
}

func TestASlopeMustStrayFurtherOnFewerBads(t *testing.T) {
	// The band is 0.8 to 1.25 from 300 bads, and twice as wide at a quarter of them.
	for _, c := range []struct {
		bads  int
		slope float64
		found bool
	}{{3000, 1.2, false}, {300, 1.3, true}, {75, 1.45, false}, {75, 1.55, true}, {75, 0.65, false}, {75, 0.55, true}} {
		h := &record.Evidence{Slice: record.Slice{Rows: 10_000, Bads: c.bads}}
		h.Slope = c.slope
		got := evidence.Findings(&record.Result{Spec: &spec.Spec{}, Model: &model.Model{}, Holdout: h}) != nil
		if got != c.found {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestFindingsNameWhatALeadingVariableDidWrong(t *testing.T) {
	r := run(t, small+"features: {include: [dti, late_30]}\ngrid: {method: ridge, lambda: 0.001}", loans())
	codes := func() (found []string) {
		for _, n := range evidence.Findings(r) {
			found = append(found, n.Code)
		}
		return found
	}
	if got := codes(); got != nil {
		t.Fatalf("a sound model has findings: %v", got)
	}
	r.Stability.Variables[0].SignFlips, r.Stability.Variables[0].Frequency = 1, 1.0/3
	r.Drift.Variables[0].Holdout.Level, r.Model.Explanation[0].VIF = "red", 11
	r.Holdout.Grades = []record.Grade{{Band: record.Band{Rows: 500}, P: 0.001}}
	r.Holdout.AUCInterval.High = math.Nextafter(r.Tested.AUCInterval.Low, 0)
	r.Backtest.Predicted = r.Backtest.Low / 1.26
	if got, want := codes(), []string{"ranking", "grades", "calibration", "sign_flips", "rarely_chosen", "shifted", "collinear"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhatChangedClaimsNothingOfAnotherChampionOrOfUnknownRows(t *testing.T) {
	shown := served(run(t, small+"grid: {method: lasso, lambda: 0.001}", loans()))
	shown.Version.Parent, shown.Version.Kept = 0, 2
	holds(t, strings.Join(whatChanged(shown).behind, " "), "card of version 2, which was then the champion|It was trained on")

	external := Alone(run(t, "name: n\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued}\nexternal: {column: dti}", loans()))
	if text := learnedFrom(external); text != "" {
		t.Errorf("of a model built elsewhere: %s", text)
	}
}
