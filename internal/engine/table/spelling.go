package table

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Programs write one boolean as True, TRUE, t, Y or 1, and one numeric code as
// 36, 36.0 or 036. This file says which spellings mean the same.

// MostCodes is the most levels that a column of codes has. More are ids, which are left as written.
const MostCodes = 5000

// booleanPairs are the keys of false and true. The first pair is the one preferred.
var booleanPairs = [][2]string{{"false", "true"}, {"no", "yes"}, {"f", "t"}, {"n", "y"}, {"0", "1"}}

// SpreadsheetErrors are what a formula that failed leaves in its cell.
var SpreadsheetErrors = []string{
	"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!",
	"#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#GETTING_DATA", "#PYTHON!", "#EXTERNAL!",
}

// nullWords are what R, SAS, pandas and databases write for a boolean or a code that is missing.
var nullWords = []string{"NA", ".", "<NA>", "NaN", "nan", "NULL", "null", `\N`}

// IsNullWord reports whether some program writes a cell in place of a value.
func IsNullWord(cell string) bool {
	return slices.Contains(nullWords, cell) || slices.Contains(SpreadsheetErrors, cell)
}

// ZeroRules make a spelling's key from its lower case: a match of each is replaced by its
// group. The PMML export prints them, so they must mean the same to Go and Java.
var ZeroRules = []*regexp.Regexp{
	regexp.MustCompile(`^0+([0-9])`),
	regexp.MustCompile(`^(-?[0-9]+)[.]0*$`),
	regexp.MustCompile(`([.][0-9]*[1-9])0+$`),
}

var (
	plainCode = regexp.MustCompile(`^-?[0-9]+([.][0-9]+)?$`)
	// R and Postgres write 100000 as 1e+05. Without the sign, as in 1E5, it is a label.
	exponentCode = regexp.MustCompile(`^[1-9]([.][0-9]+)?e[+][01][0-9]$`)
)

// spellingKey is equal for spellings that differ only in case or in needless zeros.
func spellingKey(level string) string {
	key := strings.ToLower(level)
	if !strings.ContainsAny(key, "0.") {
		return key
	}
	for _, rule := range ZeroRules {
		key = rule.ReplaceAllString(key, "$1")
	}
	return key
}

// codeKeys returns the keys that a numeric code may be written with, or nil for any other level.
func codeKeys(level string) []string {
	if level == "" || level[0] > '9' {
		return nil
	}
	key := spellingKey(level)
	if !plainCode.MatchString(key) && !exponentCode.MatchString(key) {
		return nil
	}
	x, _ := strconv.ParseFloat(key, 64) // both patterns admit only numbers
	const shortest, longest = 1e5, 1e15 // no program uses an exponent below, and digits are lost above
	if x < shortest || x >= longest {
		return []string{key}
	}
	return []string{key, FormatNumber(x), strconv.FormatFloat(x, 'e', -1, 64)}
}

// booleanPlace returns a level's place in booleanPairs.
func booleanPlace(level string) (pair, truth int, ok bool) {
	key := spellingKey(level)
	for pair, keys := range booleanPairs {
		if truth := slices.Index(keys[:], key); truth >= 0 {
			return pair, truth, true
		}
	}
	return 0, 0, false
}

// ParseBoolean returns 1 or 0 for any spelling of true or false.
func ParseBoolean(level string) (value float64, ok bool) {
	_, truth, ok := booleanPlace(level)
	return float64(truth), ok
}

// BooleanWords lists, in lower case, the words for false and for true.
func BooleanWords() (words [2][]string) {
	for _, pair := range booleanPairs[:len(booleanPairs)-1] {
		words[0] = append(words[0], pair[0])
		words[1] = append(words[1], pair[1])
	}
	return words
}

// booleanLevels returns the levels that mean false and those that mean true, the
// preferred first, if the levels are those of a boolean. That allows for one more
// word, such as "unknown". A letter or digit counts only beside its opposite, since
// F is also a sex and a grade.
func booleanLevels(sorted []string) (found [2][]string) {
	const most = 30 // more than there are spellings in use
	if len(sorted) > most {
		return found
	}
	byPair := make([][2][]string, len(booleanPairs))
	var others []string
	for _, level := range sorted {
		if pair, truth, ok := booleanPlace(level); ok {
			byPair[pair][truth] = append(byPair[pair][truth], level)
		} else {
			others = append(others, level)
		}
	}
	for pair, levels := range byPair {
		isWord := len(booleanPairs[pair][1]) > 1
		isAlone := len(levels[0])+len(levels[1]) == len(sorted)
		besideWords := len(byPair[0][0])+len(byPair[0][1]) > 0
		if isWord || isAlone || besideWords || levels[0] != nil && levels[1] != nil {
			found[0] = append(found[0], levels[0]...)
			found[1] = append(found[1], levels[1]...)
		} else {
			others = slices.Concat(others, levels[0], levels[1])
		}
	}
	if len(others) > 1 || len(others) == 1 && codeKeys(others[0]) != nil {
		return byPair[0] // true and false mean the same in any company
	}
	return found
}

