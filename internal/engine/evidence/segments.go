package evidence

import (
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Summarise gives the few figures of some rows, of which there may be none.
func Summarise(name string, in Input) record.Slice {
	if len(in.Y) == 0 {
		return record.Slice{Name: name}
	}
	s, _ := in.sorted()
	slice, _ := s.summarise(name)
	return slice
}

// InSegment says of a segment's notices which it is, and leaves out those that are known already.
func InSegment(by, name string, notices, known []notice.Notice) (found []notice.Notice) {
	for _, n := range notices {
		if !slices.Contains(known, n) {
			n.Message = "Where " + by + " is " + name + ": " + n.Message
			found = append(found, n)
		}
	}
	return found
}

// ofSegments takes the place of ofVariables, since a variable plays its part within a card.
func (f *findings) ofSegments() {
	by := f.Spec.Segments.By
	if t := f.Segments.Test; t != nil && t.Result != record.Better {
		f.found.Add("segments", by, "Segmenting by %s does not significantly beat one model: %s %s against %s on the holdout. One model is simpler to keep.",
			by, strings.ToUpper(t.Metric), words.Digits(t.Ours, 3), words.Digits(t.Theirs, 3))
	}
	for _, card := range f.Segments.Cards() {
		f.found = append(f.found, InSegment(by, card.Name, card.Result.Findings, f.found)...)
	}
}

// calibrationBy tests the predicted bad rate of each group of the rows.
func (s sample) calibrationBy(f table.Factor) (found []record.Grade) {
	for _, g := range f.Groups(table.Sequence(len(s.y))) {
		found = append(found, s.take(g.Rows).grade(g.Name, 0, len(g.Rows)))
	}
	return found
}
