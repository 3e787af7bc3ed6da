// Package names tells what a column's name suggests, in English or Chinese.
package names

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	wordBoundaries = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\pL)(\d)`)
	separators     = regexp.MustCompile(`[^\pL\d]+`)
)

// HasWords returns a test of whether a name has whole words that match the
// pattern, in snake_case or CamelCase, or has one of the Chinese words anywhere.
func HasWords(pattern string, chinese ...string) func(name string) bool {
	whole := regexp.MustCompile(`(^| )(` + pattern + `)( |$)`)
	return func(name string) bool {
		spaced := separators.ReplaceAllString(wordBoundaries.ReplaceAllString(name, "$1$3 $2$4"), " ")
		return whole.MatchString(strings.ToLower(strings.TrimSpace(spaced))) ||
			slices.ContainsFunc(chinese, func(word string) bool { return strings.Contains(name, word) })
	}
}

var (
	personal = HasWords(`sex|gender|(fe)?male|pregnan(t|cy)|marital|marriage|married|race|racial|ethnic(ity)?|religion|`+
		`nationality|national origin|foreign worker|citizenship|disab(led|ility)|birth(day|date)?|dob|`+
		`(applicant|borrower|client|customer|holder|owner) age|^age at`,
		"性别", "年龄", "婚姻", "婚否", "民族", "种族", "宗教", "国籍", "出生")
	age = HasWords(`age`)

	// OfAThing reports whether a name speaks of an account, an asset or a firm, and not of a person.
	OfAThing = HasWords(`account|acct|loan|credit|file|line|trade|vehicle|car|` +
		`asset|property|building|business|company|firm|bank|oldest|newest`)
)

// Protected reports whether a column is likely to hold a protected attribute of a person.
func Protected(name string) bool {
	// A run can have a million columns, which are then named by number.
	if !strings.ContainsFunc(strings.TrimPrefix(name, "x"), unicode.IsLetter) {
		return false
	}
	return personal(name) || age(name) && !OfAThing(name)
}
