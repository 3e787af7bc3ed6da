package model

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// This file has the notation of a points table's column `bin`, for writing and for reading.

const (
	memberSeparator = " | "
	blankLabel      = "(missing)"
	clippedPrefix   = "clipped to "
	plainNumber     = `[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`
	monthName       = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`
)

var (
	// The export's own words, whose case matters since data may have a level called (Missing).
	blankBin = regexp.MustCompile(`^\(missing\)( with .*)?$`)
	otherBin = regexp.MustCompile(`^\((other|unseen)\)$`)
	// What people type for them.
	blankWord = regexp.MustCompile(`(?i)^\(?(missing|blank|null|na|n/a)\)?$`)
	otherWord = regexp.MustCompile(`(?i)^\(?(other|others|all others?|unseen|else)\)?$`)

	specialBin    = regexp.MustCompile(`(?i)^(` + plainNumber + `)( with .*)?$`)
	intervalBin   = regexp.MustCompile(`(?i)^([\[(]) *(` + plainNumber + `|-inf) *[,;] *(` + plainNumber + `|\+?inf) *([\])])$`)
	comparisonBin = regexp.MustCompile(`(?i)^([<>])(=?) *(` + plainNumber + `)$`)
	mathSymbols   = strings.NewReplacer("≤", "<=", "≥", ">=", "−", "-", "∞", "inf")

	// vagueRange matches a range that does not say which ends it includes, or whose numbers are not plain.
	vagueRange = regexp.MustCompile(`(?i)^(-?[\d.,]+%? *(-|–|to|\.\.) *-?[\d.,]+%?|[\d.,]+%? *\+|(under|over|below|above|[<>≤≥]=?) *-?[\d., ]+%?|[\[(].*\d.*[,;].*[\])])$`)
	// spreadsheetDate matches what a spreadsheet makes of a level such as 1-2.
	spreadsheetDate = regexp.MustCompile(`(?i)^(\d\d?[-. ]+` + monthName + `|` + monthName + `[-. ]+\d\d|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})$`)
)

// joinLevels writes a bin's levels, with quotes around any that would be read as something else.
func joinLevels(levels []string) string {
	written := make([]string, len(levels))
	for i, level := range levels {
		written[i] = level
		isWord := blankBin.MatchString(level) || otherBin.MatchString(level) || spreadsheetDate.MatchString(level)
		if isWord || strings.Contains(" "+level+" ", memberSeparator) || strings.IndexAny(level, `"'`) == 0 {
			written[i] = strconv.Quote(level)
		}
	}
	return strings.Join(written, memberSeparator)
}

// member is one level, range, special value or word of a bin.
type member struct {
	text   string
	quoted bool // and so a level, whatever it looks like
}

func (m member) is(pattern *regexp.Regexp) bool { return !m.quoted && pattern.MatchString(m.text) }

func splitMembers(bin string) (members []member) {
	for bin != "" {
		if quoted, err := strconv.QuotedPrefix(bin); err == nil && bin[0] == '"' {
			rest, parted := strings.CutPrefix(bin[len(quoted):], memberSeparator)
			if parted || rest == "" {
				level, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
				members = append(members, member{level, true})
				bin = rest
				continue
			}
		}
		var text string
		text, bin, _ = strings.Cut(bin, memberSeparator)
		members = append(members, member{text: strings.TrimSpace(text)})
	}
	return members
}

// interval is a range of numbers, as a table wrote it.
type interval struct {
	low, high       float64
	hasLow, hasHigh bool // it includes that end
}

// parseInterval reads [9, 17), (9, 17], < 9 or >= 17.
func parseInterval(text string) (r interval, ok bool) {
	number := func(text string) float64 {
		x, _ := strconv.ParseFloat(text, 64) // the pattern has checked it, and one too large is infinite
		return x
	}
	text = mathSymbols.Replace(text)
	if part := intervalBin.FindStringSubmatch(text); part != nil {
		r = interval{number(part[2]), number(part[3]), part[1] == "[", part[4] == "]"}
	} else if part := comparisonBin.FindStringSubmatch(text); part == nil {
		return r, false
	} else if part[1] == "<" {
		r = interval{low: math.Inf(-1), high: number(part[3]), hasHigh: part[2] != ""}
	} else {
		r = interval{low: number(part[3]), high: math.Inf(1), hasLow: part[2] != ""}
	}
	r.hasLow = r.hasLow && !math.IsInf(r.low, 0)
	r.hasHigh = r.hasHigh && !math.IsInf(r.high, 0)
	return r, true
}

// from and to give the range as a model has it, with its lower end and without its upper.
func (r interval) from() float64 {
	if r.hasLow {
		return r.low
	}
	return justAbove(r.low)
}

func (r interval) to() float64 {
	if r.hasHigh {
		return justAbove(r.high)
	}
	return r.high
}

func justAbove(x float64) float64 {
	switch {
	case math.IsInf(x, 0):
		return x
	case x == 0:
		return 1e-300 // the next number is subnormal, which a database may take for 0
	}
	return math.Nextafter(x, math.Inf(1))
}

func (r interval) String() string {
	opening, low, high, closing := "(", "-inf", "inf", ")"
	if r.hasLow {
		opening = "["
	}
	if r.hasHigh {
		closing = "]"
	}
	if !math.IsInf(r.low, -1) {
		low = table.FormatNumber(r.low)
	}
	if !math.IsInf(r.high, 1) {
		high = table.FormatNumber(r.high)
	}
	return fmt.Sprintf("%s%s, %s%s", opening, low, high, closing)
}
