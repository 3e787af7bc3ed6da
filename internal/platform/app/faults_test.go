package app

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/validation"
)

var (
	faults = flag.Int("faults", 8, "how many faults to cause")
	seed   = flag.Uint64("seed", 1, "picks the faults, and the pauses between them")
)

const (
	smallRun = "outcome: {column: default}\nfeatures: {exclude: [loan_id, issued]}\n"
	// splitRun is cut into tasks for its many rounds, yet is quick, since its trees stop early.
	splitRun = smallRun + "grid: [{method: lasso}, {method: trees, rounds: 5000, depth: 2, early_stopping: 1, l2: [1, 2, 3, 4], learning_rate: [0.5, 0.9]}]\n"
	extracts = 2
)

func extract(round int) string {
	return string(book.CSV(book.Generate(book.Options{Rows: 10000, Months: 50, Seed: uint64(round % extracts), End: 2024 * 12})))
}

// team retrains one model again and again, as a script that retries would.
type team struct {
	*cluster
	name, text          string
	modeller, validator string // tokens
	want                [extracts]map[string][]byte

	uploads  int
	runs     []int64 // acknowledged
	attempts int     // at starting a run: one whose answer was lost may have made one
	reviews  map[int]bool
}

// undisturbed fits as `ballast run` does.
func (m *team) undisturbed(round int) map[string][]byte {
	sp, err := spec.Parse([]byte(m.text))
	must(m.t, err)
	data, _, err := formats.Read(m.t.Context(), strings.NewReader(extract(round)), sp.Read)
	must(m.t, err)
	result, err := validation.Run(m.t.Context(), sp, data, validation.Options{})
	must(m.t, err)
	files, err := results.Files(result.Result)
	must(m.t, err)
	return files
}

