package solver

import (
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/solver/optimisers"
	"github.com/ballast-risk/ballast/internal/engine/solver/penalties"
)

// Loss is a smooth, convex function of a row's linear score.
type Loss = losses.Loss

// Algorithm names a way to minimise the objective.
type Algorithm int

// The algorithms. The type named beside each has its equations, and says when to use it.
const (
	ProximalNewton    Algorithm = iota // proximalNewton
	CoordinateDescent                  // coordinateDescent
	ADMM                               // admm
	NormalEquations                    // solveNormalEquations
	ProximalGradient                   // proximalGradient
	FISTA                              // proximalGradient
	NPG                                // nonconvex
	PDCAE                              // nonconvex
	Stochastic                         // stochastic
	RLS                                // rls
	BestSubset                         // bestSubset
)

// Settings choose and configure a solver. The zero value is proximal Newton under the problem's own loss.
type Settings struct {
	Algorithm Algorithm
	// Loss, if set, is minimised in place of the problem's.
	Loss Loss
	// Nonconvex, if set, replaces the L1 penalty. It is for ProximalGradient, NPG and PDCAE.
	Nonconvex penalties.Penalty

	// TargetVariables, if set, scales each candidate's strengths until at most so many variables remain.
	TargetVariables int
	// Refit fits the selected terms again without L1.
	Refit bool

	MaxIterations int     // of ADMM and the proximal gradient methods; 0 for their default
	Anneal        bool    // ADMM starts with stronger penalties
	SubsetSize    int     // the variables that BestSubset keeps
	Forgetting    float64 // the forgetting factor of RLS; 1 for none
	SGD           SGDSettings
}

// SGDSettings configure the Stochastic algorithm.
type SGDSettings struct {
	Optimiser optimisers.Optimiser
	BatchSize int
	// LearningRate and Epochs are set from the data where they are 0.
	LearningRate float64
	Epochs       int
	Schedule     RateSchedule
	Momentum     float64
	// Patience is how many epochs may pass without a better validation loss. It is 0 for no early stopping.
	Patience int
	Seed     uint64
}

// RateSchedule says how the learning rate changes in training.
type RateSchedule int

// The schedules.
const (
	LinearDecay  RateSchedule = iota // falls to zero
	ConstantRate                     // stays as given
	CyclicRate                       // rises and falls in four triangles
)

func (s Settings) algorithm() method {
	firstOrder := proximalGradient{
		extrapolate:   s.Algorithm == FISTA || s.Algorithm == PDCAE,
		nonMonotone:   s.Algorithm == NPG,
		maxIterations: s.MaxIterations,
	}
	if s.Nonconvex != nil {
		return &nonconvex{descent: firstOrder, penalty: s.Nonconvex}
	}
	switch s.Algorithm {
	case CoordinateDescent:
		return &coordinateDescent{}
	case ADMM:
		return &proximalNewton{inner: admm{anneal: s.Anneal}.minimise, maxSteps: s.MaxIterations}
	case NormalEquations:
		return &proximalNewton{inner: solveNormalEquations}
	case ProximalGradient, FISTA, NPG, PDCAE:
		return &convexGradient{descent: firstOrder}
	case Stochastic:
		return stochastic{settings: s.SGD}
	case RLS:
		return rls{forgetting: s.Forgetting}
	case BestSubset:
		return &bestSubset{size: s.SubsetSize}
	}
	return &proximalNewton{}
}

// SharesWith reports whether the candidates of both settings can go to one
// solver, where the same passes over the data serve them all.
func (s Settings) SharesWith(other Settings) bool {
	return s.shareable() && other.shareable() && s.Algorithm == other.Algorithm && s.Loss == other.Loss
}

// shareable reports whether the solver has no setting but its algorithm and its loss.
func (s Settings) shareable() bool {
	plain := s.TargetVariables == 0 && !s.Refit
	return plain && (s.Algorithm == ProximalNewton || s.Algorithm == CoordinateDescent)
}
