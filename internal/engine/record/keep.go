package record

import "github.com/ballast-risk/ballast/internal/engine/table"

// Champion is the card that a run starts from, under features.bins.keep.
type Champion struct {
	File []byte // its model.json
	// Fitted is the last month that it was trained on, where a registry knows that and the file does not say.
	Fitted table.Month
}

// Kept says what became of a champion's card. It holds the champion whole, so that the run can be reproduced.
type Kept struct {
	Champion
	SHA256  string // of File
	Why     string // the reason, if the card could not be kept at all
	Changes []Change
	// Regraded has the holdout and then the immature rows. It is empty unless the outcome is binary.
	Regraded []Regrading
	Ungraded string // why the champion could not score the rows
}

// Regrading is how the grades of one sample's rows differ from those that the champion's predictions would give them.
type Regrading struct {
	Sample    string     `json:"sample"`
	Rows      int        `json:"rows"`
	Safer     int        `json:"safer"`
	Riskier   int        `json:"riskier"`
	Migration *Migration `json:"migration"`
}

// Change is one difference from the champion's card.
type Change struct {
	Variable string // empty for Renewed
	Kind     string
	Replaces string  // the variable that made room for an added one
	Gain, SE float64 // in the mean loss of the tuning folds' test rows
}

// Tested reports whether the change was made for its gain.
func (c Change) Tested() bool { return c.SE > 0 }

// The kinds of change.
const (
	Rebinned = "rebinned"
	Added    = "added"
	Removed  = "removed" // it is no longer a predictor, or the card has become smaller
	Renewed  = "renewed" // a wholly fresh card gained more than single changes could
)
