package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// invocation is what a command left behind.
type invocation struct {
	code           int
	stdout, stderr string
}

// invoke runs a command line in this process, so its tests cannot be parallel.
func invoke(t *testing.T, args ...string) invocation {
	t.Helper()
	capture := func(stream **os.File) (finish func() string) {
		file, err := os.CreateTemp(t.TempDir(), "")
		if err != nil {
			t.Fatal(err)
		}
		original := *stream
		*stream = file
		return func() string {
			*stream = original
			file.Close()
			return contents(t, file.Name())
		}
	}
	stdout, stderr := capture(&os.Stdout), capture(&os.Stderr)
	return invocation{execute(args), stdout(), stderr()}
}

func succeed(t *testing.T, args ...string) invocation {
	t.Helper()
	result := invoke(t, args...)
	if result.code != 0 {
		t.Fatalf("%v exits with %d: %s", args, result.code, result.stderr)
	}
	return result
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func save(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func generatedLoans(t *testing.T, rows int) string {
	return save(t, "loans.csv", string(book.CSV(book.Generate(book.Options{Rows: rows, Months: 60, Seed: 1, End: table.Month(2025*12 + 11)}))))
}

func TestRunScoreAndExportTheSample(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "sample") // several guides begin with it, so it may be repeated
	_, hint, _ := strings.Cut(succeed(t, "sample").stdout, "  ballast ")
	data, out := "sample/loans.csv", "sample/out"
	run := succeed(t, strings.Fields(hint)...)
	if !strings.Contains(run.stdout, "late_30") || !strings.Contains(run.stdout, "passes every gate") || !strings.Contains(run.stderr, "notice (immature)") || strings.Contains(run.stderr, "Fitting") {
		t.Errorf("want a summary, a notice and no progress bar, but got %+v", run)
	}
	if entries, _ := os.ReadDir(out); len(entries) != 5 {
		t.Errorf("the run left %v", entries)
	}

	model := filepath.Join(out, "model.json")
	scores := succeed(t, "score", model, "--data", data).stdout
	if !strings.HasPrefix(scores, "loan_id,prediction,score,grade,reason_1,reason_2,reason_3,reason_4\nL2021-01-00001,") || strings.Count(scores, "\n") != 60001 {
		t.Errorf("scores begin %.200s", scores)
	}
	if points := succeed(t, "score", model, "--data", data, "--points").stdout; !strings.Contains(points, ",points_late_30") {
		t.Errorf("scores with points begin %.400s", points)
	}
	if query := succeed(t, "export", model, "--format=sql", "--dialect=sqlserver", "--table=risk.loans").stdout; !strings.Contains(query, "AS [reason_1]") {
		t.Errorf("the query ends %s", query[len(query)-400:])
	}
	for format, want := range map[string]string{"sql": "applications", "pmml": "<PMML", "scorecard": "late_30"} {
		if text := succeed(t, "export", model, "--format", format).stdout; !strings.Contains(text, want) {
			t.Errorf("%s lacks %s: %.200s", format, want, text)
		}
	}
}

func TestARefusalIsOneLineAndWritesNothing(t *testing.T) {
	data, spec, out := generatedLoans(t, 600), save(t, "spec.yaml", book.Spec), t.TempDir()
	misspelt := save(t, "spec.yaml", strings.Replace(book.Spec, "column: default", "column: defaults", 1))
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"rnu"}, exitUsage, `"run"`},
		{[]string{"run", spec, "--out", out}, exitUsage, "--data"},
		{[]string{"run", spec, "--data", "absent.csv", "--out", out}, exitFailed, "absent.csv"},
		{[]string{"run", misspelt, "--data", data, "--out", out}, exitFailed, "line 6: outcome.column"},
		{[]string{"run", spec, "--data", data, "--out", data}, exitFailed, "--out must name a folder"},
		{[]string{"sample", filepath.Dir(misspelt)}, exitFailed, "spec.yaml exists already"},
		{[]string{"score", spec, "--data", data}, exitFailed, "model.json"},
	} {
		got := invoke(t, c.args...)
		if got.code != c.code || got.stdout != "" || !strings.Contains(got.stderr, c.want) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%v gives %+v, want code %d and %s", c.args, got, c.code, c.want)
		}
	}
	if entries, _ := os.ReadDir(out); len(entries) > 0 {
		t.Errorf("refusals left %v", entries)
	}
}

func TestEveryExampleRuns(t *testing.T) {
	// The floors only guard against a broken example. glmnet's lasso reaches 0.690 on Lending Club.
	examples := map[string]struct {
		data  string // a public file, or a book of ballast sample; the generated loans, if empty
		floor float64
	}{
		"compare-solvers.yaml":        {"", 0.7},
		"trees.yaml":                  {"", 0.7},
		"lending-club.yaml":           {"lending_club.csv", 0.68},
		"lending-club-scorecard.yaml": {"lending_club.csv", 0.67},
		"application-scorecard.yaml":  {"lending_club.csv", 0.68},
		"sba-regions.yaml":            {"sba.csv", 0.55},
		"taiwan.yaml":                 {"taiwan.csv", 0.69},
		"behavioural.yaml":            {"panel", 0.75},
		"lgd.yaml":                    {"lgd", 0.15},
		"bike-hours.yaml":             {"bike_hour.csv", 0.5},
	}
	paths, _ := filepath.Glob("../../examples/*.yaml")
	if len(paths) != len(examples) {
		t.Fatalf("the examples are %v", paths)
	}
	generated := generatedLoans(t, 18000)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			example, out := examples[filepath.Base(path)], t.TempDir()
			data := generated
			if _, isSample := samples[example.data]; isSample {
				succeed(t, "sample", out, "--book", example.data)
				data = filepath.Join(out, samples[example.data].data)
			} else if example.data != "" {
				data = testkit.Data(t, example.data)
			}
			succeed(t, "run", path, "--data", data, "--out", out)
			var summary struct{ Holdout struct{ AUC, R2 float64 } }
			if err := json.Unmarshal([]byte(contents(t, filepath.Join(out, "summary.json"))), &summary); err != nil {
				t.Fatal(err)
			}
			if h := summary.Holdout; max(h.AUC, h.R2) < example.floor {
				t.Errorf("the holdout has %+v, want at least %v", h, example.floor)
			}
		})
	}
}

func TestScoringAFileSavedUnlikeTheTrainingFile(t *testing.T) {
	spec := save(t, "spec.yaml", `
name: line
read: {delimiter: ";", decimal: ",", header_row: 2}
outcome: {column: y, type: numeric}
validation: {folds: 0, holdout_fraction: 0}
grid: [{method: unpenalized}]`)
	out := t.TempDir()
	succeed(t, "run", spec, "--data", save(t, "train.csv", "Report\nx;y\n0,5;1\n1,5;3\n2,5;5\n"), "--out", out)
	score := func(text string) string {
		return succeed(t, "score", filepath.Join(out, "model.json"), "--data", save(t, "new.csv", text)).stdout
	}
	alike, unlike := score("Report\nx;z\n0,5;1\n;\n4;1\n"), score("x,z\n0.5,1\n,\n4,1\n")
	if alike != unlike || strings.Count(alike, "\n") != 4 {
		t.Errorf("three rows score\n%s\nand, saved otherwise,\n%s", alike, unlike)
	}
}
