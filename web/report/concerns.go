package report

import (
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// notices splits a run's notices into those that a reader must see, which
// include every leak, and the rest of a long list. Each message names its predictor.
func notices(r *record.Result) (first, rest []notice.Notice) {
	all, n := firstWhere(r.Notices, isLeak), min(len(r.Notices), 12)
	for i, n := range all {
		if !strings.Contains(n.Message, n.Column) && n.Column != r.Spec.Outcome.Column {
			all[i].Message = n.Column + ": " + n.Message
		}
	}
	for n < len(all) && isLeak(all[n]) {
		n++
	}
	return all[:n], all[n:]
}

// firstWhere moves some items ahead of the others, each in their own order.
func firstWhere[T any](items []T, ahead func(T) bool) []T {
	first := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !ahead(item) })
	return append(first, slices.DeleteFunc(slices.Clone(items), ahead)...)
}

func isLeak(n notice.Notice) bool { return n.Code == features.CodeLeak }

// Concerns is what a reader must look into, and the rest of a long list of notices.
func Concerns(r *record.Result) (first, rest []notice.Notice) {
	first, rest = notices(r)
	return firstWhere(slices.Concat(r.Findings, first), isLeak), rest
}

// topics names each kind of notice once, as its tag does. Every live book has
// immature months, so they are no topic.
func topics(notices []notice.Notice) string {
	var tags []string
	for _, n := range notices {
		if tag := words.Spaced(n.Code); tag != "immature" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return strings.Join(tags, ", ")
}
