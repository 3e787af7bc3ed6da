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
}

// Change is one difference from the champion's card.
type Change struct {
	Variable string // empty for Renewed
	Kind     string
	Replaces string  // the variable that made room for an added one
	Gain, SE float64 // in the mean loss of the tuning folds' test rows
}

// The kinds of change.
const (
	Rebinned = "rebinned"
	Added    = "added"
	Removed  = "removed" // it is no longer a predictor, or the card has become smaller
	Renewed  = "renewed" // a wholly fresh card gained more than single changes could
)