// Spellings finds, among the levels that a column is known to have, the one that another spelling means.
type Spellings struct {
	known    map[string]bool
	byKey    map[string]string
	booleans [2][]string // the known levels that mean false, and true
	codes    int         // how many known levels are numeric codes
	blanks   []string
}

// NewSpellings takes the known levels, in any order.
func NewSpellings(levels []string) *Spellings {
	s := &Spellings{known: make(map[string]bool, len(levels)), byKey: map[string]string{}}
	for _, level := range levels {
		s.known[level] = true
	}
	sorted := slices.Sorted(maps.Keys(s.known))
	values := slices.DeleteFunc(sorted, IsNullWord)
	s.booleans = booleanLevels(values)
	words := 0
	for _, level := range values {
		keys := codeKeys(level)
		switch {
		case keys != nil:
			s.codes++
		case s.isBoolean(level):
			keys = []string{spellingKey(level)}
		default:
			words++
		}
		for _, key := range keys {
			// Of 036 and 36, the plain one stands for any third spelling.
			if s.byKey[key] == "" || plainCode.MatchString(key) && key == level {
				s.byKey[key] = level
			}
		}
	}
	s.addBooleanKeys(values)
	s.blanks = SpreadsheetErrors
	if words == 0 && len(values) > 0 {
		s.blanks = slices.Concat(nullWords, SpreadsheetErrors)
	}
	s.blanks = slices.DeleteFunc(slices.Clone(s.blanks), func(word string) bool { return s.known[word] })
	return s
}

// addBooleanKeys lets every spelling of a boolean find its level, unless it is like a level that means something else.
func (s *Spellings) addBooleanKeys(levels []string) {
	for truth, spelt := range s.booleans {
		if spelt == nil {
			continue
		}
		for _, pair := range booleanPairs {
			key := pair[truth]
			if s.byKey[key] == "" && !slices.ContainsFunc(levels, func(level string) bool { return strings.EqualFold(level, key) }) {
				s.byKey[key] = spelt[0]
			}
		}
	}
}

func (s *Spellings) isBoolean(level string) bool {
	return slices.Contains(s.booleans[0], level) || slices.Contains(s.booleans[1], level)
}

// Has reports whether a level is known, as it is spelt.
func (s *Spellings) Has(level string) bool { return s.known[level] }

// HasBooleans reports whether some known levels are true or false.
func (s *Spellings) HasBooleans() bool { return s.booleans[0] != nil || s.booleans[1] != nil }

// HasCodes reports whether some known levels are numbers.
func (s *Spellings) HasCodes() bool { return s.codes > 0 }

// Blanks lists the cells that mean no value in this column. A known level is never one.
func (s *Spellings) Blanks() []string { return s.blanks }

// Respell returns the known level that a level means, or else the level itself.
// A known level always means itself.
func (s *Spellings) Respell(level string) string {
	if len(s.byKey) == 0 || s.known[level] {
		return level
	}
	if known, ok := s.byKey[spellingKey(level)]; ok {
		return known
	}
	return level
}

// Preferred returns the one spelling that stands for a known level and its twins: the
// same boolean, or the same whole number without its decimals. 042 and 42 may be two ids.
func (s *Spellings) Preferred(level string) string {
	for _, spelt := range s.booleans {
		if slices.Contains(spelt, level) {
			return spelt[0]
		}
	}
	whole, decimals, _ := strings.Cut(level, ".")
	if decimals != "" && strings.Trim(decimals, "0") == "" && s.known[whole] && plainCode.MatchString(whole) {
		return whole
	}
	return level
}

// ByKey spells out Respell for an export. A level that is not among the exceptions
// becomes the level of its key, if that has one.
func (s *Spellings) ByKey() (levels map[string]string, exceptions []string) {
	for _, level := range slices.Sorted(maps.Keys(s.known)) {
		if other, ok := s.byKey[spellingKey(level)]; ok && other != level {
			exceptions = append(exceptions, level)
		}
	}
	return s.byKey, exceptions
}
