package experiments

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/validation"
)

// large is cut into tasks for its many rounds, yet is quick, since its trees stop early.
const large = `name: pd
dataset: loans
outcome: {column: default}
features: {exclude: [loan_id, issued]}
validation: {folds: 10}
grid: [{method: lasso}, {method: trees, rounds: 5000, depth: 2, early_stopping: 1, l2: [1, 2, 3, 4, 5], learning_rate: [0.3, 0.5, 0.7, 0.9]}]
`

// step carries out the job that River would hand out next, as a runner of some build.
func (f fixture) step(build string) jobs.Task {
	f.t.Helper()
	w := f.Worker(1 << 30)
	w.build = build
	return f.stepAs(w)
}

func (f fixture) stepAs(w *Worker) jobs.Task {
	f.t.Helper()
	var c claim
	f.must(f.pool.QueryRow(f.t.Context(), `UPDATE river_job SET state = 'completed', finalized_at = now() WHERE id = (
		SELECT id FROM river_job WHERE state = 'available' AND queue = 'tasks' ORDER BY priority, id LIMIT 1) RETURNING id, args`).Scan(&c.job, &c.Task))
	r, err := f.q.BeginRun(f.t.Context(), c.Run)
	f.must(err)
	end, err := w.carryOut(f.t.Context(), r, c.Number, nil)
	f.must(err)
	for range 2 { // a commit whose answer was lost is made again
		f.must(f.ifHeld(f.t.Context(), c, func(tx pgx.Tx, r db.Run, _ db.LockTaskRow) error { return end(f.t.Context(), tx, r) }))
	}
	return c.Task
}

func (f fixture) file(run int64, name string) ([]byte, error) {
	file, err := f.File(f.t.Context(), modeller("reader"), run, name)
	f.must(err)
	whole, err := file.Bytes()
	if int64(len(whole)) != file.Size {
		f.t.Errorf("%s has %d bytes, and is said to have %d", name, len(whole), file.Size)
	}
	return whole, err
}

// checkFiles compares a run's files with those of the engine alone.
func (f fixture) checkFiles(id int64, text string) {
	f.t.Helper()
	if run := f.finished(id); run.State != Succeeded {
		f.t.Fatalf("the run ended as %s: %s", run.State, *run.Error)
	}
	sp, err := parse(text)
	f.must(err)
	data, err := f.datasets.Load(f.t.Context(), sp, datasets.Latest)
	f.must(err)
	result, err := validation.Run(f.t.Context(), sp, data.Table, validation.Options{Notes: data.Notes})
	f.must(err)
	want, err := results.Files(result.Result)
	f.must(err)
	want[results.Predictions] = results.PredictionsCSV(result)
	for _, name := range []string{results.Fits, results.Coefficients, results.Summary, results.Model, results.Predictions} {
		got, err := f.file(id, name)
		if f.must(err); !bytes.Equal(got, want[name]) {
			f.t.Errorf("%s differs", name)
		}
	}
	if f.count("run_tasks") != 0 {
		f.t.Error("tasks outlived their run")
	}
}

func TestRunnersShareALargeRunAndKeepFinishedTasks(t *testing.T) {
	f := newFixture(t, large)
	f.startRun()
	f.step("test")
	f.step("test")
	tasks := f.count("run_tasks WHERE number > 0")
	if tasks < 4 || f.count("run_tasks WHERE fits IS NOT NULL") != 1 {
		t.Fatalf("there are %d tasks", tasks)
	}
	f.runner(nil)
	f.runner(nil)
	f.checkFiles(1, large)
	if n := f.count("river_job WHERE queue = 'tasks'"); n != tasks+2 {
		t.Errorf("%d tasks and their lead took %d jobs", tasks, n)
	}
}

func TestASmallRunGoesAheadOfALargeOnesTasks(t *testing.T) {
	f := newFixture(t, large)
	f.startRun()
	f.step("test")
	f.must(f.save("author", small))
	f.startRun()
	if next := f.step("test"); next.Run != 2 || f.finished(2).State != Succeeded {
		t.Errorf("the next job was %+v", next)
	}
	_, err := f.Cancel(t.Context(), modeller("starter"), 1)
	if f.must(err); f.count("run_tasks")+f.count("river_job WHERE state = 'available' AND queue = 'tasks'") != 0 {
		t.Error("cancelling left tasks behind")
	}
}

func TestARunThatMeetsAnotherBuildIsFittedByOneRunner(t *testing.T) {
	f := newFixture(t, large)
	f.startRun()
	for _, build := range []string{"old", "old", "new", "old"} {
		f.step(build)
	}
	f.checkFiles(1, large)
}

func TestARunThatCannotFitInMemoryFailsBeforeFitting(t *testing.T) {
	f := newFixture(t, strings.Replace(large, "{method: lasso}", "{method: ridge, lambda: {count: 1000}}", 1))
	// The table is about 0.35 MB, and 11,000 ridge fits of 30 terms have 330,000 coefficients.
	for i, c := range []struct {
		memory int64
		cause  string
	}{{1e5, "the data"}, {1e7, "coefficients.csv"}} {
		stop := f.work(f.Worker(c.memory))
		f.startRun()
		if run := f.finished(int64(i + 1)); run.State != Failed || !strings.Contains(*run.Error, c.cause) || !strings.Contains(*run.Error, "more memory") {
			t.Errorf("got %+v", run)
		}
		stop()
	}
}

