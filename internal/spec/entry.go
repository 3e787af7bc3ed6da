package spec

import "slices"

// The methods of a grid entry.
const (
	Lasso       = "lasso"
	Ridge       = "ridge"
	ElasticNet  = "elastic_net"
	Unpenalized = "unpenalized"
)

// Entry is one method with its settings. It stands for a candidate at each
// Alpha and each lambda.
type Entry struct {
	Method string `json:"method"`
	Solver string `json:"solver"`
	// Alpha is [1] for the lasso, [0] for ridge and empty without a penalty.
	Alpha     []float64 `json:"alpha,omitempty"`
	Lambda    Lambda    `json:"lambda,omitzero"`
	Tolerance float64   `json:"tolerance"`

	key string // where the text gives it, as grid[2]
}

// Lambda is either a path of Count values, or the falling Values themselves.
type Lambda struct {
	Count    int       `json:"count,omitempty"`
	MinRatio float64   `json:"min_ratio,omitempty"` // 0: not given
	Values   []float64 `json:"values,omitempty"`
}

func (l *Lambda) shorthand() any { return &l.Values }

func (c *checker) entry(e *Entry) {
	c.require(e.Method != "", e.key+".method", "is required, as in `method: lasso`")
	c.choose(e.key+".method", &e.Method, Lasso, Ridge, ElasticNet, Unpenalized)
	c.choose(e.key+".solver", &e.Solver, "auto")
	if !c.given(e.key + ".tolerance") {
		e.Tolerance = 1e-5
	}
	c.between(e.key+".tolerance", e.Tolerance, 1e-12, 0.1)
	if e.Method == Unpenalized {
		c.forbid("does not apply to unpenalized", e.key+".alpha", e.key+".lambda")
		return
	}
	c.alpha(e)
	c.lambda(e.key+".lambda", &e.Lambda)
}

func (c *checker) alpha(e *Entry) {
	key := e.key + ".alpha"
	usual := map[string][]float64{Lasso: {1}, Ridge: {0}, ElasticNet: {0.1, 0.3, 0.5, 0.7, 0.9}}[e.Method]
	if !c.given(key) {
		e.Alpha = usual
	}
	c.require(e.Method == ElasticNet || slices.Equal(e.Alpha, usual), key, "is fixed at %v for %s; use elastic_net to choose it", usual, e.Method)
	c.require(len(e.Alpha) > 0, key, "lists no value")
	e.Alpha = distinct(e.Alpha)
	for _, alpha := range e.Alpha {
		c.between(key, alpha, 0, 1)
	}
}

func (c *checker) lambda(key string, l *Lambda) {
	if l.Values == nil {
		if !c.given(key + ".count") {
			l.Count = 50
		}
		c.between(key+".count", float64(l.Count), 2, MaxCandidates)
		c.positiveBelow(key+".min_ratio", l.MinRatio, 1)
		return
	}
	c.forbid("does not apply to a list of values", key+".count", key+".min_ratio")
	c.require(len(l.Values) > 0, key, "lists no value")
	l.Values = distinct(l.Values)
	slices.Reverse(l.Values)
	for _, lambda := range l.Values {
		c.atLeast(key, lambda, 0)
	}
}
