package train

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// The normal distribution's upper 5% point is 1.645, and its upper 0.5% point is 2.576.
func TestEachKindOfChangeHasItsOwnTest(t *testing.T) {
	test := gainTest{least: 0.5, rebinnings: 10}
	for _, c := range []struct {
		offer proposal
		needs float64
	}{
		{proposal{in: "new"}, 1},
		{proposal{in: "new", out: "old"}, 1.645},
		{proposal{in: "old", out: "old"}, 0.5 + 2.576},
	} {
		below := test.takes(c.offer, metrics.Estimate{Value: c.needs - 0.01, Variance: 1})
		above := test.takes(c.offer, metrics.Estimate{Value: c.needs + 0.01, Variance: 1})
		if below || !above {
			t.Errorf("%+v: just below a gain of %v it is taken: %v, and just above: %v", c.offer, c.needs, below, above)
		}
		if test.takes(c.offer, metrics.Estimate{Value: 0.4, Variance: 1e-6}) {
			t.Errorf("%+v is taken for a gain that is certain but too small", c.offer)
		}
	}
}
