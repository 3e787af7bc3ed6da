// Package solver fits penalised linear models. On standardised terms x it solves
//
//	minimise over b   f(b) + P(b),   f(b) = sum_i w_i loss(x_i'b, y_i) / sum_i w_i
//
// where f is smooth and convex, and P is an elastic net with bounds or one of
// package penalties. A fit has converged when its KKT violation, the largest
// entry of the smallest subgradient of f + P, is within its tolerance.
//
// A Problem is one fold's f, and never changes. A Candidate is one P. A Solver,
// made from Settings, fits many candidates together on one fold after another. A
// Workspace holds what solvers cache. docs/reference/methods.md describes each algorithm.
package solver

import "context"

// Solver fits the same list of candidates on one fold after another, and may
// start each fold from its fits of the last. Its methods fail only if ctx ends:
// how a fit went is in its Status.
type Solver struct {
	settings  Settings
	workspace *Workspace
	method    method
}

// method is an algorithm, or a wrapper around one.
type method interface {
	fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error)
	polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error)
}

// New returns a solver that has fitted nothing yet.
func New(s Settings, ws *Workspace) *Solver {
	var m method = withLoss{s.algorithm(), s.Loss, s.requiredLayout()}
	if s.TargetVariables > 0 {
		m = &targetSearch{method: m, variables: s.TargetVariables}
	}
	if s.Refit {
		m = &refit{selector: m, loss: s.Loss}
	}
	return &Solver{settings: s, workspace: ws, method: m}
}

// Fit returns a fit for each candidate.
func (s *Solver) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	return s.method.fit(ctx, newEvaluator(p, s.workspace), candidates)
}

// Polish refines a converged fit in float64, far past its tolerance.
func (s *Solver) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	return s.method.polish(ctx, newEvaluator(p, s.workspace), c, f)
}

// withLoss gives an algorithm the problem under its own loss, in the layout that it needs.
type withLoss struct {
	algorithm method
	loss      Loss
	layout    layout
}

func (m withLoss) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	if !ev.varies {
		fits := make([]Fit, len(candidates))
		for c := range fits {
			fits[c] = ev.failedFit(NoData)
		}
		return fits, nil
	}
	return m.algorithm.fit(ctx, ev.variant(m.loss, m.layout), candidates)
}

func (m withLoss) polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error) {
	if f.Status != Converged {
		return f, nil
	}
	polished, err := m.algorithm.polish(ctx, ev.variant(m.loss, m.layout), c, f)
	polished.Trace = f.Trace
	polished.StandardErrors = f.StandardErrors
	return polished, err
}
