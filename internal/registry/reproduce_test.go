package registry_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// reproduce asks twice for version 1, and has a worker answer with rerun.
func (f fixture) reproduce(ctx context.Context, rerun func() (registry.Rerun, error)) error {
	f.t.Helper()
	asked, err := f.Reproduce(ctx, validator, "pd", 1)
	f.must(err)
	if again, err := f.Reproduce(ctx, modeller, "pd", 1); err != nil || again.ID != asked.ID {
		f.t.Errorf("asking again gave %+v, %v", again, err)
	}
	worker := f.Reproducer(func(context.Context, int64) (registry.Rerun, error) { return rerun() })
	return worker.Work(ctx, &river.Job[jobs.Reproduce]{Args: jobs.Reproduce{ID: asked.ID}})
}

func (f fixture) reproduced(state, words string) {
	f.t.Helper()
	all, err := f.Reproductions(f.t.Context(), validator, "pd", 1, page.Request{})
	f.must(err)
	if r := all.Items[0]; r.State != state || !strings.Contains(r.Detail, words) {
		f.t.Errorf("got %s, %q; want %s, with %q", r.State, r.Detail, state, words)
	}
}

func TestAReproductionSaysWhetherItMatches(t *testing.T) {
	f := newFixture(t, plain)
	for _, c := range []struct {
		include      string
		shift        float64
		err          error
		state, words string
	}{
		{plain, 0, nil, registry.Matched, "byte for byte"},
		{plain, 1e-10, nil, registry.Matched, "largest difference"},
		{plain, 1e-4, nil, registry.Differed, "largest difference"},
		{richer, 0, nil, registry.Differed, "inquiries"},
		{plain, 0, refusal.TooLarge.Errorf("too little memory"), registry.Failed, "too little memory"},
		{plain, 0, errors.New("a secret"), registry.Failed, "its log says why"},
	} {
		run := f.fit(c.include)
		m := *run.result.Model
		m.Intercept += c.shift
		f.must(f.reproduce(t.Context(), func() (registry.Rerun, error) { return registry.Rerun{Model: &m, Table: run.loans}, c.err }))
		f.reproduced(c.state, c.words)
	}
}

func TestAReproductionWhoseRunnerStopsIsEnded(t *testing.T) {
	f := newFixture(t, plain)
	ctx, stop := context.WithCancel(t.Context())
	err := f.reproduce(ctx, func() (registry.Rerun, error) {
		f.sweep(0)
		f.reproduced("running", "")
		stop()
		return registry.Rerun{}, ctx.Err()
	})
	equal(t, "the worker was cancelled", errors.Is(err, context.Canceled), true)
	// This waits until Postgres has seen the worker's connection close.
	pgtest.Exec(t, f.pool, "SELECT pg_advisory_xact_lock('reproductions'::regclass::int, 1)")
	f.sweep(0)
	f.reproduced(registry.Failed, "runner stopped")
}

func TestAReproductionOutlastsTheDatabasesIdleTimeouts(t *testing.T) {
	f := newFixture(t, plain)
	run, database := f.fit(plain), f.pool.Config().ConnConfig.Database
	for _, timeout := range []string{"idle_in_transaction_session_timeout", "idle_session_timeout"} {
		pgtest.Exec(t, f.pool, "ALTER DATABASE "+database+" SET "+timeout+" = '1s'")
	}
	f.pool.Reset()
	f.must(f.reproduce(t.Context(), func() (registry.Rerun, error) {
		time.Sleep(1500 * time.Millisecond)
		f.sweep(0)
		return registry.Rerun{Model: run.result.Model, Table: run.loans}, nil
	}))
	f.reproduced(registry.Matched, "byte for byte")
}

func TestAVersionOfAnotherEngineRevisionIsNotFittedAgain(t *testing.T) {
	f := newFixture(t)
	d := f.draft(plain)
	d.Lineage.EngineRevision = record.EngineRevision + 1
	d.Lineage.Build = "v9.0.0"
	f.add(d)
	f.must(f.reproduce(t.Context(), func() (registry.Rerun, error) {
		t.Error("it was fitted again")
		return registry.Rerun{}, errors.New("not wanted")
	}))
	f.reproduced(registry.Failed, "use the build that made it, v9.0.0")
}
