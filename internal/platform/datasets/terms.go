package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// The terms of the contract that one column keeps. docs/guides/datasets.md states them for users.
const (
	largeEffect  = 0.8 // as from no rows to 15%, or from 50% to 86%
	smallEffect  = 0.4 // as from no rows to 4%, for values of a kind that history lacks altogether
	scaleFactor  = 5
	unitFactor   = 20 // is enough by itself, where the unit is written otherwise or the column has one value a month
	outsideDates = 10 * 365
)

// comparison sets a column of some incoming months against the same column in history.
type comparison struct {
	Column
	now, past *columnProfile
	restated  bool // the dataset had these rows, and may now know more of them
	respelt   bool // the file does not write the unit that earlier files did
	periodic  bool
}

// terms describe a breach with its likely remedy, or return change{}. The first that is broken is reported.
var terms = []func(comparison) change{
	comparison.blanks, comparison.scale, comparison.signs, comparison.zeros, comparison.extremes,
	comparison.dates, comparison.spellings, comparison.newLevels, comparison.lostLevels,
}

func (c comparison) blanks() change {
	now, past := c.now.blanks(), c.past.blanks()
	blank := changef("is blank in %s of rows, against %s before", words.Percent(now.Rate()), words.Percent(past.Rate()))
	switch {
	case now.Exceeds(past, largeEffect):
		return blank.advise("check that the extract filled it")
	case past.Exceeds(now, largeEffect) && !c.restated && !c.Blank:
		return blank.advise("if a value now stands for a blank, name it in `missing`")
	}
	return change{}
}

// scale compares geometric means, which a change of unit multiplies exactly and a few large values barely move.
func (c comparison) scale() change {
	if c.Type != table.Number || c.now.nonZeros() == 0 || c.past.nonZeros() == 0 || c.past.isSerial() {
		return change{}
	}
	now, _ := c.now.logSize()
	past, variance := c.past.logSize()
	distance := math.Abs(now - past)
	standardError := math.Sqrt(max(variance, 0.25) * (1/c.now.nonZeros() + 1/c.past.nonZeros()))
	enough := c.now.nonZeros() >= 3 && c.past.nonZeros() >= 5
	broken := distance >= math.Log(scaleFactor) && distance >= 5*standardError && enough && !c.periodic
	if !broken && (distance < math.Log(unitFactor) || !c.respelt && !c.periodic) {
		return change{}
	}
	remedy := "convert it to the earlier unit"
	if c.Unit == percent && now > past {
		remedy = "earlier files wrote a percent sign, which divides by 100: write it, or write fractions"
	}
	direction := "larger"
	if now < past {
		direction = "smaller"
	}
	return changef("is about %s times %s than before, typically %s against %s",
		words.Digits(math.Exp(distance), 2), direction, words.Short(math.Exp(now), 3), words.Short(math.Exp(past), 3)).advise(remedy)
}

func (c comparison) signs() change {
	now, past := c.now.share(c.now.negatives), c.past.share(c.past.negatives)
	effect := largeEffect
	if past.Count == 0 {
		effect = smallEffect
	}
	if c.Type != table.Number || c.periodic || !now.Exceeds(past, effect) && !past.Exceeds(now, largeEffect) {
		return change{}
	}
	return changef("is negative in %s of rows, against %s before",
		words.Percent(now.Rate()), words.Percent(past.Rate())).
		advise("check its sign or, if a code stands for a blank, name it in `missing`")
}

func (c comparison) zeros() change {
	now, past := c.now.share(c.now.zeros), c.past.share(c.past.zeros)
	if c.Type != table.Number || c.periodic || !now.Exceeds(past, largeEffect) && (c.restated || !past.Exceeds(now, largeEffect)) {
		return change{}
	}
	return changef("is 0 in %s of rows, against %s before",
		words.Percent(now.Rate()), words.Percent(past.Rate())).
		advise("check that it is coded as before, and that blanks were not filled with 0")
}

