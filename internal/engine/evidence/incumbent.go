package evidence

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// IncumbentScores reads today's score in some rows, as numbers that rise with the risk. A blank
// is NaN. Where the score is a grade, it also returns the grades from the lowest to the highest.
func IncumbentScores(s *spec.Spec, c *table.Column) (scores []float64, order []string, err error) {
	if c.Type == table.Text || s.Incumbent.Order != nil {
		scores, order, err = ranksOfGrades(s, c)
	} else {
		scores = slices.Clone(c.Floats())
	}
	if s.Incumbent.Higher == spec.Safer {
		for i := range scores {
			scores[i] = -scores[i]
		}
	}
	return scores, order, err
}

func ranksOfGrades(s *spec.Spec, c *table.Column) (ranks []float64, order []string, err error) {
	graded := slices.DeleteFunc(table.Sequence(c.Len()), func(row int32) bool { return c.Missing(int(row)) })
	groups := c.Factor().Groups(graded)
	order = s.Incumbent.Order
	if order == nil {
		for _, g := range groups {
			order = append(order, g.Name)
		}
		if !sortGrades(order) {
			return nil, nil, s.Errorf("incumbent.column", "%q holds %s, which have no plain order; "+
				"list them from the lowest to the highest in incumbent.order", c.Name, words.List(order))
		}
	}
	spellings := table.NewSpellings(order)
	ranks = slices.Repeat([]float64{math.NaN()}, c.Len())
	for _, g := range groups {
		rank := slices.Index(order, spellings.Respell(g.Name))
		if rank < 0 {
			return nil, nil, s.Errorf("incumbent.order", "lacks %.80q, which is a value of %q; add it, or list it in read.missing", g.Name, c.Name)
		}
		for _, row := range g.Rows {
			ranks[row] = float64(rank)
		}
	}
	return ranks, order, nil
}

var gradePattern = regexp.MustCompile(`^([A-Za-z]?)(\d{0,3})$`)

// sortGrades sorts grades such as A1 to G5 by letter and then by number. It reports false
// for any others, such as AAA to B or H, M and L, whose order is not the alphabet's.
func sortGrades(grades []string) bool {
	letters, numbers := map[string]string{}, map[string]int{}
	var used []byte
	for _, grade := range grades {
		parts := gradePattern.FindStringSubmatch(grade)
		if parts == nil {
			return false
		}
		letters[grade] = strings.ToUpper(parts[1])
		numbers[grade], _ = strconv.Atoi(parts[2]) // a letter alone has 0
		used = append(used, cmp.Or(letters[grade], "0")[0])
	}
	slices.Sort(used)
	used = slices.Compact(used)
	for i := 1; i < len(used); i++ {
		if used[i]-used[i-1] > 2 { // a small book may lack one letter
			return false
		}
	}
	slices.SortStableFunc(grades, func(a, b string) int {
		return cmp.Or(cmp.Compare(letters[a], letters[b]), cmp.Compare(numbers[a], numbers[b]))
	})
	return true
}

// AgainstIncumbent tests the input's scores against today's, on the rows that have one.
func AgainstIncumbent(in Input, theirs []float64) *record.Incumbent {
	scored := slices.DeleteFunc(table.Sequence(len(theirs)), func(i int32) bool { return math.IsNaN(theirs[i]) })
	found := &record.Incumbent{Unscored: len(theirs) - len(scored)}
	switch {
	case len(theirs) == 0:
		found.Untested = "there is no holdout"
	case len(scored) == 0:
		found.Untested = "it is blank in every row of the holdout"
	default:
		var err error
		found.Test, err = Paired(in.take(scored), table.Gather(theirs, scored))
		if err != nil {
			found.Untested = err.Error()
		}
	}
	return found
}

func (f *findings) ofIncumbent() {
	if f.Incumbent == nil {
		return
	}
	const code = "incumbent"
	column, t := f.Spec.Incumbent.Column, f.Incumbent.Test
	switch {
	case t == nil:
		f.found.Add(code, column, "The model was not tested against %s, because %s.", column, f.Incumbent.Untested)
	case f.binary && t.Theirs < 0.5:
		f.found.Add(code, column, "The AUC of %s is %s, which is worse than chance and flatters the model. Check incumbent.higher.",
			column, words.Metric(t.Theirs))
	case t.Result == record.Worse:
		f.found.Add(code, column, "On the holdout it does significantly worse than %s: %s %s against %s.",
			column, strings.ToUpper(t.Metric), words.Digits(t.Ours, 3), words.Digits(t.Theirs, 3))
	}
}
