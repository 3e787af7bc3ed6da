package validation

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Every fit keeps a number for each term. One with no L1 penalty also writes each to a file.
const (
	keptBytes, writtenBytes = 8, 80
	mostFitBytes            = 8 << 30
)

// admit refuses a grid that is too large for the data, before anything is fitted.
func (t *task) admit() error {
	terms, bytes := len(t.splits[len(t.splits)-1].features.Terms), 0
	for _, e := range t.spec.Grid {
		if err := t.final().Admit(e); err != nil {
			return t.spec.Errorf("grid", "%v", err)
		}
		each := keptBytes
		if e.Method == spec.Ridge || slices.Contains(e.Alpha, 0) {
			each += writtenBytes
		}
		bytes += each * spec.Grid{e}.Candidates() * len(t.splits) * terms
	}
	if bytes > mostFitBytes {
		return t.spec.Errorf("grid", "its coefficients for %s would take %d GB, and the limit is %d; leave out ridge, or try fewer lambdas or folds",
			words.Count(terms, "term"), bytes>>30+1, mostFitBytes>>30)
	}
	return nil
}
