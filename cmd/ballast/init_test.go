package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// chosen is the part of summary.json that says what a run used and suspected.
type chosen struct {
	Selected struct{ Variables []string }
	Notices  []notice.Notice
	Gates    []struct{ Name, Status string }
}

func runSpec(t *testing.T, spec, data string) chosen {
	t.Helper()
	out := t.TempDir()
	succeed(t, "run", save(t, "spec.yaml", spec), "--data", data, "--out", out)
	var c chosen
	if err := json.Unmarshal([]byte(contents(t, filepath.Join(out, "summary.json"))), &c); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestInitThenRunOnPublicData(t *testing.T) {
	const aYear = "--known-after-months=12"
	for _, c := range []struct {
		file    string
		flags   []string
		keptOut string
	}{
		{"lending_club_all_columns.csv.gz", []string{"--outcome=bad", "--time=issue_d", aYear, "--as-of=2017-12"}, "loan_status recoveries total_rec_prncp total_pymnt last_pymnt_amnt loan_id"},
		{"sba.csv", []string{"--outcome=default", "--time=approval_date", aYear}, "mis_status chg_off_prin_gr chg_off_date loan_id"},
		{"taiwan.csv", []string{"--outcome=default payment next month"}, "ID SEX AGE MARRIAGE"},
		{"german.data", []string{"--outcome=column_21", "--bad=2"}, ""},
		{"bike_hour.csv", []string{"--outcome=cnt", "--time=dteday", "--known-after-months=0"}, "casual registered instant"},
		{"formats/AirQualityUCI_semicolon.csv", []string{"--outcome=CO(GT)", "--missing=-200"}, "Date"},
		{"papers/SAheart.csv", []string{"--outcome=chd"}, "age"},
	} {
		t.Run(c.file, func(t *testing.T) {
			data := testkit.Data(t, c.file)
			used := runSpec(t, succeed(t, append([]string{"init", data}, c.flags...)...).stdout, data).Selected.Variables
			if len(used) == 0 || slices.ContainsFunc(strings.Fields(c.keptOut), func(name string) bool { return slices.Contains(used, name) }) {
				t.Errorf("the model uses %q, and must use something but %s", used, c.keptOut)
			}
		})
	}
}

// A spec written without init leaves it to the run to keep leaks out, or to name them.
func TestLeaksAreNeverUsedInSilence(t *testing.T) {
	data := testkit.Data(t, "lending_club_all_columns.csv.gz")
	for _, encoding := range []string{"linear", "woe"} {
		c := runSpec(t, `{name: all, outcome: {column: bad}, columns: {id: loan_id}, features: {encoding: `+encoding+`},
			validation: {folds: 2}, grid: [{method: lasso, lambda: {count: 6, min_ratio: 0.01}}]}`, data)
		for _, name := range []string{"loan_status", "recoveries", "total_rec_prncp", "total_pymnt", "last_pymnt_amnt"} {
			named := slices.ContainsFunc(c.Notices, func(n notice.Notice) bool {
				return (n.Code == "leak" || n.Code == "strong") && strings.Contains(n.Message, name+" ")
			})
			if slices.Contains(c.Selected.Variables, name) && (!named || name == "loan_status" || name == "recoveries") {
				t.Errorf("%s: the model uses %s, with the notices %v", encoding, name, c.Notices)
			}
		}
		if !slices.Contains(c.Gates, struct{ Name, Status string }{"leaks", "failed"}) {
			t.Errorf("%s: a model of %q passes the leaks gate", encoding, c.Selected.Variables)
		}
	}
}