// send tries the API processes in turn until one gives an answer other than 503.
func (c *cluster) send(ctx context.Context, token, request, body string) (status int, reply []byte, tries int) {
	method, path, _ := strings.Cut(request, " ")
	for ctx.Err() == nil {
		if url := c.apis[rand.IntN(len(c.apis))].url.Load(); url != nil {
			r, _ := http.NewRequestWithContext(ctx, method, *url+path, strings.NewReader(body))
			r.Header.Set("Authorization", "Bearer "+token)
			tries++
			if response, err := http.DefaultClient.Do(r); err == nil {
				reply, err = io.ReadAll(response.Body)
				if response.Body.Close(); err == nil && response.StatusCode != http.StatusServiceUnavailable {
					return response.StatusCode, reply, tries
				}
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
	return 0, []byte(ctx.Err().Error()), tries
}

// round uploads, runs, checks the files, and approves.
func (m *team) round(ctx context.Context, round int) error {
	var got struct {
		ID           int64
		Version      int
		State        string
		ModelVersion int `json:"model_version"`
	}
	status, reply, _ := m.send(ctx, m.modeller, "POST /datasets/"+m.name+"/versions?confirm=true", extract(round))
	if m.uploads++; json.Unmarshal(reply, &got) != nil || status/100 != 2 || got.Version != m.uploads {
		return fmt.Errorf("upload %d: %d %.300s", m.uploads, status, reply)
	}
	status, reply, tries := m.send(ctx, m.modeller, "POST /experiments/"+m.name+"/runs", "")
	if json.Unmarshal(reply, &got) != nil || status != http.StatusAccepted {
		return fmt.Errorf("starting a run: %d %s", status, reply)
	}
	m.runs, m.attempts = append(m.runs, got.ID), m.attempts+tries
	run := fmt.Sprint("GET /runs/", got.ID)
	for got.State != "succeeded" {
		time.Sleep(100 * time.Millisecond)
		if status, reply, _ = m.send(ctx, m.modeller, run, ""); json.Unmarshal(reply, &got) != nil || status != http.StatusOK || got.State == "failed" {
			return fmt.Errorf("%s: %d %s", run, status, reply)
		}
	}
	for _, name := range []string{results.Fits, results.Coefficients, results.Model} {
		if _, file, _ := m.send(ctx, m.modeller, run+"/files/"+name, ""); !bytes.Equal(file, m.want[round%extracts][name]) {
			return fmt.Errorf("%s: %s differs from an undisturbed run's: %.200s", run, name, file)
		}
	}
	review := fmt.Sprintf("POST /models/%s/versions/%d/reviews", m.name, got.ModelVersion)
	status, reply, tries = m.send(ctx, m.validator, review, `{"decision": "approve", "comment": "Sound.", "override": "It is a test."}`)
	if status != http.StatusCreated && (status != http.StatusConflict || tries == 1) {
		return fmt.Errorf("%s: %d %s", review, status, reply)
	}
	m.reviews[got.ModelVersion] = true
	return nil
}

// check compares the database with what the team was told.
func (m *team) check() {
	count := func(from string) int {
		return pgtest.Count(m.t, m.pool, strings.ReplaceAll(from, "NAME", "'"+m.name+"'"))
	}
	runs := count("runs WHERE experiment = NAME AND scheduled_for IS NULL")
	if runs < len(m.runs) || runs > m.attempts || len(slices.Compact(slices.Clone(m.runs))) != len(m.runs) {
		m.t.Errorf("%s has %d runs after %d attempts, of which these were acknowledged: %v", m.name, runs, m.attempts, m.runs)
	}
	made := count("runs WHERE experiment = NAME AND same_as IS NULL")
	for from, want := range map[string]int{
		"dataset_versions WHERE dataset = NAME":                                         m.uploads,
		"audit_log WHERE action = 'dataset.uploaded' AND subject = 'datasets/' || NAME": m.uploads,
		"reviews WHERE model = NAME":                                                    len(m.reviews),
		"model_versions WHERE model = NAME AND state = 'approved'":                      len(m.reviews),
		"model_versions WHERE model = NAME":                                             made,
		"(SELECT DISTINCT lineage->>'run' FROM model_versions WHERE model = NAME) v":    made,
		"runs WHERE experiment = NAME AND state <> 'succeeded'":                         0,
	} {
		if got := count(from); got != want {
			m.t.Errorf("%s: %d rows in %s, want %d", m.name, got, from, want)
		}
	}
}

func TestFaultsLoseNothingAndDoubleNothing(t *testing.T) {
	c := newCluster(t, 2, 3)
	admin := apitest.Client{T: t, URL: *c.apis[0].url.Load(), Token: c.admin}
	modeller, validator := admin.NewUser("modeller"), admin.NewUser("validator")
	serveLogged(modeller, validator)
	var teams []*team
	for i, text := range []string{smallRun, splitRun, smallRun + "schedule: {cron: '* * * * *'}\n"} {
		m := &team{cluster: c, name: fmt.Sprint("pd-", i), modeller: modeller.Token, validator: validator.Token, reviews: map[int]bool{}, uploads: 1}
		m.text = fmt.Sprintf("name: %s\ndataset: %[1]s\n%s", m.name, text)
		for round := range m.want {
			m.want[round] = m.undisturbed(round)
		}
		modeller.Expect(http.StatusCreated, "POST /datasets/"+m.name+"/versions", extract(0))
		modeller.Expect(http.StatusCreated, "PUT /experiments/"+m.name, m.text)
		teams = append(teams, m)
	}

	var calm atomic.Bool
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute+time.Duration(*faults)*10*time.Second)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range teams {
		group.Go(func() (err error) {
			for round := 1; err == nil && !calm.Load(); round++ {
				err = m.round(ctx, round)
			}
			return err
		})
	}
	var clients []*applicants
	for _, prefix := range []string{"A", "B"} {
		a := &applicants{cluster: c, token: modeller.Token, prefix: prefix, answers: map[string]answer{}}
		clients = append(clients, a)
		group.Go(func() error { return a.apply(ctx, &calm) })
	}
	c.disturb(ctx)
	calm.Store(true)
	must(t, group.Wait())

	modeller.URL = *c.apis[0].url.Load()
	modeller.Expect(http.StatusOK, "POST /experiments/pd-2/pause", "")
	await(t, "the last runs", func() bool { return pgtest.Count(t, c.pool, "runs WHERE finished_at IS NULL") == 0 })
	for _, m := range teams {
		m.check()
	}
	for _, a := range clients {
		a.check()
	}
	var audit struct {
		OK      bool
		Entries int
	}
	if reply := modeller.Expect(http.StatusOK, "GET /audit/verify", "", &audit); !audit.OK {
		t.Error(reply.Body)
	}
	count := func(from string) int { return pgtest.Count(t, c.pool, from) }
	if count("runs WHERE split_by <> ''") == 0 || count("run_tasks") != 0 || count("runs") != count("audit_log WHERE action = 'run.succeeded'") {
		t.Error("no run was split, or tasks are left over, or runs and their audit entries differ")
	}
	const scheduled = "runs WHERE scheduled_for IS NOT NULL AND model_version IS NOT NULL"
	if count(scheduled) != count("(SELECT DISTINCT dataset_version FROM "+scheduled+") v") {
		t.Error("two firings on the same data made two versions")
	}
	t.Logf("%d faults; %d uploads, %d runs (%d split, %d scheduled), %d tasks lost and redone, %d reviews, %d decisions, %d audit entries", *faults,
		count("dataset_versions"), count("runs"), count("runs WHERE split_by <> ''"), count("runs WHERE scheduled_for IS NOT NULL"),
		count("river_job WHERE kind = 'task' AND metadata ? 'cancel_attempted_at'"), count("reviews"), count("decisions"), audit.Entries)
}

// disturb causes the faults. Each kind comes once before any comes again.
func (c *cluster) disturb(ctx context.Context) {
	random := rand.New(rand.NewPCG(*seed, 0))
	api := func() *process { return c.apis[random.IntN(len(c.apis))] }
	runner := func() *process { // one in the middle of a task, if there is one
		first := random.IntN(len(c.runners))
		if i := slices.IndexFunc(c.runners, (*process).busy); i >= 0 && !c.runners[first].busy() {
			return c.runners[i]
		}
		return c.runners[first]
	}
	kinds := []func(){
		func() { runner().restart(syscall.SIGKILL) },
		func() { runner().restart(syscall.SIGTERM) },
		func() { api().restart(syscall.SIGKILL) },
		func() { api().restart(syscall.SIGTERM) },
		func() { c.restartPostgres(syscall.SIGKILL) },
		func() { c.restartPostgres([]syscall.Signal{syscall.SIGINT, syscall.SIGQUIT}[random.IntN(2)]) },
		func() {
			for _, p := range c.runners {
				p.stop(syscall.SIGKILL)
			}
			for _, p := range c.runners {
				p.start()
			}
		},
		func() { // a runner that freezes, as on a paused machine, and wakes with a stale task
			frozen := runner().cmd.Process
			must(c.t, frozen.Signal(syscall.SIGSTOP))
			time.Sleep(time.Duration(random.Float64() * min(15, float64(*faults)/4) * float64(time.Second)))
			must(c.t, frozen.Signal(syscall.SIGCONT))
		},
	}
	for i := 0; i < *faults && ctx.Err() == nil; i++ {
		if i%len(kinds) == 0 {
			random.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
		}
		if i%4 == 0 { // the schedule's time has come
			c.pool.Reset()
			pgtest.Exec(c.t, c.pool, "UPDATE experiments SET next_firing = now() WHERE next_firing > now()")
		}
		time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
		kinds[i%len(kinds)]()
	}
}
