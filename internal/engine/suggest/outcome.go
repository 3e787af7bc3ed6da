package suggest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Pairs of values in which the second says that the outcome happened.
var yesAndNo = [][2]string{{"0", "1"}, {"-1", "1"}, {"false", "true"}, {"n", "y"}, {"no", "yes"}, {"f", "t"}, {"否", "是"}}

var (
	meansBad  = names.HasWords(`bad|default(ed|er)?|charged? ?off|chg ?off|writ(e|ten) ?off|delinquent|fraud|poor`, "违约", "坏")
	meansGood = names.HasWords(`good|(re)?paid|approved|accepted|performing|creditworthy|creditability|no|not|non`,
		"好", "正常", "未", "不", "非")
)

// readOutcome decides the outcome's type and its bad values, or asks for them.
// A wrong guess would turn the whole model round.
func (d *draft) readOutcome() error {
	c, err := d.table.Column(d.Outcome)
	if err != nil {
		return err
	}
	summary := d.columns[slices.Index(d.table.Names(), d.Outcome)]
	switch {
	case summary.Distinct < 2:
		const message = "the outcome %q does not vary, so there is nothing to predict; name another column with --outcome"
		return errors.New(d.worded(message, d.Outcome))
	case len(d.Bad) > 0:
		return nil
	case c.Type == table.Number && summary.Distinct > 2 && len(d.Good) == 0:
		d.numeric = true
		d.outcomeWhy = d.worded("it takes %s; for good and bad, run init with --bad and --good",
			words.Count(summary.Distinct, "value"))
		d.fraction = !slices.ContainsFunc(c.Floats(), func(y float64) bool { return y < 0 || y > 1 })
		return nil
	}

	rows := map[string]int{}
	for row := range c.Len() {
		if !c.Missing(row) {
			rows[c.String(row)]++
		}
	}
	values := slices.Sorted(maps.Keys(rows))
	bad := plainlyBad(d.Outcome, values)
	if bad != "" && !slices.Contains(d.Good, bad) {
		d.Bad = []string{bad}
		d.outcomeWhy = words.Count(rows[bad], "row") + "; a higher prediction means that this is likelier"
		return nil
	}
	remedy := d.worded("Say so with --bad VALUE")
	if len(values) > 2 {
		remedy = d.worded("Give --bad and --good once for each value; the rest will count as unknown")
	}
	for i, value := range values {
		values[i] = fmt.Sprintf("%.40q (%s)", value, words.Count(rows[value], "row"))
	}
	return fmt.Errorf("which value of %q is bad? It holds %s. %s", d.Outcome, words.List(values), remedy)
}

// plainlyBad returns the one of two values that is bad, if their words leave no doubt.
func plainlyBad(column string, values []string) string {
	if len(values) != 2 {
		return ""
	}
	isBad := func(value string) bool { return meansBad(value) && !meansGood(value) }
	for i, value := range values {
		other := values[1-i]
		happened := slices.Contains(yesAndNo, [2]string{strings.ToLower(other), strings.ToLower(value)})
		if happened && !meansGood(column) || isBad(value) && !isBad(other) {
			return value
		}
	}
	return ""
}

// excludeAddends leaves out two columns that add up to a numeric outcome. The
// smaller may look harmless alone.
func (d *draft) excludeAddends() {
	const fewestRows, mostColumns = 20, 1000
	if !d.numeric || d.table.Rows() < fewestRows || len(d.columns) > mostColumns {
		return
	}
	outcome, _ := d.table.Column(d.Outcome) // readOutcome has found it
	columns := slices.DeleteFunc(slices.Clone(d.table.Columns), func(c *table.Column) bool {
		return c.Type != table.Number || d.decided[c.Name]
	})
	for i, a := range columns {
		for _, b := range columns[:i] {
			if addUp(b, a, outcome) {
				why := fmt.Sprintf("a leak: %s plus %s is the outcome", b.Name, a.Name)
				d.exclude(b.Name, why)
				d.exclude(a.Name, why)
			}
		}
	}
}

// addUp reports whether a + b is the sum in most rows, and differs from it in none.
func addUp(a, b, sum *table.Column) bool {
	agree := 0
	for row := range sum.Len() {
		size := sum.Float(row)
		gap := a.Float(row) + b.Float(row) - size
		switch {
		case gap*gap <= 1e-18*size*size:
			agree++
		case gap*gap > 0: // not so for a blank
			return false
		}
	}
	return 2*agree > sum.Len()
}
