package releases_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/releases"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// restored is today's build on a release's backup.
type restored struct {
	releases.Answers
	app        *app.App
	url        string // of the API
	deliveries chan delivery
}

// delivery is a request that reached the webhook.
type delivery struct {
	header http.Header
	body   []byte
}

func TestEachReleasesBackupOpensWhole(t *testing.T) {
	slog.SetDefault(slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	folders, err := os.ReadDir("testdata")
	check(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			r := restore(t, filepath.Join("testdata", folder.Name()))
			t.Run("replies", r.testReplies)
			t.Run("datasets", r.testDatasets)
			t.Run("tokens", r.testTokens)
			t.Run("pages", r.testPages)
			t.Run("audit", r.testAudit)
			t.Run("decisions", r.testDecisions)

			r.startRunner(t)
			t.Run("alerts", r.testAlerts)
			t.Run("webhook", r.testWebhook)
			t.Run("connection", r.testConnection)
			t.Run("reproductions", r.testReproductions)
			t.Run("retrains", r.testRetrains)
			t.Run("gates", r.testGates)
			t.Run("audit afterwards", r.testAudit)
		})
	}
}

// restore does what `ballast up --restore --no-runner` does.
func restore(t *testing.T, folder string) *restored {
	r := &restored{deliveries: make(chan delivery, 1000)}
	answers, err := os.ReadFile(filepath.Join(folder, releases.AnswersFile))
	check(t, err)
	check(t, json.Unmarshal(answers, &r.Answers))
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a short body fails its signature
		r.deliveries <- delivery{request.Header, body}
	}))
	t.Cleanup(receiver.Close)

	local := app.Local{
		Dir: t.TempDir(), Listen: "127.0.0.1:0", NoRunner: true, Durability: postgres.Throwaway,
		Restore: relocate(t, filepath.Join(folder, releases.BackupFile), receiver.URL),
	}
	ready := make(chan struct{})
	stopped := background(t, func(ctx context.Context) error {
		return local.Run(ctx, func(_ context.Context, a *app.App, url string) error {
			r.app, r.url = a, url
			close(ready)
			return nil
		})
	})
	select {
	case <-stopped:
		t.FailNow()
	case <-ready:
	}
	return r
}

// relocate returns a copy of a backup whose webhook and connection lead to this test's own
// servers, and whose live scores are today's, since the API shows only a year of them.
// It edits the release's schema, so that today's migrations still meet all that the release wrote.
func relocate(t *testing.T, backup, receiver string) string {
	ctx, dir := t.Context(), t.TempDir()
	original, err := os.Open(backup)
	check(t, err)
	defer original.Close()
	check(t, postgres.Restore(ctx, dir, postgres.Throwaway, original, func(string) error { return nil }))
	server, err := postgres.Start(ctx, dir, postgres.Throwaway)
	check(t, err)
	t.Cleanup(func() { server.Stop() })
	url := server.URL("postgres")

	conn, err := pgx.Connect(ctx, url)
	check(t, err)
	defer conn.Close(ctx)
	var edits pgx.Batch
	var encrypted bool
	check(t, conn.QueryRow(ctx, "SELECT to_regclass('secrets') IS NOT NULL").Scan(&encrypted))
	if encrypted {
		t.Setenv(secrets.KeyVariable, releases.SecretKey)
		check(t, releases.SetWebhook(ctx, conn, receiver))
		check(t, releases.SetSecret(ctx, conn, secrets.OfConnection("warehouse"), url))
	} else {
		edits.Queue("UPDATE webhooks SET url = $1", receiver)
		edits.Queue("UPDATE connections SET url = $1", url)
	}
	edits.Queue("UPDATE live_counts SET day = to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD')")
	check(t, conn.SendBatch(ctx, &edits).Close())

	edited, err := os.Create(filepath.Join(t.TempDir(), releases.BackupFile))
	check(t, err)
	defer edited.Close()
	check(t, postgres.Dump(ctx, dir, url, edited))
	return edited.Name()
}

// startRunner pauses the schedules first, which come due as the backup ages.
func (r *restored) startRunner(t *testing.T) {
	for _, experiment := range r.items(t, "/experiments") {
		r.reader(t).Expect(http.StatusOK, "POST /experiments/"+experiment.Name+"/pause", "")
	}
	background(t, r.app.Work)
}

// background runs work until the test ends. The channel closes when work returns.
func background(t *testing.T, work func(context.Context) error) <-chan struct{} {
	stopped := make(chan struct{})
	// Not the test's context, so that the runner stops before the server does.
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer close(stopped)
		if err := work(ctx); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		stop()
		<-stopped
	})
	return stopped
}

func (r *restored) as(t *testing.T, user, token string) apitest.Client {
	return apitest.Client{T: t, URL: r.url, Token: releases.Token(user, token)}
}

func (r *restored) reader(t *testing.T) apitest.Client { return r.as(t, releases.Reader, "default") }

// item holds what the tests read from the items of any list.
type item struct {
	Name, SHA256, Comment, Reviewer string
	Version                         int
	Lineage                         struct{ Run int }
}

// items returns the release's answer to a request for a list.
func (r *restored) items(t *testing.T, path string) []item {
	t.Helper()
	for _, reply := range r.Replies {
		if strings.HasPrefix(reply.Request, "GET "+path+"?") {
			var page struct{ Items []item }
			check(t, json.Unmarshal(reply.JSON, &page))
			return page.Items
		}
	}
	t.Fatalf("the release was not asked for %s", path)
	return nil
}

// versions returns every version of every model that the release made.
func (r *restored) versions(t *testing.T) (all []item) {
	for _, model := range r.items(t, "/models") {
		all = append(all, r.items(t, "/models/"+model.Name+"/versions")...)
	}
	return all
}

func (v item) path() string { return fmt.Sprint("/models/", v.Name, "/versions/", v.Version) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
