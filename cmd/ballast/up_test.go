package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// serve starts what `ballast up` does, on a free port, and returns the admin's client.
func serve(t *testing.T, dir string) (admin apitest.Client, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	urls, stopped := make(chan string, 1), make(chan error, 1)
	go func() {
		stopped <- app.Local{Dir: dir, Listen: "127.0.0.1:0", Durability: postgres.Throwaway}.Run(ctx,
			func(_ context.Context, _ *app.App, url string) error { urls <- url; return nil })
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	select {
	case err := <-stopped:
		t.Fatal(err)
	case url := <-urls:
		t.Cleanup(stop)
		admin = apitest.Client{T: t, URL: url, Token: secret(t, dir, app.AdminTokenFile)}
	}
	return admin, stop
}

func secret(t *testing.T, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("%s must have mode 0600: %v, %v", name, info, err)
	}
	return strings.TrimSpace(contents(t, path))
}

func csvColumn(t *testing.T, text, name string) (cells []string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return cells
}

func TestLendingClubFromUploadToScore(t *testing.T) {
	data, specFile := testkit.Data(t, "lending_club.csv"), testkit.Data(t, "../specs/lending-club.yaml")
	dir, out := t.TempDir(), t.TempDir()
	admin, _ := serve(t, dir)
	modeller, validator, client := admin.NewUser("modeller"), admin.NewUser("validator"), admin.NewUser("client")

	// Stored by month, the rows reach the engine in another order than the file's.
	modeller.Expect(201, "POST /datasets/lending-club/versions?time=issue_d", contents(t, data))
	modeller.Expect(201, "PUT /experiments/lending-club", contents(t, specFile)+"\nschedule: {cron: '0 2 1 * *', zone: Europe/London}\n")
	conn, err := pgx.Connect(t.Context(), secret(t, dir, app.DatabaseURLFile))
	if err != nil {
		t.Fatal(err)
	}
	_, err = conn.Exec(t.Context(), "UPDATE experiments SET next_firing = now()") // the first of the month has come
	if err := errors.Join(err, conn.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	modeller.AwaitRun("1")

	succeed(t, "run", specFile, "--data", data, "--out", out)
	file := func(name string) string { return modeller.Expect(200, "GET /runs/1/files/"+name, "").Body }
	for _, name := range []string{results.Fits, results.Coefficients, results.Summary, results.Model} {
		if file(name) != contents(t, filepath.Join(out, name)) {
			t.Errorf("the server's %s differs from the command's", name)
		}
	}
	if statuses := slices.Compact(csvColumn(t, file(results.Fits), "status")); !slices.Equal(statuses, []string{"converged"}) {
		t.Errorf("not every fit converged: %v", statuses)
	}
	var summary struct{ Holdout struct{ AUC float64 } }
	// glmnet's best lasso reaches 0.690 on this holdout.
	if modeller.Expect(200, "GET /runs/1/files/summary.json", "", &summary); summary.Holdout.AUC < 0.68 {
		t.Errorf("the holdout AUC is %v", summary.Holdout.AUC)
	}

	const champion = "/models/lending-club/aliases/champion"
	modeller.Expect(409, "PUT "+champion, `{"version": 1}`)
	validator.Expect(201, "POST /models/lending-club/versions/1/reviews", `{"decision": "approve", "comment": "Sound."}`)
	modeller.Expect(200, "PUT "+champion, `{"version": 1}`)
	var fetched struct {
		Inputs []struct{ Name, Type string }
		Model  json.RawMessage
	}
	client.Expect(200, "GET "+champion, "", &fetched)

	const loans = 200
	head := strings.Join(strings.SplitAfterN(contents(t, data), "\n", loans+2)[:loans+1], "")
	records := make([]map[string]any, loans)
	for i := range records {
		records[i] = map[string]any{}
	}
	for _, input := range fetched.Inputs {
		for i, cell := range csvColumn(t, head, input.Name) {
			switch {
			case cell == "":
				records[i][input.Name] = nil
			case input.Type == "number":
				records[i][input.Name] = json.Number(cell)
			default:
				records[i][input.Name] = cell
			}
		}
	}
	body, _ := json.Marshal(map[string]any{"records": records})
	var scored struct {
		Results []struct{ Prediction float64 }
	}
	client.Expect(200, "POST "+champion+"/score", string(body), &scored)
	offline := succeed(t, "score", save(t, "model.json", string(fetched.Model)), "--data", save(t, "loans.csv", head))
	for i, cell := range csvColumn(t, offline.stdout, "prediction") {
		if want, _ := strconv.ParseFloat(cell, 64); scored.Results[i].Prediction != want {
			t.Fatalf("loan %d scores %v over HTTP and %v from the fetched model", i, scored.Results[i].Prediction, want)
		}
	}

	var runs struct {
		Items []struct {
			StartedBy string `json:"started_by"`
		}
	}
	var audit struct{ OK bool }
	validator.Expect(200, "GET /experiments/lending-club/runs", "", &runs)
	validator.Expect(200, "GET /audit/verify", "", &audit)
	if len(runs.Items) != 1 || runs.Items[0].StartedBy != "(scheduler)" || !audit.OK {
		t.Errorf("runs %+v, audit %+v", runs, audit)
	}
}

func TestUpKeepsItsDataAndReplacesALostToken(t *testing.T) {
	dir := t.TempDir()
	first, stop := serve(t, dir)
	viewer := first.NewUser("viewer")
	stop()
	second, stop := serve(t, dir)
	if second.Token != first.Token {
		t.Error("a restart changed the admin's token")
	}
	stop()

	if err := os.Remove(filepath.Join(dir, app.AdminTokenFile)); err != nil {
		t.Fatal(err)
	}
	third, _ := serve(t, dir)
	first.URL, viewer.URL = third.URL, third.URL
	third.Expect(200, "GET /users", "")
	first.Expect(401, "GET /users", "")
	viewer.Expect(200, "GET /me", "")
}

func TestDemoEndsWithAChampionAndAVersionToReview(t *testing.T) {
	demo := succeed(t, "demo", "--exit")
	for _, words := range []string{"approved version 1", "Against the champion", "Version 3 awaits", "version 3 in the champion's shadow"} {
		if !strings.Contains(demo.stderr, words) {
			t.Errorf("it does not say %q: %s", words, demo.stderr)
		}
	}
	if !strings.Contains(demo.stdout, "/sign-in/link") || !strings.Contains(demo.stdout, "/aliases/champion/score -d") {
		t.Errorf("got %s", demo.stdout)
	}
}
