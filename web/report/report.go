// Package report shows a run to a validator: as one HTML file that opens
// offline, and as sections that a page can hold.
package report

import (
	"bytes"
	"context"
	_ "embed"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/web/chart"
)

var (
	//go:embed report.css
	ownCSS string
	//go:embed document.css
	documentCSS string
)

// CSS styles every component, inside an element of class "report". They have no
// inline style and no script, so a page can forbid both.
var CSS = ownCSS + chart.CSS

// Run is a result with what is known of it beyond the fitting.
type Run struct {
	*record.Result
	Gates    []gates.Gate
	Champion *gates.Comparison // nil if there was none
	Version  *Version          // nil away from a server
}

// Version is the record that a server has of a run's model.
type Version struct {
	Number int
	Parent int // the version that an online update or a recalibration began from, or 0
	Kept   int // the version whose card it started from, or 0
	// PastChampion is set if the champion that it is compared with may have been replaced since.
	PastChampion bool
	Standing
	Lineage []Fact
	Reviews []Review
	// The specs of version Number-1, and of the champion that it was compared with. Either may be nil.
	PreviousSpec, ChampionSpec *spec.Spec
}

// Fact is a named value, with a note on how to read it.
type Fact struct{ Name, Value, Note string }

// Review is one validator's decision. Override is their reason for approving over a failed gate.
type Review struct {
	At                                          time.Time
	By, Decision, Comment, Conditions, Override string
	Void                                        bool // it had no effect, and no longer counts
}

// Alone is a run that no server has seen, judged by the default policy.
func Alone(r *record.Result) Run {
	return Run{Result: r, Gates: gates.Check(gates.Default(), gates.Gather(r))}
}

// HTML returns the whole report. The same run gives the same bytes.
func HTML(run Run) ([]byte, error) {
	page := bytes.NewBuffer(make([]byte, 0, 256<<10))
	err := document(run).Render(context.Background(), page)
	return page.Bytes(), err
}

type section struct {
	id, title string // the id, as words, is the text of the link to it
	body      templ.Component
	shown     bool
}

// sections lists the parts that this run has something to say in.
func sections(run Run) []section {
	r := run.Result
	single := r.Segments == nil // otherwise each part has its own fit to show
	all := []section{
		{"verdict", "Verdict", verdictSection(run), true},
		{"champion", "Against the champion", championSection(r, run.Champion), run.Champion != nil},
		{"kept_card", "From the champion's card to this one", keptSection(r), r.Kept != nil},
		{"incumbent", "Against today's score", incumbentSection(r), r.Incumbent != nil},
		{"segments", "Segments", segmentsSection(r), !single},
		{"spec", "Spec changes", specSection(run), len(earlierSpecs(run)) > 0},
		{"data", "Data", dataSection(r), true},
		{"performance", "Performance", performanceSection(r), len(tests(r)) > 0},
		{"grades", "Grades", gradesSection(r), len(r.Grades) > 0},
		{"groups", "Regions and groups", groupsSection(r), len(groupings(r)) > 0},
		{"fairness", "Fairness", fairnessSection(r), r.Fairness != nil},
		{"selection", "Selection", selectionSection(r), single && len(r.Folds) > 0},
		{"solvers", "Solvers", solversSection(r), single && len(traced(r))+len(withErrors(r)) > 0},
		{"trees", "Boosted trees", treesSection(r), r.Benchmark != nil},
		{"stability", "Stability", stabilitySection(r), single && len(r.Stability.Variables) > 0 && (len(r.Folds) > 0 || len(r.Drift.Months) > 0)},
		{"variables", "Variables", variablesSection(r), single && len(r.Model.Predictors) > 0},
	}
	all = append(all, partSections(r)...)
	all = append(all, []section{
		{"left_out", "Left out", droppedSection(r), len(r.Model.Dropped) > 0},
		{"limits", "Limits", limitsSection(r), true},
		{"lineage", "Lineage and reviews", recordSection(r, run.Version), run.Version != nil},
	}...)
	return slices.DeleteFunc(all, func(s section) bool { return !s.shown })
}

func metricsOf(r *record.Result) []metrics.Metric {
	return metrics.ForOutcome(r.Spec.Outcome.Binary())
}
