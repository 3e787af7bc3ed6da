package main

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// A process counts on nine tenths of its memory, so that is what a run of exactly its estimate has.
func TestARunsPeakFitsTheMemoryThatItsEstimateAsksFor(t *testing.T) {
	const common = "name: pd\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued, id: loan_id}\nvalidation: {folds: 3}\n"
	for _, lines := range []string{"features: {encoding: linear}", "features: {encoding: woe}"} {
		loans := book.Generate(book.Options{Rows: 100_000, Months: 48, Seed: 1, End: 2024 * 12})
		need, fitting, concluding := measure(t.Context(), must(spec.Parse([]byte(common+lines))), loans)
		t.Logf("%s: the estimate is %d bytes, and the peaks %d and %d", lines, need.Total(), fitting, concluding)
		if max(fitting, concluding) > need.Total()*10/9 {
			t.Fail()
		}
	}
}
