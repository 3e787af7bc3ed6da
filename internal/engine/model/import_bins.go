package model

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// entry is one member of a line's bin. The line's rows count towards its first.
type entry struct {
	line
	member
}

// importedVariable gathers a predictor's bins, in the model's order, with their points.
type importedVariable struct {
	Predictor
	entries []entry
	points  []float64
	notes   *notice.List
}

func importPredictor(lines []line, factor float64, notes *notice.List) (Predictor, error) {
	c := &importedVariable{notes: notes}
	c.Name, c.Encoding = lines[0].variable, features.Steps
	for _, l := range lines {
		for _, m := range splitMembers(l.bin) {
			c.entries = append(c.entries, entry{l, m})
			l.rows, l.bads = 0, 0
		}
	}
	// Text whose levels are written as ranges has a bin for other levels, and a number has none.
	var perUnit float64
	var err error
	if c.find(otherBin) == nil && slices.ContainsFunc(c.entries, entry.isRange) {
		c.Type = table.Number
		perUnit, err = c.addNumbers()
	} else {
		c.Type = table.Text
		err = c.addLevels()
	}
	if err != nil {
		return Predictor{}, err
	}
	listed := len(c.Bins)
	if c.Type == table.Text {
		err = c.addRest(otherBin, otherWord, "(unseen)", "a level that it does not list")
	}
	if err := cmp.Or(err, c.addRest(blankBin, blankWord, blankLabel, "a blank")); err != nil {
		return Predictor{}, err
	}
	if perUnit != 0 {
		return c.linear(perUnit, factor)
	}
	for _, points := range c.points {
		c.Flags = append(c.Flags, -points/factor)
	}
	c.Average = c.meanContribution(listed)
	return c.Predictor, nil
}

func (c *importedVariable) add(label string, e entry) {
	c.Bins = append(c.Bins, features.Bin{Label: label, Rows: e.rows, Bads: e.bads})
	c.points = append(c.points, e.points)
}

func (c *importedVariable) find(pattern *regexp.Regexp) (found []entry) {
	for _, e := range c.entries {
		if e.is(pattern) {
			found = append(found, e)
		}
	}
	return found
}

// addRest adds the bin of blanks or of other levels: the table's own, one that a word such as
// Missing stands for, or else one with the fewest points, so that what is unknown is never favoured.
func (c *importedVariable) addRest(own, word *regexp.Regexp, label, what string) error {
	found := c.find(own)
	if found == nil {
		found = c.find(word)
		if found != nil && c.Type == table.Text {
			found[0].rows, found[0].bads = 0, 0 // they are counted in its level
			c.notes.Add("read_as", c.Name, "The bin %q is that level, and also takes %s.", found[0].text, what)
		}
	}
	switch {
	case len(found) > 1:
		return found[1].errorf("it overlaps %q, since both take %s; keep one", found[0].bin, what)
	case found == nil:
		least := slices.Min(c.points)
		c.notes.Add("no_bin", c.Name, "It has no bin %s, so %s gets its fewest points, %s.", label, what, table.FormatNumber(least))
		found = []entry{{line: line{points: least}}}
	}
	c.add(label, found[0])
	return nil
}

// meanContribution is what reasons are measured from. Without counts of rows, the first listed bins weigh alike.
func (c *importedVariable) meanContribution(listed int) (mean float64) {
	total := c.Weight()
	for bin, b := range c.Bins {
		if total > 0 {
			mean += b.Rows / total * c.ofBin(bin)
		} else if bin < listed {
			mean += c.ofBin(bin) / float64(listed)
		}
	}
	return mean
}

const perUnitMisplaced = "only a number's one range, (-inf, inf), can have points_per_unit"

func (c *importedVariable) addLevels() error {
	declared := c.find(otherBin) != nil
	counted := slices.ContainsFunc(c.entries, func(e entry) bool { return e.rows > 0 })
	seen := map[string]string{}
	var last line // of the bin that was added last
	var doubtful string
	for _, e := range c.entries {
		level := reading.Clean(e.text)
		switch {
		case e.perUnit != 0:
			return e.errorf(perUnitMisplaced)
		case e.is(blankBin), e.is(otherBin):
			continue
		case level == "":
			return e.errorf("it has an empty level; write %s for blanks", blankLabel)
		case seen[level] != "":
			return e.errorf("it overlaps %.60q, since both list %q; keep the level in one", seen[level], level)
		case e.is(spreadsheetDate):
			return e.errorf("this is a date, as a spreadsheet makes of a level such as 1-2; format the column as text and type it again, " +
				"or put it in double quotes if the data does hold this")
		case !declared && e.is(vagueRange):
			return e.errorf("write a range so that it shows which ends it includes, with plain numbers, as in [18, 26) or >= 65; " +
				"or, if the data holds this very text, give the variable a bin (other)")
		case !counted && !e.quoted && (e.isRange() || strings.ContainsAny(level, "|,;")):
			doubtful = cmp.Or(doubtful, level)
		}
		seen[level] = e.bin
		if e.bin != last.bin {
			c.add("", e)
			last = e.line
		}
		b := &c.Bins[len(c.Bins)-1]
		b.Levels = append(b.Levels, level)
	}
	if doubtful != "" {
		c.notes.Add("read_as", c.Name, "%q is one level of text. Put %q between levels, and give a number no bin (other).", doubtful, memberSeparator)
	}
	for i := range c.Bins {
		slices.Sort(c.Bins[i].Levels)
		c.Bins[i].Label = features.LevelsLabel(c.Bins[i].Levels)
	}
	c.Unseen = len(c.Bins)
	if !declared && c.Bins == nil {
		return c.entries[0].errorf("the variable has no other bin; add one for the values that are not blank")
	}
	return nil
}

