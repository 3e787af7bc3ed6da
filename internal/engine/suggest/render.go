package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// yamlWriter is YAML with comments, which no encoder lines up.
type yamlWriter struct{ strings.Builder }

const commentColumn = 30

// line writes a setting with its reason. Either may be empty.
func (p *yamlWriter) line(text, why string) {
	// A line break in a column's name must not end its comment.
	why = strings.Map(func(r rune) rune {
		if !strconv.IsGraphic(r) {
			return ' '
		}
		return r
	}, why)
	switch {
	case why == "":
		fmt.Fprintln(p, text)
	case strings.TrimSpace(text) == "":
		fmt.Fprintf(p, "%s# %s\n", text, why)
	default:
		fmt.Fprintf(p, "%-*s # %s\n", commentColumn, text, why)
	}
}

var (
	plain      = regexp.MustCompile(`^([\pL_][\pL\d_.-]*|-?[1-9]\d*|0)$`)
	reserved   = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
	notInNames = regexp.MustCompile(`[^a-z0-9]+`)
)

// quote writes any text as a YAML scalar. Go's escapes are all YAML's too.
func quote(text string) string {
	if plain.MatchString(text) && !reserved.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// quoteFormula is quote, but leaves a ratio of plain names as people would type it.
func quoteFormula(text string) string {
	if plain.MatchString(strings.Replace(text, " / ", "_", 1)) {
		return text
	}
	return strconv.Quote(text)
}

func quoteAll(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// nameOf turns a file's name into an experiment's.
func nameOf(file string) string {
	stem, _, _ := strings.Cut(filepath.Base(file), ".")
	name := notInNames.ReplaceAllString(strings.ToLower(stem), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 63)], "-"), "model")
}

func (d *draft) render() []byte {
	p := &yamlWriter{}
	d.renderRows(p)
	p.line("name: "+quote(cmp.Or(d.Name, nameOf(d.File))), "also the registered model's name")
	p.line("dataset: "+quote(cmp.Or(d.Dataset, nameOf(d.File))), "what a server calls this data")
	d.renderRead(p)
	if len(d.ratios) > 0 {
		p.line("\n# derive:", "these ratios told more than the scorecard alone in a trial fit")
	}
	for _, line := range d.ratios {
		p.line("#   "+line, "")
	}
	d.renderOutcome(p)
	d.renderColumns(p)
	d.renderFeatures(p)
	if len(d.settings) > 0 {
		p.line("\nvalidation:", "")
	}
	for _, r := range d.settings {
		p.line("  "+r.text, r.why)
	}
	if d.scorecard() {
		p.line(fmt.Sprintf("\ngrid:\n  - {method: elastic_net, alpha: %v}", spec.StepsAlpha), "")
		p.line("\nselect:", "")
		p.line("  rule: best", "the penalty only smooths the points, since the bins are chosen already")
		p.line("  max_variables: 15", "")
		p.line("\n# scorecard: {round: true}", "whole points")
		return []byte(p.String())
	}
	p.line("\ngrid:\n  - method: lasso", "")
	if d.sparse() {
		p.line("  - {method: elastic_net, alpha: 0.5}", "no ridge, which would keep every sparse column")
	} else {
		p.line("  - method: ridge\n  - method: elastic_net", "")
	}
	p.line("\nselect:", "")
	p.line("  rule: one_se", "the simplest model that is about as good as the best")
	p.line("  # max_variables: 10", "")
	return []byte(p.String())
}

func (d *draft) scorecard() bool { return !d.numeric && !d.sparse() }

func (d *draft) sparse() bool { return slices.ContainsFunc(d.table.Columns, isSparse) }

func (d *draft) renderRows(p *yamlWriter) {
	if d.plan == nil {
		return
	}
	n := d.plan.Waterfall()
	p.line("", fmt.Sprintf("Of %s, %s would be used: %s for development, in %s, and %s for the holdout.",
		words.Count(n.Read, "row"), words.Whole(n.Development+n.Holdout),
		words.Whole(n.Development), words.Count(len(d.plan.Folds), "fold"), words.Whole(n.Holdout)))
	if n.Immature > 0 {
		p.line("", fmt.Sprintf("Left out: %s in months too recent to have outcomes.", words.Whole(n.Immature)))
	}
	if n.UnknownOutcome > 0 {
		p.line("", fmt.Sprintf("Left out: %s with an unknown outcome.", words.Whole(n.UnknownOutcome)))
	}
	if n.Purged > 0 {
		p.line("", fmt.Sprintf("Left out: %s of entities that recur, so that no outcome is on both sides of the holdout.", words.Whole(n.Purged)))
	}
	if n.Filtered > 0 {
		p.line("", fmt.Sprintf("Left out: %s with no date or a weight of 0.", words.Whole(n.Filtered)))
	}
	for _, warning := range d.warnings {
		p.line("", warning)
	}
	p.line("", "")
}

