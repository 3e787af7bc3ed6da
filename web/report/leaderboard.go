package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/series"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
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
	value     func(c *record.Candidate) float64
	text      func(c *record.Candidate) string
}

func columns(r *record.Result) []column {
	figure := func(key, head string, value func(c *record.Candidate) float64, write func(float64) string) column {
		return column{key: key, head: head, value: value, text: func(c *record.Candidate) string { return write(value(c)) }}
	}
	whole := func(v float64) string { return words.Fixed(v, 0) }
	digits := func(v float64) string { return words.Digits(v, 3) }
	all := []column{
		{key: "candidate", head: "Candidate", value: func(c *record.Candidate) float64 { return float64(c.ID) }, text: func(c *record.Candidate) string { return fmt.Sprintf("%d. %s", c.ID, words.Capital(pathName(c))) }},
		{head: "Note", text: func(c *record.Candidate) string { return standingNote(r, c) }},
		figure("lambda", "Lambda", func(c *record.Candidate) float64 { return c.FinalLambda() }, digits),
		figure("variables", "Variables", func(c *record.Candidate) float64 { return float64(c.Standing.Variables) }, whole),
	}
	for _, m := range metricsOf(r) {
		mean := figure(m.Name, words.Capital(m.Label), func(c *record.Candidate) float64 { return m.Of(c.Standing.Means) }, func(v float64) string { return score(m, v) })
		mean.falling = !m.Loss
		all = append(all, mean)
	}
	return append(all, figure("behind", "Behind", func(c *record.Candidate) float64 { return errorsBehind(c.Standing) }, func(v float64) string { return words.Fixed(v, 1) }))
}

// errorsBehind is how far a candidate trails the best, in standard errors of the difference.
func errorsBehind(s record.Standing) float64 {
	if s.Gap == 0 {
		return 0
	}
	if s.GapSE == 0 {
		return math.NaN()
	}
	return s.Gap / s.GapSE
}

// normalised replaces whatever the view has that this run lacks.
func (v LeaderboardView) normalised(r *record.Result) LeaderboardView {
	if v.Sort == "" || !slices.ContainsFunc(columns(r), func(c column) bool { return c.key == v.Sort }) {
		v.Sort = r.Spec.Select.Metric
		v.Descending = !metrics.Named(r.Spec.Select.Metric).Loss
	}
	v.Page = min(max(v.Page, 1), pages(r))
	return v
}

func pages(r *record.Result) int {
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
// By the metric of selection, so do the candidates that could not have been selected.
func (v LeaderboardView) sheet(r *record.Result) sheet {
	s := sheet{labels: 2}
	all := columns(r)
	values := make([]float64, len(r.Candidates))
	for _, column := range all {
		var by sorter
		switch column.key {
		case "":
		case v.Sort:
			by = sorter{LeaderboardView{Sort: v.Sort, Descending: !v.Descending, Base: v.Base}.link(1), "ascending"}
			if v.Descending {
				by.order = "descending"
			}
			for i, c := range r.Candidates {
				values[i] = column.value(c)
			}
		default:
			by.link = LeaderboardView{Sort: column.key, Descending: column.falling, Base: v.Base}.link(1)
		}
		s.head = append(s.head, column.head)
		s.sorts = append(s.sorts, by)
	}
	sorted := table.Gather(r.Candidates, series.Floats(values).Order(v.Descending))
	if v.Sort == r.Spec.Select.Metric {
		sorted = firstWhere(sorted, func(c *record.Candidate) bool { return c.Standing.Ineligible == "" })
	}
	page := sorted[(v.Page-1)*candidatesPerPage:]
	page = slices.DeleteFunc(page[:min(len(page), candidatesPerPage)], func(c *record.Candidate) bool { return c == r.Chosen() })
	for _, c := range slices.Insert(page, 0, r.Chosen()) {
		line := sheetRow{marked: c == r.Chosen(), link: fmt.Sprintf("%s/candidates/%d", v.Base, c.ID)}
		for _, column := range all {
			line.cells = append(line.cells, column.text(c))
		}
		s.rows = append(s.rows, line)
	}
	return s
}

func leaderboardCaption(r *record.Result) string {
	whose := ""
	if r.Segments != nil {
		whose = "These are the candidates of the pooled model; the report has each card's. "
	}
	return whose + fmt.Sprintf("Means over %s, with the selected candidate kept on top. Behind is how far one trails the best in %s, in standard errors.",
		words.Count(r.Selected.Folds, "fold"), metrics.Named(r.Spec.Select.Metric).Label)
}
