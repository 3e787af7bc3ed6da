package spec

import (
	"cmp"
	"slices"
)

// Trees is the method of gradient-boosted trees.
const Trees = "trees"

// Limits on trees. Explaining a row visits each leaf of a fit, and a run keeps
// every candidate's trees in every fold.
const (
	maxRounds    = 5000
	maxTreeDepth = 10
	maxFitLeaves = 1 << 18
	maxLeaves    = 5_000_000
)

// Boosting is the settings that only trees have. They also take an Entry's L2,
// LearningRate and EarlyStopping.
type Boosting struct {
	Rounds          int      `json:"rounds,omitempty"`
	Depth           int      `json:"depth,omitempty"`
	Gamma           float64  `json:"gamma,omitempty"`
	MinChildWeight  *float64 `json:"min_child_weight,omitempty"`
	Subsample       float64  `json:"subsample,omitempty"`
	ColumnSubsample float64  `json:"column_subsample,omitempty"` // 0 leaves it to the number of variables
	BinTop          int      `json:"bin_top,omitempty"`
}

var treeKeys = []string{
	"method", "solver", "rounds", "depth", "learning_rate", "l2", "gamma", "min_child_weight",
	"subsample", "column_subsample", "early_stopping", "bin_top",
}

func (c *checker) trees(e *Entry) {
	c.require(cmp.Or(e.Solver, Auto) == Auto, e.key+".solver", "trees have no choice of solver; leave it out")
	e.Solver = Auto
	c.onlyKeys(e, treeKeys)
	c.between(e.key+".rounds", float64(e.Rounds), 1, maxRounds)
	c.between(e.key+".depth", float64(e.Depth), 1, maxTreeDepth)
	c.between(e.key+".learning_rate", e.LearningRate, 1e-4, 1)
	c.between(e.key+".subsample", e.Subsample, 0.01, 1)
	c.between(e.key+".column_subsample", e.ColumnSubsample, 0.01, 1)
	c.atLeast(e.key+".gamma", e.Gamma, 0)
	c.atLeast(e.key+".early_stopping", float64(e.EarlyStopping), 0)
	c.atLeast(e.key+".bin_top", float64(e.BinTop), 0)
	e.Rounds = cmp.Or(e.Rounds, 200)
	e.Depth = cmp.Or(e.Depth, 4)
	e.LearningRate = cmp.Or(e.LearningRate, 0.05)
	c.require(c.err != nil || e.Rounds<<e.Depth <= maxFitLeaves, e.key+".depth",
		"could grow more than %d leaves in %d rounds; try less depth or fewer rounds", maxFitLeaves, e.Rounds)
	e.Subsample = cmp.Or(e.Subsample, 1)
	e.MinChildWeight = cmp.Or(e.MinChildWeight, new(1.0))
	c.atLeast(e.key+".min_child_weight", *e.MinChildWeight, 0)
	if e.L2 == nil {
		e.L2 = Strength{"*": 20}
	}
	l2, uniform := e.L2.Uniform()
	c.require(uniform, e.key+".l2", "is one number for trees, as it shrinks leaves and not variables")
	c.atLeast(e.key+".l2", l2, 0)
}

// treesInGrid bounds the memory of all trees, and lets them be selected where
// nothing else could be.
func (c *checker) treesInGrid() {
	if c.err != nil {
		return
	}
	leaves := 0
	for _, e := range c.Grid {
		leaves += (e.Rounds << e.Depth) * (c.Validation.Folds + 1)
	}
	c.require(leaves <= maxLeaves, "grid",
		"could grow %d leaves over all folds, and the limit is %d; try less depth, or fewer rounds or combinations",
		leaves, maxLeaves)
	if !slices.ContainsFunc(c.Grid, func(e Entry) bool { return e.Method != Trees }) {
		c.Select.AllowTrees = true
	}
}
