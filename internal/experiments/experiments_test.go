package experiments

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/validation"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	pgtest.Main(m)
}

const (
	small  = "name: pd\ndataset: loans\noutcome: {column: default}\nfeatures: {include: [dti]}\ngrid: [{method: unpenalized}]\n"
	hourly = "schedule: {cron: '0 * * * *'}\n"
)

func modeller(name string) access.User {
	return access.User{Name: name, Roles: []string{access.Modeller}}
}

type fixture struct {
	*Service
	t *testing.T
}

func newFixture(t *testing.T, text string) fixture {
	t.Parallel()
	pool := pgtest.New(t)
	f := fixture{New(pool, datasets.New(pool, pgtest.Keys), registry.New(pool)), t}
	f.upload(1)
	f.must(f.save("author", text))
	return f
}

func (f fixture) upload(seed uint64) { f.uploadRows(seed, 2000) }

func (f fixture) uploadRows(seed uint64, rows int) {
	file := book.CSV(book.Generate(book.Options{Rows: rows, Months: 40, Seed: seed, End: 2024 * 12}))
	replace := datasets.Upload{Mode: datasets.Replace, Confirm: true}
	_, err := f.datasets.Upload(f.t.Context(), modeller("uploader"), "loans", replace, bytes.NewReader(file))
	f.must(err)
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) save(by, text string) error {
	_, _, err := f.Save(f.t.Context(), modeller(by), "pd", []byte(text))
	return err
}

func (f fixture) startRun() {
	_, err := f.Start(f.t.Context(), modeller("starter"), "pd")
	f.must(err)
}

func (f fixture) count(from string) int { return pgtest.Count(f.t, f.pool, from) }

func (f fixture) nextFiring() time.Time {
	e, err := f.Experiment(f.t.Context(), modeller("reader"), "pd")
	f.must(err)
	return *e.NextFiring
}

// await waits for a row in "SELECT FROM from".
func (f fixture) await(from string) {
	f.t.Helper()
	for start := time.Now(); f.count(from) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			f.t.Fatalf("there is still no row in %s", from)
		}
	}
}

func (f fixture) finished(id int64) Run {
	f.t.Helper()
	f.await(fmt.Sprint("runs WHERE finished_at IS NOT NULL AND id = ", id))
	run, err := f.Run(f.t.Context(), modeller("reader"), id)
	f.must(err)
	return run
}

// runner starts a runner that calls before, if given, as it prepares each run,
// which it does under the context that before returns.
func (f fixture) runner(before func(context.Context) context.Context) (stop func()) {
	worker := &Worker{Service: f.Service, build: "test", memory: 1 << 30, engine: validation.Prepare}
	if before != nil {
		worker.engine = func(ctx context.Context, s *spec.Spec, t *table.Table, o validation.Options) (*validation.Prepared, error) {
			return validation.Prepare(before(ctx), s, t, o)
		}
	}
	return f.work(worker)
}

func (f fixture) work(worker *Worker) (stop func()) {
	workers := river.NewWorkers()
	river.AddWorker(workers, worker)
	client, err := river.NewClient(riverpgxv5.New(f.pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{jobs.TaskQueue: {MaxWorkers: 1}},
		Logger: slog.Default(), FetchCooldown: time.Millisecond,
	})
	f.must(err)
	f.must(client.Start(f.t.Context()))
	stop = func() { f.must(client.StopAndCancel(context.Background())) }
	f.t.Cleanup(stop)
	return stop
}

