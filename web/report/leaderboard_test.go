package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheLeaderboardSortsAndPages(t *testing.T) {
	r := run(t, small+"grid: {method: lasso, lambda: {count: 60}}", loans())
	ids := func(v LeaderboardView) (all []string) {
		for _, row := range v.normalised(r).sheet(r).rows {
			all = append(all, strings.TrimPrefix(row.link, "/candidates/"))
		}
		if all[0] != fmt.Sprint(r.Selected.Candidate) {
			t.Errorf("%+v starts with %s, not the selected candidate", v, all[0])
		}
		return all
	}
	if best := ids(LeaderboardView{Sort: "unknown", Page: -1})[:2]; !slices.Contains(best, fmt.Sprint(r.Selected.Best)) {
		t.Errorf("the default order starts with %v, and the best is %d", best, r.Selected.Best)
	}
	barred := r.Candidate(r.Selected.Best)
	if barred == r.Chosen() {
		barred = r.Candidate(barred.ID - 1)
	}
	barred.Standing.Ineligible = "it has too many variables"
	if first := ids(LeaderboardView{}); slices.Contains(first, fmt.Sprint(barred.ID)) {
		t.Errorf("the first page holds candidate %d, which is not eligible: %v", barred.ID, first)
	}
	// Lambda falls along the path, and the intercept-only model, candidate 61, has none.
	for descending, first := range map[bool]string{true: "1", false: "60"} {
		one, two := ids(LeaderboardView{Sort: "lambda", Descending: descending}), ids(LeaderboardView{Sort: "lambda", Descending: descending, Page: 99})
		if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(one, two)))); one[1] != first || two[len(two)-1] != "61" || len(all) != 61 {
			t.Errorf("descending %v gives %v and %v", descending, one, two)
		}
	}
	holds(t, markup(t, Leaderboard(r, LeaderboardView{Sort: "auc", Descending: true, Base: "/runs/7"})),
		`aria-sort="descending"><a href="/runs/7?sort=auc&amp;page=1#leaderboard">AUC|/runs/7?sort=auc&amp;desc=1&amp;page=2|Page 1 of 2|/runs/7/candidates/`)
}

func TestSideBySideShowsWhatDiffers(t *testing.T) {
	const grid = "grid: {method: ridge, lambda: 0.01}\n"
	a, b := run(t, small+grid+"features: {include: [dti, late_30]}", loans()), run(t, small+grid+"features: {include: [dti, income]}", loans())
	var present []string
	for _, row := range pair(nil, shares(a), shares(b)).rows {
		present = append(present, fmt.Sprint(row.cells[0], " ", strings.Contains(row.cells[1], "%"), strings.Contains(row.cells[2], "%")))
	}
	if slices.Sort(present); !slices.Equal(present, []string{"dti true true", "income false true", "late_30 true false"}) {
		t.Errorf("the variables are %q", present)
	}
	if changed := changedSettings("a", a.Spec, "b", b.Spec).rows; len(changed) != 1 || changed[0].cells[0] != "features.include" {
		t.Errorf("the settings differ in %v", changed)
	}
	was, now := Fact{Name: "grid", Value: `[{"alpha":[1],"method":"ridge"}]`}, Fact{Name: "grid", Value: `[{"alpha":[0,1],"method":"ridge"},{"bad":["1","a, b"]}]`}
	var got []string
	for _, row := range differences("", []Fact{was}, []Fact{now}) {
		got = append(got, strings.Join(row.cells, " | "))
	}
	if !slices.Equal(got, []string{"grid.1.alpha | [1] | [0, 1]", `grid.2 | – | {bad: ["1", 'a, b']}`}) {
		t.Errorf("two grids differ in %q", got)
	}
	numeric := run(t, "name: n\noutcome: {column: dti, type: numeric}\nfeatures: {include: income}\n"+grid, loans())
	holds(t, markup(t, SideBySide("a", a, "b", numeric)), "Holdout AUC|Holdout R2|may come from the rows")
}
