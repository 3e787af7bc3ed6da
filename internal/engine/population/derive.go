package population

import (
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// filterByCondition keeps the rows for which rows.filter is true.
func (r reader) filterByCondition() error {
	condition := r.spec.Rows.Condition()
	if condition == nil {
		return nil
	}
	holds, err := condition.Test(r.table)
	if err != nil {
		return r.spec.Errorf("rows.filter", "%v", err)
	}
	r.Notices = append(r.Notices, absentLevels("rows.filter", condition, r.table)...)
	r.drop(func(row int) bool { return holds[row] == 0 })
	if open := r.drop(func(row int) bool { return math.IsNaN(holds[row]) }); open > 0 {
		r.Notices.Add("blank_in_filter", "",
			"Left out %s in which a blank leaves rows.filter neither true nor false. To keep them, write coalesce(condition, true).",
			words.Count(open, "row"))
	}
	return nil
}

// DerivedNotices tells of likely slips in the derived columns of a table, and of the predictors that they withhold.
func DerivedNotices(s *spec.Spec, t *table.Table) (notices notice.List) {
	derived := s.Derived()
	if len(derived.Names()) == 0 {
		return nil
	}
	for _, name := range derived.Names() {
		notices = append(notices, absentLevels("derive."+name, derived.Expression(name), t)...)
	}
	var withheld notice.List
	reasons := s.Withheld()
	for _, name := range slices.Sorted(maps.Keys(reasons)) {
		offered := slices.ContainsFunc(s.Features.Include, func(pattern string) bool { return spec.Matches(pattern, name) })
		if offered && !s.Features.Excludes(name) {
			withheld.Add("tied_to_role", name, "%s is not a predictor, because %s.", name, reasons[name])
		}
	}
	notices.AddEach(withheld, "These are not predictors, because derive ties them to a column that has a role: %s.")
	return notices
}

// absentLevels tells of text that an expression seeks in a column, and that no row has.
func absentLevels(key string, e *expression.Expression, t *table.Table) (notices notice.List) {
	p, err := e.Compile(expression.TypesOf(t))
	if err != nil {
		return nil // evaluating it has said so
	}
	columns := t.ByName()
	sought := p.SoughtLevels()
	var each notice.List
	for _, name := range slices.Sorted(maps.Keys(sought)) {
		levels := columns[name].Factor().Levels
		for _, level := range sought[name] {
			if len(levels) > 0 && !slices.Contains(levels, level) {
				each.Add("absent_value", name, "%s looks for %q, which no row of %s has; the nearest value is %q.",
					key, level, name, nearest.Name(level, slices.Sorted(slices.Values(levels))))
			}
		}
	}
	notices.AddEach(each, "An expression looks for many values that no row has, in %s.")
	return notices
}