func TestSpecsAreCheckedWhenSaved(t *testing.T) {
	f := newFixture(t, small)
	for text, words := range map[string]string{
		small + "schedule: {cron: CRON_TZ=UTC}":           "schedule.cron",
		small + "schedule: {cron: '0 0 30 2 *'}":          "never fires",
		small + "# \xff":                                  "UTF-8",
		strings.Replace(small, "[dti]", "[dtii]", 1):      `did you mean "dti"`,
		strings.Replace(small, "pd", "other", 1):          "make them the same",
		strings.Replace(small, "dataset: loans\n", "", 1): "required on a server",
	} {
		if err := f.save("author", text); !errors.Is(err, refusal.Invalid) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	f.must(f.save("author", small))
	if n := f.count("spec_revisions"); n != 1 {
		t.Errorf("there are %d revisions, though no other spec was accepted", n)
	}

	f.must(f.save("author", strings.Replace(small, "loans", "later", 1)))
	if _, err := f.Start(t.Context(), modeller("starter"), "pd"); !errors.Is(err, refusal.Conflict) {
		t.Errorf("a run without data: %v", err)
	}
}

func TestARunRegistersAPendingVersionWithEveryoneWhoHadAHand(t *testing.T) {
	f := newFixture(t, small)
	f.must(f.save("editor", small+"# edited"))
	f.startRun()
	f.must(f.save("latecomer", small))
	f.runner(nil)
	if run := f.finished(1); run.State != Succeeded || run.Progress != 1 || *run.ModelVersion != 1 || f.count("run_files") != 6 {
		t.Fatalf("got %+v", run)
	}
	if f.count(`model_versions m, dataset_versions d, spec_revisions s WHERE m.state = 'pending' AND s.revision = 2
		AND m.contributors = '{author,editor,starter,uploader}' AND lineage->>'data_sha256' = d.sha256 AND lineage->>'spec_sha256' = s.sha256`) != 1 {
		t.Error("the version lacks its lineage or its contributors")
	}
}

func TestMissedFiringsMakeOneRunHoweverManyRunnersRace(t *testing.T) {
	f := newFixture(t, small+hourly)
	due := f.nextFiring()
	f.must(f.Fire(t.Context(), due.Add(-time.Second)))
	if f.count("runs") != 0 {
		t.Fatal("it fired early")
	}
	var group errgroup.Group
	for range 8 {
		group.Go(func() error { return f.Fire(t.Context(), due.Add(90*time.Minute)) })
	}
	f.must(group.Wait())
	if f.count("runs") != 1 || f.count("river_job") != 1 || !f.nextFiring().Equal(due.Add(2*time.Hour)) {
		t.Errorf("%d runs, and the next firing is %v", f.count("runs"), f.nextFiring())
	}

	// Saving by a slower clock brings back the firing that has had its run.
	f.must(errors.Join(f.save("author", small), f.save("author", small+hourly)))
	pgtest.Exec(t, f.pool, "UPDATE experiments SET next_firing = (SELECT scheduled_for FROM runs)")
	f.must(f.Fire(t.Context(), due))
	if f.count("runs") != 1 {
		t.Error("one firing has two runs")
	}
}

func TestADailyScheduleFiresOnceOnTheDaysThatClocksChange(t *testing.T) {
	for day, cron := range map[string]string{"2025-03-09": "30 2 * * *", "2025-11-02": "30 1 * * *"} {
		t.Run(day, func(t *testing.T) {
			text := small + "schedule: {zone: America/New_York, cron: '" + cron + "'}"
			f := newFixture(t, text)
			start, _ := time.Parse(time.DateOnly, day)
			pgtest.Exec(t, f.pool, "UPDATE experiments SET next_firing = '"+scheduleOf(text).Next(start).Format(time.RFC3339)+"'")
			f.must(f.save("author", text+"\n# an edit keeps the firing that is due"))
			for now := start; now.Day() == start.Day(); now = now.Add(15 * time.Minute) {
				f.must(f.Fire(t.Context(), now))
			}
			if n := f.count("runs"); n != 1 {
				t.Errorf("%d runs", n)
			}
		})
	}
}

func TestAScheduledRunWaitsForTheCheckOfWhatIsServed(t *testing.T) {
	f := newFixture(t, small+hourly)
	worker := f.Worker(1 << 30)
	versionsAtCheck := make(chan int, 1)
	worker.Monitor = func(context.Context, string) error {
		versionsAtCheck <- f.count("model_versions")
		return nil
	}
	f.work(worker)
	f.must(f.Fire(t.Context(), f.nextFiring()))
	if run := f.finished(1); run.State != Succeeded || len(versionsAtCheck) != 1 || <-versionsAtCheck != 0 {
		t.Errorf("the check did not come before the version: %+v", run)
	}
}

func TestAScheduledRunRefreshesItsDatasetFirst(t *testing.T) {
	f := newFixture(t, strings.Replace(small, "loans", "queried", 1)+hourly)
	warehouse := pgtest.New(t)
	pgtest.Exec(t, warehouse, `CREATE TABLE loans AS SELECT i % 17 AS dti, (i % 5 = 0)::int AS "default" FROM generate_series(1, 500) i`)
	_, err := f.datasets.SaveConnection(t.Context(), access.User{Name: "admin", Roles: access.Roles}, "warehouse", warehouse.Config().ConnString())
	f.must(err)
	_, err = f.datasets.SaveSource(t.Context(), modeller("querier"), "queried", datasets.Source{Connection: "warehouse", Query: "TABLE loans"})
	f.must(err)
	f.runner(nil)

	for i, change := range []string{"", "INSERT INTO loans VALUES (3, 1)"} {
		pgtest.Exec(t, warehouse, change)
		f.must(f.Fire(t.Context(), f.nextFiring()))
		if run := f.finished(int64(i + 1)); run.State != Succeeded || *run.DatasetVersion != i+1 {
			t.Fatalf("got %+v", run)
		}
	}
	pgtest.Exec(t, warehouse, "DELETE FROM loans WHERE dti = 3")
	f.must(f.Fire(t.Context(), f.nextFiring()))
	if run := f.finished(3); run.State != Failed || !strings.Contains(*run.Error, "confirm=true") {
		t.Errorf("a refresh that shrinks the data must fail its run: %+v", run)
	}
}

func TestARunThatFailsOrPanicsEndsWithAReason(t *testing.T) {
	f := newFixture(t, small+"rows: {where: {purpose: [none]}}")
	stop := f.runner(nil)
	f.startRun()
	if run := f.finished(1); run.State != Failed || !strings.Contains(*run.Error, "widen the filter") {
		t.Errorf("got %+v", run)
	}
	stop()

	f.runner(func(ctx context.Context) context.Context {
		parallel.For(2, func(int) { panic("out of range \x00\xff") })
		return ctx
	})
	for id := int64(2); id <= 3; id++ { // the runner lives on
		f.startRun()
		if run := f.finished(id); run.State != Failed || !strings.Contains(*run.Error, "out of range") || strings.Contains(*run.Error, "goroutine") {
			t.Errorf("got %+v", run)
		}
	}
	if f.count("model_versions")+f.count("run_files") != 0 {
		t.Error("a failed run left results")
	}
}

func TestAnotherRunnerFinishesALostRun(t *testing.T) {
	f := newFixture(t, small)
	fitting, thaw := make(chan struct{}), make(chan struct{})
	stopFrozen := f.runner(func(ctx context.Context) context.Context {
		close(fitting)
		<-thaw
		return context.WithoutCancel(ctx)
	})
	f.startRun()
	<-fitting
	f.must(f.Sweep(t.Context()))
	if f.count("run_tasks WHERE losses > 0") != 0 {
		t.Fatal("a run with a live lease was swept")
	}
	for f.count("run_tasks WHERE losses = 1") == 0 { // a renewal may slip between the two steps
		pgtest.Exec(t, f.pool, "UPDATE run_tasks SET lease_until = now() - interval '1 second'")
		f.must(f.Sweep(t.Context()))
	}
	f.runner(nil)
	if run := f.finished(1); run.State != Succeeded {
		t.Fatalf("got %+v", run)
	}
	entries := f.count("audit_log")
	close(thaw)
	stopFrozen()
	if f.count("model_versions") != 1 || f.count("audit_log") != entries {
		t.Error("a late result changed something")
	}
}

func TestARunWhoseRunnersKeepDyingFails(t *testing.T) {
	f := newFixture(t, small)
	f.startRun()
	f.await("now() WHERE now > pg_postmaster_start_time() + interval '2 seconds'")
	for range maxLosses {
		f.must(f.Sweep(t.Context())) // a job that is only waiting is left alone
		// Its runner dies between taking the job and claiming the run.
		pgtest.Exec(t, f.pool, "UPDATE river_job SET state = 'running', attempted_at = now() - interval '1 minute' WHERE state = 'available'")
		f.must(f.Sweep(t.Context()))
	}
	if run := f.finished(1); run.State != Failed || !strings.Contains(*run.Error, "tried 5 times") || f.count("river_job") != maxLosses {
		t.Errorf("got %+v", run)
	}
}

func TestStoppingARunnerRequeuesItsRunAndCancellingEndsIt(t *testing.T) {
	f := newFixture(t, small)
	stopped := make(chan struct{}, 2)
	fitting := make(chan struct{})
	start := func() func() {
		stop := f.runner(func(ctx context.Context) context.Context {
			fitting <- struct{}{}
			<-ctx.Done()
			stopped <- struct{}{}
			return ctx
		})
		<-fitting
		return stop
	}
	f.startRun()
	start()()
	<-stopped
	if f.count("run_tasks WHERE state = 'queued' AND losses = 0") != 1 {
		t.Fatal("the run did not go back to the queue")
	}

	stop := start()
	_, err := f.Cancel(t.Context(), modeller("starter"), 1)
	f.must(err)
	<-stopped
	stop()
	if run := f.finished(1); run.State != Cancelled || f.count("model_versions") != 0 {
		t.Errorf("got %+v", run)
	}
}
