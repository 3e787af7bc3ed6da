package record

// How a model stands against another, by a paired test at 5%.
const (
	Better = "better"
	Worse  = "worse"
	Level  = "level" // no significant difference
)

// Paired is a test of the model against another score, on the same rows.
type Paired struct {
	Rows         int
	Metric       string // "auc", or "mse" for a numeric outcome
	Ours, Theirs float64
	Gain         float64 // the AUC gained, or the squared error saved
	Interval             // of Gain
	P            float64 // two-sided
	Result       string
	Swaps        []Swap // binary only
}

// Swap is who changes places when each score accepts the same share of the rows.
type Swap struct {
	Accepted, Swapped        float64 // shares of all the rows
	InBadRate, OutBadRate    float64 // among those that only ours accepts, and only theirs
	OurBadRate, TheirBadRate float64 // among all that each accepts
}

// Incumbent is the model against the score in use today, on the holdout.
type Incumbent struct {
	Order    []string // the values of a score that is text, from the lowest to the highest
	Unscored int      // the holdout's rows that have no such score, and are left out of the test
	Test     *Paired
	Untested string // why there is no test
}

// Migration is how rows move from the grades of one rating to those of another.
type Migration struct {
	From   []string    `json:"from"`
	To     []string    `json:"to"`
	Rows   []int       `json:"rows" doc:"In each grade of from."`
	Shares [][]float64 `json:"shares" doc:"For each grade of from, the weighted share of its rows in each grade of to."`
	Months int         `json:"months,omitempty" doc:"Between the two ratings, where they are of the same entities at different times."`
}

// GradePD is one step of the model's master scale, over its training rows.
type GradePD struct {
	Name     string  `json:"name"`
	Rows     int     `json:"rows"`
	Share    float64 `json:"share"`
	PD       float64 `json:"pd" doc:"The mean prediction."`
	Observed float64 `json:"observed"`
}
