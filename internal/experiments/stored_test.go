package experiments

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/build"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/validation"
)

const scorecard = `name: pd
dataset: loans
outcome: {column: default, known_after_months: 6}
columns: {time: issued, id: loan_id, audit: [age_band]}
derive: {burden: amount / income, owner: 'housing == "own"'}
rows: {filter: amount > 1000}
features: {encoding: steps, rules: {late_30: {special: [0]}, burden: {force: true}, purpose: {force: true}}}
validation: {folds: 4}
grid: [{method: elastic_net, alpha: 0.05}]
`

// openingWorker leaves every column in the database, and calls prepared once it has prepared a run.
func (f fixture) openingWorker(prepared func()) *Worker {
	w := f.Worker(1 << 30)
	w.openOver = 0
	w.engine = func(ctx context.Context, s *spec.Spec, data *table.Table, o validation.Options) (*validation.Prepared, error) {
		if !data.IsStored() {
			f.t.Error("the table was loaded")
		}
		defer prepared()
		return validation.Prepare(ctx, s, data, o)
	}
	return w
}

func TestAScorecardOnStoredColumnsHasTheSameFiles(t *testing.T) {
	f := newFixture(t, scorecard)
	f.upload(2) // by month, now that an experiment names the time column
	if f.count("dataset_parts WHERE until IS NULL") < 40 {
		t.Fatal("the dataset is not stored by month")
	}
	f.work(f.openingWorker(func() {}))
	f.startRun()
	f.checkFiles(1, scorecard)
}

func TestARunHoldsNoStoredPredictor(t *testing.T) {
	f := newFixture(t, scorecard)
	sp, err := parse(scorecard)
	f.must(err)
	data, err := f.datasets.Open(t.Context(), sp, datasets.Latest)
	f.must(err)
	result, err := validation.Run(t.Context(), sp, data.Table, runOptions(data))
	f.must(err)
	for _, c := range result.Table.Columns {
		if held := (&table.Table{Columns: []*table.Column{c}}).Bytes(); held > 0 {
			t.Errorf("%s holds %d bytes", c.Name, held)
		}
	}

	// Monitoring reads them in the same way.
	result.Reference.Tested -= 6
	var followed []string
	for _, read := range []func(context.Context, *spec.Spec, int, ...string) (*datasets.Data, error){f.datasets.Open, f.datasets.Load} {
		data, err := read(t.Context(), sp, datasets.Latest)
		f.must(err)
		cohorts, err := validation.Follow(sp, result.Model, result.Reference, data.Table, data.Observed, 0)
		f.must(err)
		followed = append(followed, fmt.Sprint(len(cohorts), cohorts[0].Histograms, *cohorts[0].Pool))
	}
	if followed[0] != followed[1] {
		t.Errorf("opened: %s\nloaded: %s", followed[0], followed[1])
	}
}

func TestAColumnThatCannotBeReadFailsTheRun(t *testing.T) {
	f := newFixture(t, scorecard)
	f.work(f.openingWorker(func() { pgtest.Exec(t, f.pool, "TRUNCATE chunks") }))
	f.startRun()
	if run := f.finished(1); run.State != Failed || !strings.Contains(*run.Error, "restore the database") {
		t.Errorf("got %+v", run)
	}
}

// countingBoard counts the items that its runner computes.
type countingBoard struct {
	parallel.Board
	posted *atomic.Int64
}

func (b countingBoard) Post(stage string, item int, result []byte) {
	b.posted.Add(1)
	b.Board.Post(stage, item, result)
}

func TestRunnersShareThePreparationOfAStoredScorecard(t *testing.T) {
	f := newFixture(t, scorecard)
	f.upload(2)
	f.startRun()
	r, err := f.q.BeginRun(t.Context(), 1)
	f.must(err)
	_, sp, err := f.revision(t.Context(), r)
	f.must(err)
	// computes returns how many items a new runner computes to prepare the run.
	computes := func(build string, patience time.Duration) int {
		w := f.openingWorker(func() {})
		w.build = build
		var posted atomic.Int64
		team := &parallel.Team{Board: countingBoard{w.team(t.Context(), 1, preparing).Board, &posted}, Patience: patience}
		if _, err := w.prepareWith(t.Context(), r, sp, nil, team); err != nil {
			t.Error(err)
		}
		return int(posted.Load())
	}
	ours := build.Name()
	var first, second int
	var runners sync.WaitGroup
	runners.Go(func() { first = computes(ours, time.Minute) })
	runners.Go(func() { second = computes(ours, time.Minute) })
	runners.Wait()
	items := f.count("run_items")
	if items == 0 || first+second != items {
		t.Errorf("two runners computed %d and %d of %d items", first, second, items)
	}
	if late := computes(ours, time.Minute); late != 0 {
		t.Errorf("a late runner computed %d items again", late)
	}
	if other := computes("another", time.Minute); other != items {
		t.Errorf("a runner of another build computed %d of %d items", other, items)
	}

	pgtest.Exec(t, f.pool, "DELETE FROM run_items WHERE build = 'another'")
	pgtest.Exec(t, f.pool, "UPDATE run_items SET result = NULL WHERE item = 1") // as if their runner had died
	if lost, redone := f.count("run_items WHERE result IS NULL"), computes(ours, 0); redone != lost {
		t.Errorf("%d items were lost, and %d computed again", lost, redone)
	}

	f.work(f.openingWorker(func() {})) // which computes none
	f.checkFiles(1, scorecard)
	if f.count("run_items") != 0 {
		t.Error("items outlived their run")
	}
}

func TestTheLeadConcludesFromTheItemsOfAnotherRunner(t *testing.T) {
	// So many candidates are cut into tasks, and so many rows give a card with variables.
	text := strings.Replace(scorecard, "alpha: 0.05}", "alpha: 0.05}, {method: lasso, solver: adam, epochs: 1, lambda: {count: 300}}", 1)
	f := newFixture(t, text)
	f.uploadRows(2, 15_000)
	f.startRun()
	helper := f.openingWorker(func() {})
	f.stepAs(helper)
	if f.count("run_tasks WHERE number > 0") < 2 {
		t.Fatal("the run was not cut")
	}
	for f.count("run_tasks WHERE number > 0 AND state <> 'done'") > 0 {
		f.stepAs(helper)
	}
	f.must(helper.Preloader().Work(t.Context(), &river.Job[jobs.Preload]{Args: jobs.Preload{Run: 1, Conclude: true}}))
	for _, stage := range []string{"fit", "predict", "drift", "predictions"} { // the first is the backtest's
		if f.count("run_items WHERE result IS NOT NULL AND stage = 'concluding "+stage+" 1'") == 0 {
			t.Errorf("the helper shared nothing of %q", stage)
		}
	}
	f.stepAs(f.openingWorker(func() {}))
	if n := f.count("river_job WHERE args ->> 'conclude' = 'true'"); n != invited {
		t.Errorf("the lead invited %d runners", n)
	}
	f.checkFiles(1, text)
}
