package spec

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// What a higher value of the incumbent means.
const (
	Riskier = "riskier"
	Safer   = "safer"
)

// Incumbent is the score in use today, which the model is tested against. For a
// numeric outcome it is a prediction, and has neither a direction nor an order.
type Incumbent struct {
	Column string   `json:"column"`
	Higher string   `json:"higher,omitempty"`
	Order  []string `json:"order,omitempty"` // its values as text, from the lowest to the highest
}

func (c *checker) incumbent() {
	if !c.given("incumbent") {
		return
	}
	in := &c.Incumbent
	c.require(in.Column != "", "incumbent.column", "is required, as in `incumbent: {column: grade, higher: riskier}`")
	if !c.Outcome.Binary() {
		c.forbid("applies only to a binary outcome; for any other, the incumbent is a prediction in the outcome's units",
			"incumbent.higher", "incumbent.order")
		return
	}
	c.require(in.Higher != "", "incumbent.higher", "is required: say whether a higher value is riskier or safer")
	c.oneOf("incumbent.higher", &in.Higher, Riskier, Safer)
	distinct := slices.Compact(slices.Sorted(slices.Values(in.Order)))
	c.require(len(distinct) == len(in.Order), "incumbent.order", "lists a value twice")
}

func (c *checker) exposure() {
	if !c.Outcome.Binary() {
		c.forbid("applies only to a binary outcome, since no other has cut-offs", exposureKey)
	}
}

// measures checks the types of the columns that only the evidence reads.
func (c *columnChecker) measures(t *table.Table) {
	for _, column := range t.Columns {
		if column.Type == table.Number || column.Name == "" {
			continue
		}
		const needNumbers = "%q holds %s values; name a column of numbers"
		c.require(column.Name != c.Columns.Exposure, exposureKey, needNumbers, column.Name, column.Type)
		isGrade := column.Type == table.Text && c.Outcome.Binary()
		c.require(column.Name != c.Incumbent.Column || isGrade, "incumbent.column", needNumbers, column.Name, column.Type)
	}
}
