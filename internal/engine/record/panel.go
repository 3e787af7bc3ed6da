package record

import "github.com/ballast-risk/ballast/internal/engine/table"

// VintageCurve follows the entities of a panel that opened in some months.
type VintageCurve struct {
	From     table.Month    `json:"from" doc:"With to, the months of their first rows."`
	To       table.Month    `json:"to"`
	Existing bool           `json:"existing" doc:"They were in the panel's first month, and so may have opened before it."`
	Entities int            `json:"entities"`
	Points   []VintagePoint `json:"points" nullable:"false"`
}

// VintagePoint is a vintage at one age.
type VintagePoint struct {
	MonthsOnBook int     `json:"months_on_book" doc:"Since the entity's first row."`
	AtRisk       int     `json:"at_risk" doc:"The entities that were still open and in view."`
	Rate         float64 `json:"rate" doc:"The share that has had the event by then."`
}