func (e entry) interval() (r interval, clipped, ok bool) {
	text, clipped := strings.CutPrefix(e.text, clippedPrefix)
	r, ok = parseInterval(text)
	return r, clipped, ok && !e.quoted
}

func (e entry) isRange() bool {
	_, _, ok := e.interval()
	return ok
}

// span is an entry that is a range.
type span struct {
	entry
	numbers interval
}

// addNumbers adds a number's ranges and special values, and returns its points for each unit.
func (c *importedVariable) addNumbers() (perUnit float64, err error) {
	var spans []span
	var specials []entry
	for _, e := range c.entries {
		r, clipped, isRange := e.interval()
		switch {
		case e.perUnit != 0 && !isRange:
			return 0, e.errorf(perUnitMisplaced)
		case isRange && !clipped && r.from() >= r.to(), clipped && !(r.hasLow && r.hasHigh && r.low <= r.high):
			return 0, e.errorf("the range holds no number; write its lower end first")
		case clipped:
			c.Clip = &features.Range{Min: r.low, Max: r.high}
			spans = append(spans, span{e, interval{low: math.Inf(-1), high: math.Inf(1)}})
		case isRange:
			spans = append(spans, span{e, r})
		case e.is(specialBin):
			x, err := strconv.ParseFloat(specialBin.FindStringSubmatch(e.text)[1], 64)
			if err != nil || slices.Contains(c.Special, x) {
				return 0, e.errorf("the value is listed twice, or is too large; keep one")
			}
			c.Special = append(c.Special, x)
			specials = append(specials, e)
		case !e.is(blankBin) && !e.is(blankWord):
			return 0, e.errorf("the variable has ranges, so each bin must be a range such as [18, 26) or >= 65, one number, or %s; "+
				"write numbers with a decimal point and no separators", blankLabel)
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.numbers.from(), b.numbers.from()) })
	if err := c.checkCover(spans); err != nil {
		return 0, err
	}
	for _, s := range spans {
		if s.perUnit != 0 && len(spans) > 1 {
			return 0, s.errorf(perUnitMisplaced)
		}
		c.add(s.numbers.String(), s.entry)
	}
	for _, s := range spans[:len(spans)-1] {
		c.Cuts = append(c.Cuts, s.numbers.to())
	}
	for i, e := range specials {
		c.add(table.FormatNumber(c.Special[i]), e)
	}
	if spans[0].perUnit == 0 {
		c.Clip = nil
	}
	return spans[0].perUnit, nil
}

// checkCover refuses ascending ranges unless every number falls in just one, or is a special value.
func (c *importedVariable) checkCover(spans []span) error {
	before := span{numbers: interval{high: math.Inf(-1)}}
	for _, s := range append(slices.Clone(spans), span{numbers: interval{low: math.Inf(1)}}) {
		gap := interval{before.numbers.high, s.numbers.low, !before.numbers.hasHigh && before.bin != "", !s.numbers.hasLow && s.bin != ""}
		switch {
		case s.numbers.from() < before.numbers.to():
			return s.errorf("it overlaps %q; make one start where the other ends, as [0, 10) and [10, 20) do", before.bin)
		case s.numbers.from() == before.numbers.to(), gap.low == gap.high && slices.Contains(c.Special, gap.low):
			before = s
		default:
			return usererr.InvalidFile.Errorf("", "variable %.60q has a gap: no bin holds the numbers in %s; "+
				"its ranges must run from -inf to inf, each starting where the last ends", c.Name, gap)
		}
	}
	return nil
}

// linear finishes a variable with points for each unit. A table does not give its mean, so reasons are
// measured from the value that gets a blank's points. That is the mean where development had no blanks.
func (c *importedVariable) linear(perUnit, factor float64) (Predictor, error) {
	if c.find(blankBin) == nil && c.find(blankWord) == nil {
		return Predictor{}, c.entries[0].errorf("a variable with points_per_unit needs a bin %s, with the points of a blank", blankLabel)
	}
	c.Encoding = features.Linear
	c.Coefficient = -perUnit / factor
	c.Fill = (c.points[c.Missing()] - c.points[0]) / perUnit
	if tooLarge(c.Fill) {
		return Predictor{}, c.entries[0].errorf("its points_per_unit is too small to count; write 0")
	}
	c.Flags = []float64{-c.points[0] / factor}
	for _, points := range c.points[1:] {
		c.Flags = append(c.Flags, -points/factor-c.Coefficient*c.Fill)
	}
	c.Average = c.meanContribution(1)
	if c.Weight() == 0 || c.Bins[c.Missing()].Rows > 0 {
		c.notes.Add("no_mean", c.Name, "The table does not give its mean, so it is a reason where it gets fewer points than a blank.")
	}
	return c.Predictor, nil
}
