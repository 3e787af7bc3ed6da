package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/series"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/validation"
)

// LeaderboardView is the part of a leaderboard that a reader asked for. The
// zero value is the first page, best first, and so is any that makes no sense.
type LeaderboardView struct {
	Sort       string
	Descending bool
	Page       int // from 1
	// Base is the leaderboard's own path. Its links add the query's sort, desc
	// and page, or /candidates/ID.
	Base string
}

const candidatesPerPage = 50

// column is a column of the leaderboard. One without a key cannot be sorted by.
type column struct {
	key, head string
	falling   bool // the first click puts the largest first
	value     func(c int) float64
	text      func(c int) string
}

func columns(r *validation.Result) []column {
	figure := func(key, head string, value func(c int) float64, write func(float64) string) column {
		return column{key: key, head: head, value: value, text: func(c int) string { return write(value(c)) }}
	}
	whole := func(v float64) string { return words.Fixed(v, 0) }
	digits := func(v float64) string { return words.Digits(v, 3) }
	all := []column{
		{key: "candidate", head: "Candidate", value: func(c int) float64 { return float64(c) }, text: func(c int) string { return fmt.Sprintf("%d. %s", c+1, words.Capital(pathName(r.Candidates[c]))) }},
		{head: "Note", text: func(c int) string { return standingNote(r, c) }},
		figure("lambda", "Lambda", func(c int) float64 { return finalLambda(r, c) }, digits),
		figure("variables", "Variables", func(c int) float64 { return float64(r.Standings[c].Variables) }, whole),
	}
	for _, m := range metricsOf(r) {
		mean := figure(m.Name, words.Capital(m.Label), func(c int) float64 { return m.Of(r.Standings[c].Means) }, func(v float64) string { return score(m, v) })
		mean.falling = !m.Loss
		all = append(all, mean)
	}
	return append(all, figure("behind", "Behind", func(c int) float64 { return errorsBehind(r.Standings[c]) }, func(v float64) string { return words.Fixed(v, 1) }))
}

// errorsBehind is how far a candidate trails the best, in standard errors of the difference.
func errorsBehind(s validation.Standing) float64 {
	if s.Gap == 0 {
		return 0
	}
	if s.GapSE == 0 {
		return math.NaN()
	}
	return s.Gap / s.GapSE
}

// settled replaces whatever the view has that this run lacks.
func (v LeaderboardView) settled(r *validation.Result) LeaderboardView {
	if v.Sort == "" || !slices.ContainsFunc(columns(r), func(c column) bool { return c.key == v.Sort }) {
		v.Sort, v.Descending = r.Spec.Select.Metric, !validation.MetricNamed(r.Spec.Select.Metric).Loss
	}
	v.Page = min(max(v.Page, 1), pages(r))
	return v
}

func pages(r *validation.Result) int {
	return (len(r.Candidates) + candidatesPerPage - 1) / candidatesPerPage
}

func (v LeaderboardView) link(page int) string {
	link := v.Base + "?sort=" + v.Sort
	if v.Descending {
		link += "&desc=1"
	}
	return fmt.Sprintf("%s&page=%d#leaderboard", link, page)
}

// sheet is one page, under the selected candidate. Undefined values come last in either order.
func (v LeaderboardView) sheet(r *validation.Result) sheet {
	s, all, values := sheet{labels: 2}, columns(r), make([]float64, len(r.Candidates))
	for _, column := range all {
		var by sorter
		switch column.key {
		case "":
		case v.Sort:
			by = sorter{LeaderboardView{Sort: v.Sort, Descending: !v.Descending, Base: v.Base}.link(1), "ascending"}
			if v.Descending {
				by.order = "descending"
			}
			for c := range values {
				values[c] = column.value(c)
			}
		default:
			by.link = LeaderboardView{Sort: column.key, Descending: column.falling, Base: v.Base}.link(1)
		}
		s.head, s.sorts = append(s.head, column.head), append(s.sorts, by)
	}
	page := series.Floats(values).Order(v.Descending)[(v.Page-1)*candidatesPerPage:]
	page = slices.DeleteFunc(page[:min(len(page), candidatesPerPage)], func(c int) bool { return c == selected(r) })
	for _, c := range slices.Insert(page, 0, selected(r)) {
		line := sheetRow{marked: c == selected(r), link: fmt.Sprintf("%s/candidates/%d", v.Base, c+1)}
		for _, column := range all {
			line.cells = append(line.cells, column.text(c))
		}
		s.rows = append(s.rows, line)
	}
	return s
}

func leaderboardCaption(r *validation.Result) string {
	return fmt.Sprintf("Means over %s, with the selected candidate kept on top. Behind is how far one trails the best in %s, in standard errors.",
		words.Count(r.Selected.Folds, "fold"), validation.MetricNamed(r.Spec.Select.Metric).Label)
}