func TestAResultWaitsForALostConnection(t *testing.T) {
	f := newFixture(t, small)
	worker := f.Worker(1 << 30)
	worker.engine = func(ctx context.Context, s *spec.Spec, data *table.Table, o validation.Options) (*validation.Prepared, error) {
		// The first attempt to store the result loses its connection.
		pgtest.Exec(t, f.pool, `CREATE SEQUENCE attempts;
			CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				IF nextval('attempts') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF; RETURN NULL; END $$;
			CREATE TRIGGER hang_up AFTER INSERT ON run_files EXECUTE FUNCTION hang_up()`)
		return validation.Prepare(ctx, s, data, o)
	}
	f.work(worker)
	f.startRun()
	if run := f.finished(1); run.State != Succeeded || f.count("river_job WHERE queue = 'tasks'") != 1 {
		t.Errorf("got %+v", run)
	}
}

func TestAFiringWithNothingNewMakesNoVersion(t *testing.T) {
	f := newFixture(t, small+hourly)
	fire := func(id int64) Run {
		f.must(f.Fire(t.Context(), f.nextFiring()))
		f.step("test")
		return f.finished(id)
	}
	fire(1)
	if run := fire(2); run.State != Succeeded || run.ModelVersion != nil || *run.SameAs != 1 || f.count("model_versions") != 1 {
		t.Errorf("got %+v", run)
	}
	f.checkFiles(2, small)
	f.must(f.save("author", small+hourly+"# edited"))
	if run := fire(3); run.SameAs != nil || *run.ModelVersion != 2 {
		t.Errorf("after a new spec: %+v", run)
	}
	f.upload(2)
	if run := fire(4); run.SameAs != nil || *run.ModelVersion != 3 {
		t.Errorf("after new data: %+v", run)
	}
}

func TestFiringsFittedSideBySideMakeOneVersion(t *testing.T) {
	f := newFixture(t, small+hourly)
	fitting, proceed := make(chan struct{}), make(chan struct{})
	for range 2 {
		f.runner(func(ctx context.Context) context.Context {
			fitting <- struct{}{}
			<-proceed
			return ctx
		})
		f.must(f.Fire(t.Context(), f.nextFiring()))
		<-fitting
	}
	close(proceed)
	if a, b := f.finished(1), f.finished(2); a.State != Succeeded || b.State != Succeeded || f.count("model_versions") != 1 {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestAPausedScheduleNeitherFiresNorCatchesUp(t *testing.T) {
	f := newFixture(t, small+"schedule: {cron: '0 2 L * *', zone: Asia/Tokyo}\n")
	paused, err := f.Pause(t.Context(), modeller("author"), "pd")
	f.must(err)
	f.must(f.save("author", small+"schedule: {cron: '0 3 L * *', zone: Asia/Tokyo}\n"))
	f.must(f.Fire(t.Context(), time.Now().AddDate(1, 0, 0)))
	if !paused.Paused || len(paused.NextFirings) != 0 || f.count("runs") != 0 {
		t.Fatalf("got %+v", paused)
	}
	resumed, err := f.Resume(t.Context(), modeller("author"), "pd")
	if f.must(err); len(resumed.NextFirings) != 5 || !resumed.NextFirings[0].After(time.Now()) {
		t.Fatalf("got %+v", resumed)
	}
	for _, firing := range resumed.NextFirings {
		// Tokyo is nine hours ahead all year.
		if wall := firing.UTC().Add(9 * time.Hour); wall.Hour() != 3 || wall.AddDate(0, 0, 1).Day() != 1 {
			t.Errorf("it fires at %v in Tokyo", wall)
		}
	}
	if _, err := f.Pause(t.Context(), modeller("author"), "other"); err == nil || f.count("experiments") != 1 {
		t.Errorf("pausing an experiment that does not exist: %v", err)
	}
}

func TestPruningKeepsWhatAVersionOrARunNeeds(t *testing.T) {
	f := newFixture(t, small)
	f.startRun()
	f.step("test") // registers a model on version 1
	f.upload(2)
	f.upload(3)
	f.startRun() // waits on version 3
	f.upload(4)
	chunks := f.count("chunks")
	f.must(f.Prune(t.Context(), time.Now().Add(-time.Hour)))
	if f.count("chunks") != chunks {
		t.Fatal("a version went too early")
	}
	f.must(f.Prune(t.Context(), time.Now().Add(time.Hour)))
	sp, _ := parse(small)
	for version := 1; version <= 4; version++ {
		if _, err := f.datasets.Load(t.Context(), sp, version); (err != nil) != (version == 2) {
			t.Errorf("loading version %d: %v", version, err)
		}
	}
	if f.count("chunks") >= chunks || f.count("dataset_versions") != 4 || f.count("audit_log WHERE action = 'dataset.pruned'") != 1 {
		t.Errorf("%d of %d chunks are left", f.count("chunks"), chunks)
	}
}
