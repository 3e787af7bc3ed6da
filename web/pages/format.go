package pages

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/words"
)

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// relative writes "3 hours ago" or "in 2 days".
func relative(t time.Time) string {
	const day = 24 * time.Hour
	gap, unit, name := time.Until(t).Abs(), time.Minute, "minute"
	switch {
	case gap < time.Minute:
		return either(time.Until(t) > 0, "within a minute", "just now")
	case gap >= 60*day:
		return t.UTC().Format(time.DateOnly)
	case gap >= day:
		unit, name = day, "day"
	case gap >= time.Hour:
		unit, name = time.Hour, "hour"
	}
	return fmt.Sprintf(either(time.Until(t) > 0, "in %s", "%s ago"), words.Count(int(gap.Round(unit)/unit), name))
}

// value is NaN for a number that is absent.
func value(number *float64) float64 {
	if number == nil {
		return math.NaN()
	}
	return *number
}

// shortHash is enough of a hash to tell it from others by eye.
func shortHash(hash string) string { return fmt.Sprintf("%.12s", hash) }

func orDash(text string) string { return cmp.Or(text, words.Undefined) }

func blankIfNil[T any](p *T) string {
	if p == nil {
		return ""
	}
	return fmt.Sprint(*p)
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