func (d *draft) renderRead(p *yamlWriter) {
	o := d.Read
	read := &yamlWriter{}
	for _, setting := range [][2]string{
		{"encoding", o.Encoding}, {"delimiter", o.Delimiter}, {"decimal", o.Decimal},
		{"date_order", o.DateOrder}, {"sheet", o.Sheet},
	} {
		if setting[1] != "" {
			read.line("  "+setting[0]+": "+quote(setting[1]), "")
		}
	}
	if o.HeaderRow != nil {
		read.line("  header_row: "+strconv.Itoa(*o.HeaderRow), "")
	}
	if len(o.Missing) > 0 {
		read.line("  missing: "+quoteAll(o.Missing), "")
	}
	if len(o.Types)+len(d.categories) > 0 {
		read.line("  types:", "")
	}
	for _, column := range slices.Sorted(maps.Keys(o.Types)) {
		read.line("    "+quote(column)+": "+o.Types[column].String(), "")
	}
	for _, r := range d.categories {
		read.line("    "+quote(r.text)+": text", "a category: "+r.why)
	}
	if read.Len() > 0 {
		p.WriteString("\nread:\n" + read.String())
	}
}

func (d *draft) renderOutcome(p *yamlWriter) {
	p.line("\noutcome:\n  column: "+quote(d.Outcome), "")
	switch {
	case d.fraction:
		p.line("  type: fraction", "it runs from 0 to 1, and so will the predictions; write numeric if it has no such bounds")
	case d.numeric:
		p.line("  type: numeric", d.outcomeWhy)
	default:
		p.line("  bad: "+quoteAll(d.Bad), d.outcomeWhy)
	}
	if len(d.Good) > 0 {
		p.line("  good: "+quoteAll(d.Good), "any other value is an unknown outcome")
	}
	if d.Time == "" {
		return
	}
	p.line("  known_after_months: "+strconv.Itoa(*d.KnownAfterMonths), "")
	if d.AsOf != 0 {
		p.line("  as_of: "+d.AsOf.String(), "when the outcomes were observed")
	} else {
		p.line("  # as_of: YYYY-MM", "when the outcomes were observed, if later than the file's last month")
	}
}

func (d *draft) renderColumns(p *yamlWriter) {
	p.line("", "")
	if d.Time == "" && len(d.roles)+len(d.audit) == 0 {
		p.line("columns: {}", "")
	} else {
		p.line("columns:", "none of these is a predictor")
	}
	if d.Time != "" {
		p.line("  time: "+quote(d.Time), "")
	} else if slices.ContainsFunc(d.columns, func(c table.Summary) bool { return c.Type == table.Date && c.Distinct > 1 }) {
		p.line("  ", d.worded("Rows are split at random. To test on later months instead, run init with --time."))
	}
	for _, role := range slices.Sorted(maps.Keys(d.roles)) {
		p.line("  "+role+": "+quote(d.roles[role].text), d.roles[role].why)
	}
	if len(d.audit) > 0 {
		p.line("  audit:", "results are given for each group")
	}
	for _, r := range d.audit {
		p.line("    - "+quote(r.text), r.why)
	}
}

func (d *draft) renderFeatures(p *yamlWriter) {
	p.line("\nfeatures:", "")
	if d.scorecard() {
		p.line("  encoding: steps", "a points scorecard, whose bins and points are chosen together")
		p.line("  # bins: {keep: champion}", "a retrain then changes the scorecard only for a significant gain")
	} else {
		p.line("  encoding: linear", "")
	}
	d.renderInclude(p)
	if len(d.excluded) > 0 {
		p.line("  exclude:", "every other column is a predictor")
	}
	// Like reasons stand together.
	byReason := func(a, b remark) int { return cmp.Compare(a.why, b.why) }
	for _, r := range slices.SortedStableFunc(slices.Values(d.excluded), byReason) {
		if r.text == "*" {
			r.text = "[*]" // alone, it would mean every column
		}
		p.line("    - "+quote(r.text), r.why)
	}
	for _, doubt := range d.doubts {
		p.line("  ", doubt)
	}
	if len(d.levels) > 0 {
		p.line("  rules:", "")
	}
	for _, c := range d.levels {
		// The room to spare is for the levels that later extracts add.
		p.line(fmt.Sprintf("    %s: {levels: %d}", quote(c.Name), min(c.Distinct+c.Distinct/10, spec.MaxLevels)),
			"a term for each level, however small its share")
	}
}

func (d *draft) renderInclude(p *yamlWriter) {
	all := remark{"*", "every column"}
	if slices.Contains(d.table.Names(), "*") {
		all = remark{"?*", "every column, since one is called *"}
	} else if len(d.included) == 0 {
		return
	}
	p.line("  include:", "")
	for _, r := range append([]remark{all}, d.included...) {
		p.line("    - "+quote(r.text), r.why)
	}
}
