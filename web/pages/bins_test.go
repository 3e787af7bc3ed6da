package pages_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/platform/access"
)

const cardSpec = `name: pd   # a scorecard
dataset: loans
outcome: {column: default, known_after_months: 12}
columns: {time: issued, id: loan_id}

features:
  encoding: steps
  include: ["<script>", late_30, purpose]
  rules:
    "<*": {sign: positive, reason: "Debt is high"}   # as the policy says

validation: {folds: 2}
`

func (s *site) saveSpec(text string) *site {
	_, _, err := s.Experiments.Save(s.t.Context(), user(access.Modeller), "pd", []byte(text))
	check(s.t, err)
	return s
}

func (s *site) latestSpec() string {
	e, err := s.Experiments.Experiment(s.t.Context(), user(access.Modeller), "pd")
	check(s.t, err)
	return e.Spec
}

func TestBinsAreSplitAndJoinedInABrowser(t *testing.T) {
	b := newSite(t).withExperiment().saveSpec(cardSpec).withRun().browser()
	b.signIn(access.Modeller)
	b.open("/runs/1")
	b.press(hostile)
	b.sees("Bins of "+hostile, "In this run")
	b.set("cuts", "10,000")
	b.press("See the effect")
	b.sees(`"10,000" is not a number`)
	b.set("cuts", "12.5, 22.5")
	b.set("missing_with", "15")
	b.press("See the effect")
	b.sees("The model's fit", "development rows", "[12.5, 22.5)", "Before")
	if b.latestSpec() != cardSpec {
		t.Fatal("seeing the effect changed the spec")
	}
	b.press("Save in the spec")
	b.sees("Saved revision 3")
	want := strings.Replace(cardSpec, "says\n", "says\n"+`    <script>: {sign: positive, reason: "Debt is high", cuts: [12.5, 22.5], missing_with: "15"}`+"\n", 1)
	if got := b.latestSpec(); got != want {
		t.Fatalf("the spec is\n%s", got)
	}

	b.press("purpose")
	level, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.querySelector(".levels label").innerText.trim()`))
	check(t, err)
	b.do(chromedp.SetValue(chromedp.CSS(".levels input"), "9"))
	b.press("Save in the spec")
	b.sees("Saved revision 4")
	b.do(chromedp.EmulateViewport(390, 844))
	if width, err := chromedp.Run(b.ctx, chromedp.Evaluate[int]("document.documentElement.scrollWidth")); err != nil || width > 390 {
		t.Errorf("the editor is %d pixels wide on a phone: %v", width, err)
	}
	b.press("Run the saved spec")
	b.sees("Leaderboard")

	r, err := b.Experiments.Result(t.Context(), user(access.Modeller), 2)
	check(t, err)
	purpose := r.Model.InCard(record.Others, "purpose")
	if cuts, alone := r.Model.InCard(record.Others, hostile).Cuts, purpose.Bins[purpose.Level(level).Bin].Levels; !slices.Equal(cuts, []float64{12.5, 22.5}) || len(alone) != 1 {
		t.Errorf("the next run has the cuts %v, and %s is among %v", cuts, level, alone)
	}
}

func TestTheBinEditorRefusesWhatCannotBeSaved(t *testing.T) {
	woe := strings.Replace(cardSpec, "steps", "woe", 1)
	c := newSite(t).withExperiment().saveSpec(woe).withRun().as(access.Modeller)
	query := "?variable=" + url.QueryEscape(hostile)
	c.post("/runs/1/bins/preview"+query, "cuts", "12.5", "special", "0, 1").is(http.StatusOK).says("[12.5, inf)", "1 with 0")
	for words, fields := range map[string][]string{
		"must rise":           {"cuts", "2 1"},
		"at least one cut":    {"cuts", ""},
		"beside a sign":       {"cuts", "1", "shape", "peak"},
		"needs a number from": {"cuts", "1", "missing_with", "x"},
	} {
		for _, action := range []string{"/runs/1/bins", "/runs/1/bins/preview"} {
			c.post(action+query, fields...).is(http.StatusOK).says(words)
		}
	}
	c.get("/models/pd/versions/1").says("(missing) 0.0% –") // a bin with no rows has points all the same
	c.get("/runs/1/bins?variable=x").is(http.StatusNotFound)

	if got := c.latestSpec(); got != woe {
		t.Errorf("a refused form left the spec as\n%s", got)
	}
	if strings.Contains(c.as(access.Validator).get("/runs/1").body, "/bins") {
		t.Error("a validator is offered the editor")
	}
}
