package evidence

import (
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Exposures reads the money at risk in each row. A blank has none, and nor has an account in credit.
func Exposures(c *table.Column) (amounts []float64, notices notice.List) {
	amounts = make([]float64, c.Len())
	unusable := 0
	for row, x := range c.Floats() {
		if x >= 0 {
			amounts[row] = x
		} else {
			unusable++
		}
	}
	if unusable > 0 {
		notices.Add("exposure", c.Name, "%s is blank or negative in %s, which count as 0 in the cut-offs.", c.Name, words.Count(unusable, "row"))
	}
	return amounts, notices
}
