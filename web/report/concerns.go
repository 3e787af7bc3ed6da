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
	all, n := leaksFirst(r.Notices, noticeCode), min(len(r.Notices), 12)
	for i, n := range all {
		if !strings.Contains(n.Message, n.Column) && n.Column != r.Spec.Outcome.Column {
			all[i].Message = n.Column + ": " + n.Message
		}
	}
	for n < len(all) && all[n].Code == features.CodeLeak {
		n++
	}
	return all[:n], all[n:]
}

func leaksFirst[T any](items []T, code func(T) string) []T {
	leak := func(item T) bool { return code(item) == features.CodeLeak }
	leaks := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !leak(item) })
	return append(leaks, slices.DeleteFunc(slices.Clone(items), leak)...)
}

func noticeCode(n notice.Notice) string { return n.Code }

// Concerns is what a reader must look into, and the rest of a long list of notices.
func Concerns(r *record.Result) (first, rest []notice.Notice) {
	first, rest = notices(r)
	return leaksFirst(slices.Concat(r.Findings, first), noticeCode), rest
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
