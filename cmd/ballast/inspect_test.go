package main

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestInspect(t *testing.T) {
	file := save(t, "loans.csv", "issued;amount;branch\n02/03/2024;1,5;17\n04/03/2024;-999;\x1b[2J\n")
	if refused := invoke(t, "inspect", file); refused.code == 0 || !strings.Contains(refused.stderr, "--date-order") {
		t.Errorf("ambiguous dates gave %+v", refused)
	}

	if refused := invoke(t, "inspect", file, "--types", "branch=txt"); !strings.Contains(refused.stderr, `did you mean "text"? (see ballast inspect --help)`) {
		t.Errorf("a misspelt type gave %+v", refused)
	}

	args := []string{"inspect", file, "--date-order", "dmy", "--missing=-999", "--types", "branch=text"}
	var got inspection
	if err := json.Unmarshal([]byte(succeed(t, append(args, "--json")...).stdout), &got); err != nil {
		t.Fatal(err)
	}
	want := []table.Summary{
		{Name: "issued", Type: table.Date, Distinct: 2, Min: "2024-03-02", Max: "2024-03-04", Mean: "2024-03-03"},
		{Name: "amount", Type: table.Number, Missing: 1, Distinct: 1, Min: 1.5, Max: 1.5, Mean: 1.5},
		{Name: "branch", Type: table.Text, Distinct: 2, Min: "\x1b[2J", Max: "17"},
	}
	if got.Rows != 2 || !reflect.DeepEqual(got.Columns, want) {
		t.Errorf("got %+v", got)
	}

	shown := succeed(t, args...)
	if !strings.HasPrefix(shown.stdout, "2 rows, 3 columns") || strings.Contains(shown.stdout, "\x1b") || !strings.Contains(shown.stderr, "day first") {
		t.Errorf("got %+v", shown)
	}
}
