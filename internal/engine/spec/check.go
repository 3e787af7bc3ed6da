package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// Error is a fault in a spec, with its place.
type Error struct {
	Line    int    // from 1; 0 where the text has no such place
	Key     string // as outcome.column or grid[0].alpha; empty for the whole text
	Message string
}

func (e *Error) Error() string {
	place := "spec"
	if e.Line > 0 {
		place += fmt.Sprintf(" line %d", e.Line)
	}
	if e.Key != "" {
		place += ": " + e.Key
	}
	return place + ": " + e.Message
}

// Unwrap gives every fault in a spec one code, and its key as the field.
func (e *Error) Unwrap() error { return usererr.InvalidSpec.Errorf(e.Key, "%s", e.Message) }

// Errorf blames a key of the spec, at its line or else at its parent's.
func (s *Spec) Errorf(key, format string, args ...any) error {
	return &Error{Line: s.lineOf(key), Key: key, Message: fmt.Sprintf(format, args...)}
}

// lineOf returns the line of a key or of its nearest ancestor that the text gives, or 0.
func (s *Spec) lineOf(key string) int {
	for key != "" {
		if s.lines[key] > 0 {
			return s.lines[key]
		}
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	return 0
}

// checker keeps the first error, so that checks read as a list of rules.
// Its tests of range pass over keys that the text does not give.
type checker struct {
	*Spec
	err error
}

func (c *checker) given(key string) bool { return c.lines[key] > 0 }

func (c *checker) require(ok bool, key, format string, args ...any) {
	if !ok && c.err == nil {
		c.err = c.Errorf(key, format, args...)
	}
}

// noError blames a key for err, unless that is nil.
func (c *checker) noError(key string, err error) { c.require(err == nil, key, "%v", err) }

func (c *checker) forbid(why string, keys ...string) {
	for _, key := range keys {
		c.require(!c.given(key), key, "%s", why)
	}
}

func (c *checker) atLeast(key string, v, lo float64) {
	c.require(!c.given(key) || v >= lo, key, "must be at least %v, not %v", lo, v)
}

func (c *checker) between(key string, v, lo, hi float64) {
	c.require(!c.given(key) || lo <= v && v <= hi, key, "must be from %v to %v, not %v", lo, hi, v)
}

func (c *checker) positiveBelow(key string, v, hi float64) {
	c.require(!c.given(key) || 0 < v && v < hi, key, "must be above 0 and below %v, not %v", hi, v)
}

// oneOf requires one of the valid words. The first is the default.
func (c *checker) oneOf(key string, word *string, valid ...string) {
	if *word == "" {
		*word = valid[0]
	}
	if !slices.Contains(valid, *word) {
		c.require(false, key, "%s", unknownWord("value", *word, valid))
	}
}

// unknownWord says that a key or a value is not one of the valid ones.
func unknownWord(what, word string, valid []string) string {
	return fmt.Sprintf("unknown %s %.80q; did you mean %q? The choices are: %s",
		what, word, nearest.Name(word, valid), strings.Join(valid, ", "))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// sortedSet returns the values in rising order, each once.
func sortedSet(values []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
