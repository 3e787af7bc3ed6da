package features

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// plainOrder returns the levels in order if their names plainly have one, and otherwise nil.
// A few may stand outside it, as "n/a" does among lengths of employment.
func plainOrder(levels []string) []string {
	const (
		leastOrdered = 3
		mostOutside  = 2
	)
	for _, rank := range []func([]string) map[string]float64{rankOnScale, rankGrades, rankQuantities} {
		ranks := rank(levels)
		if len(ranks) < leastOrdered || len(levels)-len(ranks) > mostOutside {
			continue
		}
		ordered := slices.DeleteFunc(slices.Clone(levels), func(level string) bool {
			_, ranked := ranks[level]
			return !ranked
		})
		slices.SortStableFunc(ordered, func(a, b string) int { return cmp.Compare(ranks[a], ranks[b]) })
		return ordered
	}
	return nil
}

var scales = [][]string{
	strings.Fields("aaa aa+ aa aa- a+ a a- bbb+ bbb bbb- bb+ bb bb- b+ b b- ccc+ ccc ccc- cc c+ c c- d+ d d- e+ e e- f+ f f- g+ g g-"),
	{"very low", "low", "medium", "moderate", "high", "very high"},
	{"very poor", "poor", "fair", "good", "very good", "excellent"},
}

// rankOnScale ranks the levels that are words of one known scale.
func rankOnScale(levels []string) map[string]float64 {
	for _, scale := range scales {
		ranks := map[string]float64{}
		var hasWord bool // since letters alone are as often the initials of anything
		for _, level := range levels {
			if k := slices.Index(scale, strings.ToLower(level)); k >= 0 {
				ranks[level] = float64(k)
				hasWord = hasWord || len(level) > 1
			}
		}
		if hasWord {
			return ranks
		}
	}
	return nil
}

var gradePattern = regexp.MustCompile(`^([A-Z])(\d{0,2})$`)

// rankGrades ranks levels such as A1 to G5, if their letters start at A and skip none.
func rankGrades(levels []string) map[string]float64 {
	ranks := map[string]float64{}
	letters := map[byte]bool{}
	for _, level := range levels {
		if m := gradePattern.FindStringSubmatch(level); m != nil {
			number, _ := strconv.Atoi(m[2]) // 0 for none
			letters[level[0]] = true
			ranks[level] = float64(100*int(level[0]) + number)
		}
	}
	for k := range max(len(letters), 3) {
		if !letters[byte('A'+k)] {
			return nil
		}
	}
	return ranks
}

// quantityPattern has a comparison, a number, a sign of a range, and a unit.
var quantityPattern = regexp.MustCompile(`^(<=?|≤|under|below|less than|up to|>=?|≥|over|above|more than)? ?[$€£]?(\d[\d,]*(?:\.\d+)?)k?` +
	`( ?\+| ?(?:-|–|to) ?[$€£]?\d[\d,.]*k?)?(%|[dmy]|yrs?| [\pL ]+)?( ?\+)?$`)

// rankQuantities ranks levels such as "< 1 year", "2 years" and "18-25", which share a unit.
// Bare numbers in a text column are codes, and have no order.
func rankQuantities(levels []string) map[string]float64 {
	ranks := map[string]float64{}
	units := map[string]bool{}
	bare := 0
	for _, level := range levels {
		text := strings.ToLower(strings.TrimSpace(level))
		m := quantityPattern.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		x, err := strconv.ParseFloat(strings.ReplaceAll(m[2], ",", ""), 64)
		if err != nil {
			continue
		}
		if strings.Contains(text, "k") && !strings.Contains(m[4], "k") {
			x *= 1000
		}
		const nudge = 1e-3
		switch m[1] {
		case "":
		case "<", "<=", "≤", "under", "below", "less than", "up to":
			x -= nudge
		default:
			x += nudge
		}
		ranks[level] = x
		unit := strings.TrimSuffix(strings.TrimSuffix(m[4], " or more"), "s")
		if unit != "" {
			units[unit] = true
		}
		if text == m[2] {
			bare++
		}
	}
	if len(units) > 1 || bare == len(ranks) {
		return nil
	}
	return ranks
}
