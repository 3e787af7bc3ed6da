// Package nearest finds the name that a user probably meant.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the quadratic cost of comparing two names.
const longest = 100

// Name returns the first valid name with the least edit distance from word,
// ignoring case, or "" if there are none.
func Name(word string, valid []string) string {
	best, least := "", 0
	for i, name := range valid {
		if d := levenshtein.ComputeDistance(fold(word), fold(name)); i == 0 || d < least {
			best, least = name, d
		}
	}
	return best
}

func fold(s string) string { return strings.ToLower(s[:min(len(s), longest)]) }
