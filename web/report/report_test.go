package report

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

func loans() *table.Table {
	return book.Generate(book.Options{Rows: 12000, Months: 60, Seed: 1, End: table.Month(2025*12 + 11)})
}

func run(t testing.TB, text string, data *table.Table) *record.Result {
	t.Helper()
	s, err := spec.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	r, err := validation.Run(context.Background(), s, data, validation.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r.Result
}

// broken finds undefined numbers, failed formats, scripts, inline styles and anything fetched from elsewhere.
var broken = regexp.MustCompile(`NaN|\bInf\b|%!|<script|https?:|src=|url\(| style=`)

func render(t *testing.T, r *record.Result) string {
	t.Helper()
	return markup(t, document(Alone(r)))
}

func markup(t *testing.T, c templ.Component) string {
	t.Helper()
	var page strings.Builder
	if err := c.Render(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	if found := broken.FindStringIndex(page.String()); found != nil {
		t.Errorf("the markup holds %.80s", page.String()[max(0, found[0]-40):])
	}
	return page.String()
}

// holds looks for each of the texts between bars.
func holds(t *testing.T, page, texts string) {
	t.Helper()
	for want := range strings.SplitSeq(texts, "|") {
		if !strings.Contains(page, want) {
			t.Errorf("the markup lacks %q", want)
		}
	}
}

func TestEachKindOfRunShowsWhatItHas(t *testing.T) {
	const (
		dated   = "name: n\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued, id: loan_id, region: region}\n"
		undated = "name: n\noutcome: {column: default}\nfeatures: {include: [dti, late_30, purpose]}\n"
		lasso   = "grid: {method: lasso, lambda: {count: 10}}\n"
	)
	for name, c := range map[string]struct{ spec, has, lacks string }{
		"scorecard": {book.WoESpec,
			"Selected: |Not yet mature|Outcomes not yet known|ROC curve|Validation curve|Coefficient paths|Order of entry|Would come next|KS by month|AUC by region|passes every gate|Coefficients fold by fold|WoE|Recent payments were late|Holdout by age_band|Left out", "Residuals|champion</h2>|Lineage"},
		"numeric": {"name: n\noutcome: {column: dti, type: numeric, known_after_months: 0}\ncolumns: {time: issued}\nfeatures: {include: [utilisation, housing]}\n" + lasso,
			"Residuals|Mean dti| per 1", "ROC|Points|bad rate"},
		"benchmark":   {dated + "validation: {folds: 3}\ngrid: [{method: ridge, lambda: 0.1}, {method: trees, rounds: 20}]", "as a benchmark|Beside the model|Validation loss by round|only a benchmark", "TreeSHAP"},
		"trees":       {undated + "grid: {method: trees, early_stopping: 3}", "Selected: trees|Early stopping dropped 3|Gains fold by fold|TreeSHAP", "Beside the model|more bin"},
		"undated":     {undated + lasso, "Fold 5|at random|ROC curve", "by month"},
		"by region":   {dated + lasso + "validation: {scheme: leave_region_out, folds: 3}", "Folds, pooled by region|Midlands|Holdout by region", "at random"},
		"solvers":     {undated + "grid: [{method: lasso, lambda: 0.001, solver: [fista, adam]}, {method: unpenalized}]", "Where each solver ended|Objective still to lose|solver adam|Standard errors of candidate 3", "Validation curve"},
		"purged":      {"name: n\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued, id: loan_id, entity: income}\n" + lasso, "No outcome of one income is on both sides| purged", "Regions and groups"},
		"no signal":   {dated + lasso + "features: {include: app_logins}", "No variable was selected|no signal", `id="variables"`},
		"nothing out": {undated + "validation: {folds: 0, holdout_fraction: 0}\ngrid: {method: unpenalized}", "There is no holdout|In the model|It fails|Standard errors", `id="performance"|id="selection"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, c.spec, loans())
			page := render(t, r)
			holds(t, page, c.has)
			for _, part := range []templ.Component{Leaderboard(r, LeaderboardView{}), Candidate(r, r.Candidate(1)), Candidate(r, r.Candidate(len(r.Candidates))), SideBySide("a", r, "b", r)} {
				markup(t, part)
			}
			if found := regexp.MustCompile(c.lacks).FindString(page); found != "" {
				t.Errorf("the report has %q", found)
			}
		})
	}
}

func TestAnOnlineUpdateIsReportedWithoutFolds(t *testing.T) {
	parent := run(t, book.WoESpec, loans())
	later := book.Generate(book.Options{Rows: 12600, Months: 63, Seed: 1, End: table.Month(2026*12 + 2)})
	updated, err := validation.Update(t.Context(), parent.Spec, later, validation.Options{}, parent)
	if err != nil {
		t.Fatal(err)
	}
	r := updated.Result
	holds(t, render(t, r), "This is an online update|ROC curve|Drift of the score")
	markup(t, Leaderboard(r, LeaderboardView{}))
	markup(t, Candidate(r, r.Candidate(1)))
	markup(t, SideBySide("parent", parent, "update", r))
}

func TestUsersTextStaysText(t *testing.T) {
	const attack = `"><script>`
	data := loans()
	for i, column := range data.Columns {
		if column.Type == table.Text {
			values := make([]string, column.Len())
			for row := range values {
				values[row] = attack + column.String(row)
			}
			data.Columns[i] = table.NewStrings(column.Name, values)
		}
		data.Columns[i].Name += attack
	}
	r := run(t, strings.ReplaceAll(`name: n
outcome: {column: 'default!', known_after_months: 12}
columns: {time: 'issued!', id: 'loan_id!', region: 'region!', audit: 'age_band!'}
features: {rules: {"*": {family: '!', reason: '!'}, 'purpose!': {force: true}}}
grid: {method: lasso, lambda: {count: 10}}`, "!", attack), data)
	names := []string{attack}
	for _, c := range []templ.Component{
		Leaderboard(r, LeaderboardView{Sort: attack, Base: attack}), Candidate(r, r.Candidate(5)), SideBySide(attack, r, attack, r),
		document(Run{r, []gates.Gate{{Title: attack, Status: gates.Failed, Detail: attack}}, &gates.Comparison{Added: names, Untested: attack},
			&Version{Standing: Standing{State: attack, Overridden: []string{attack}}, Lineage: []Fact{{attack, attack, attack}}, Reviews: []Review{{By: attack, Comment: attack, Conditions: attack, Override: attack}}}}),
	} {
		markup(t, c)
	}
	if !strings.Contains(render(t, r), "&lt;script&gt;business") {
		t.Error("a level is not shown as text")
	}
}

func TestLeaksComeFirstAndAreNeverFolded(t *testing.T) {
	r := &record.Result{Spec: &spec.Spec{}}
	for range 20 {
		r.Notices = append(r.Notices, notice.Notice{Code: "constant"}, notice.Notice{Code: "leak"})
	}
	if first, rest := notices(r); len(first) != 20 || len(rest) != 20 || first[19].Code != "leak" {
		t.Errorf("first %v, rest %v", first, rest)
	}
}

func BenchmarkHTML(b *testing.B) {
	r := run(b, "name: n\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued, id: loan_id, region: region}", loans())
	for b.Loop() {
		if _, err := HTML(Alone(r)); err != nil {
			b.Fatal(err)
		}
	}
}
