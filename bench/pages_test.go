package bench

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	storedRuns     = 10_000
	storedVersions = 1_000
	pageBudget     = 200 * time.Millisecond
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	author   = access.User{Name: "modeller-1", Roles: []string{access.Modeller}}
	reviewer = access.User{Name: "validator-1", Roles: []string{access.Validator, access.Modeller, access.Admin}}
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkPages asks for each page with 10,000 runs and 1,000 versions stored,
// and fails one that takes over 200 ms.
func BenchmarkPages(b *testing.B) {
	url := pgtest.Empty(b)
	a, err := app.Open(b.Context(), url, nil)
	must(b, err)
	defer a.Close()
	pool, err := pgxpool.New(b.Context(), url)
	must(b, err)
	defer pool.Close()
	multiply(b, pool, firstVersion(b, a))
	link, err := a.Auth.CreateLink(b.Context(), auth.Operator, reviewer.Name)
	must(b, err)
	session, err := a.Auth.UseLink(b.Context(), strings.TrimPrefix(link.Path, auth.LinkPath))
	must(b, err)

	handler := a.Handler()
	const model = "/models/consumer-pd"
	for _, path := range []string{
		"/", "/datasets", "/datasets/loans", "/upload?dataset=loans", "/datasets/loans/draft", "/experiments", "/experiments/consumer-pd",
		"/experiments/consumer-pd/vintages", "/experiments/consumer-pd/revisions", "/experiments/consumer-pd/spec",
		"/runs", "/runs?state=running", "/runs/1", "/runs/1?sort=auc&desc=1", "/runs/1/candidates/20", "/compare?run=1&run=1",
		"/models", model, model + "?state=revoked", model + "/stability", model + "/monitoring", model + "/aliases", model + "/policy",
		model + "/versions/1000", model + "/versions/1000/score", "/audit", "/audit?q=nobody", "/audit/verify",
		"/users", "/account", "/webhooks", "/reference",
	} {
		b.Run(path[1:], func(b *testing.B) {
			for b.Loop() {
				request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
				request.AddCookie(&http.Cookie{Name: "ballast_session", Value: session.Secret})
				if handler.ServeHTTP(reply, request); reply.Code != http.StatusOK {
					b.Fatalf("got %d: %s", reply.Code, reply.Body)
				}
			}
			each := b.Elapsed() / time.Duration(b.N)
			b.ReportMetric(each.Seconds()*1000, "ms/page")
			if each > pageBudget {
				b.Errorf("it takes %v", each)
			}
		})
	}
}

// firstVersion runs the demo's book over a grid of about 1,000 candidates, and makes the result the champion.
func firstVersion(b *testing.B, a *app.App) registry.Fetched {
	ctx, stop := context.WithCancel(b.Context())
	stopped := make(chan error)
	go func() { stopped <- a.Work(ctx) }()
	for _, user := range []access.User{author, reviewer} {
		_, err := a.Auth.CreateUser(ctx, auth.Operator, user)
		must(b, err)
	}
	loans := book.Generate(book.Options{Rows: 60_000, Months: 60, Seed: 1, End: table.MonthOf(time.Now())})
	_, err := a.Datasets.Upload(ctx, author, "loans", datasets.Upload{}, bytes.NewReader(book.CSV(loans)))
	must(b, err)
	wide := strings.Replace(book.WoESpec, "alpha: [0.5]", "alpha: [0.1, 0.3, 0.5, 0.7, 0.9]\n    lambda: {count: 190}", 1)
	_, _, err = a.Experiments.Save(ctx, author, "consumer-pd", []byte(wide))
	must(b, err)
	run, err := a.Experiments.Start(ctx, author, "consumer-pd")
	for err == nil && run.FinishedAt == nil {
		time.Sleep(50 * time.Millisecond)
		run, err = a.Experiments.Run(ctx, author, run.ID)
	}
	must(b, err)
	_, err = a.Registry.Review(ctx, reviewer, "consumer-pd", 1, registry.Verdict{Decision: registry.Approve, Override: "A benchmark."})
	must(b, err)
	_, err = a.Registry.SetAlias(ctx, reviewer, "consumer-pd", registry.Champion, registry.Target{Version: 1})
	must(b, err)
	for checked := (monitoring.Report{}); checked.CheckedAt == nil; time.Sleep(50 * time.Millisecond) {
		checked, err = a.Monitoring.Report(ctx, author, registry.Ref{Model: "consumer-pd", Version: 1})
		must(b, err)
	}
	stop()
	must(b, <-stopped)
	version, err := a.Registry.Fetch(b.Context(), author, registry.Ref{Model: "consumer-pd", Version: 1})
	must(b, err)
	return version
}

// multiply copies the first run and its version, with the audit entries that real ones would leave.
func multiply(b *testing.B, pool *pgxpool.Pool, first registry.Fetched) {
	ctx := b.Context()
	pgtest.Exec(b, pool, fmt.Sprintf(`
		INSERT INTO runs (experiment, revision, dataset, dataset_version, state, error, model_version, started_by, started_at, finished_at)
		SELECT experiment, revision, dataset, dataset_version, CASE WHEN n %% 10 = 0 THEN 'succeeded' ELSE 'failed' END,
		       CASE WHEN n %% 10 > 0 THEN 'a copy' END, CASE WHEN n %% 10 = 0 THEN n / 10 END, started_by, started_at, finished_at
		FROM runs, generate_series(2, %d) n`, storedRuns))
	draft := registry.Draft{Name: first.Name, Document: first.Model, Evidence: first.Evidence, Lineage: first.Lineage, Contributors: first.Contributors}
	for range storedVersions - 1 {
		must(b, pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			_, err := draft.Register(ctx, tx)
			for i := 0; i < 2*storedRuns/storedVersions && err == nil; i++ {
				err = audit.Record(ctx, tx, access.Runner, "run.failed", "runs/2", audit.Detail{"error": "a copy"})
			}
			return err
		}))
	}
	pgtest.Exec(b, pool, "ANALYZE")
}