// extremes finds a code such as 9999 that many rows share, far above any earlier value.
func (c comparison) extremes() change {
	shared := c.now.share(c.now.levels[table.FormatNumber(c.now.most)])
	if c.Type != table.Number || c.periodic || c.now.most < scaleFactor*max(c.past.most, 1) || !shared.Exceeds(c.past.share(0), smallEffect) {
		return change{}
	}
	return changef("is %s in %s of rows, and was at most %s before",
		table.FormatNumber(c.now.most), words.Percent(shared.Rate()), table.FormatNumber(c.past.most)).
		advise("if that stands for a blank, name it in `missing`")
}

// dates finds a date such as 1900-01-01 or 9999-12-31, far outside those before it.
func (c comparison) dates() change {
	margin := outsideDates + c.past.most - c.past.least
	if c.Type != table.Date || c.past.known < fewestRows || c.now.least >= c.past.least-margin && c.now.most <= c.past.most+margin {
		return change{}
	}
	return changef("runs from %s to %s, against %s to %s before",
		table.FormatDate(c.now.least), table.FormatDate(c.now.most), table.FormatDate(c.past.least), table.FormatDate(c.past.most)).
		advise("check its years, and leave unknown dates blank")
}

// unseen returns the levels that history lacks, the commonest first, and their rows.
func (c comparison) unseen() (levels []string, rows float64) {
	for _, level := range commonestFirst(c.now.levels) {
		if c.past.levels[level] == 0 {
			levels = append(levels, level)
			rows += c.now.levels[level]
		}
	}
	return levels, rows + c.now.unlisted
}

func (c comparison) keepsLevels() bool { return c.past.hasLevels(c.Type) && !c.periodic }

// spellings finds a level that has taken the place of one that differs only in case or spaces.
func (c comparison) spellings() change {
	if c.Type != table.Text || !c.past.hasLevels(c.Type) {
		return change{}
	}
	earlier := map[string]string{}
	for _, level := range slices.Backward(commonestFirst(c.past.levels)) {
		earlier[letters(level)] = level
	}
	unseen, _ := c.unseen()
	for _, level := range unseen {
		old, ok := earlier[letters(level)]
		if ok && c.past.levels[old] >= 3 && c.now.levels[level] > c.now.levels[old] {
			return changef("has %.60q where it had %.60q", level, old).
				advise("spell it as before, or a model will take them for two levels")
		}
	}
	return change{}
}

func (c comparison) newLevels() change {
	unseen, rows := c.unseen()
	if !c.keepsLevels() || !c.now.share(rows).Exceeds(c.past.share(c.past.singles()), largeEffect) {
		return change{}
	}
	return changef("has values that it did not have before in %s of rows: %s",
		words.Percent(c.now.share(rows).Rate()), firstFew(quoted(unseen), ", ")).
		advise("check that it is coded as before")
}

// lostLevels finds a common level that is gone, where another has come in its place or a single one is left.
func (c comparison) lostLevels() change {
	if !c.keepsLevels() {
		return change{}
	}
	unseen, _ := c.unseen()
	for _, level := range commonestFirst(c.past.levels) {
		past := c.past.share(c.past.levels[level])
		expected := past.Rate() * c.now.known
		switch {
		case c.now.levels[level] > 0 || expected < 10:
		case len(unseen) > 0 && c.now.levels[unseen[0]] >= expected/2:
			return changef("has %.60q and no longer %.60q", unseen[0], level).
				advise("if they are the same, spell it as before")
		case past.Exceeds(c.now.share(0), 1.5*largeEffect):
			return changef("is never %.60q, as %s of rows were before",
				level, words.Percent(past.Rate())).
				advise("check that the extract is whole")
		}
	}
	return change{}
}

func commonestFirst(counts map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

// letters leaves out what separates words, and the case. Signs stay, since A+ is not A.
func letters(level string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, level)
}

func quoted(texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = fmt.Sprintf("%.60q", text)
	}
	return all
}
