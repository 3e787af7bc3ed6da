package solver

// Callers cut a grid into tasks by these estimates. A fit's last digits depend on
// the fits that it started from, so changing Grain or Seconds changes results.

// Workload is a number of candidates for one solver.
type Workload struct {
	Settings   Settings
	Final      *Problem // the fit on all development rows, whose shape stands for every fold's
	Candidates int
}

// Grain returns the fewest candidates and consecutive folds that a solver can be given without wasting work.
func (w Workload) Grain() (candidates, folds int) {
	switch {
	case w.readsByColumn(): // each fit starts from the one before it on the path
		return w.Candidates, 1
	case w.Settings.Algorithm == Stochastic, w.Settings.Algorithm == RLS:
		return 16, 1
	case w.firstOrder():
		return 16, 6
	}
	// Candidates share Hessians, and a cold start costs about two warm folds.
	return 250, 6
}

// Seconds is roughly the CPU time of one candidate's fit on a fold of that size.
// Where columns are sparse, terms is the number stored in an average row.
func (w Workload) Seconds(rows, terms float64) float64 {
	pass := 3e-11 * rows * terms
	hessian := 2e-11 * rows * terms * terms
	switch {
	case w.readsByColumn():
		return 1e-8 * rows * terms
	case w.Settings.Algorithm == RLS:
		return 30 * hessian
	case w.Settings.Algorithm == Stochastic:
		return 60 * pass
	case w.quadratic():
		return 1e-8 * terms * terms
	case w.firstOrder():
		return 20 * pass
	}
	return 1.5*pass + hessian/float64(w.Candidates)
}

// hessiansPerPass is how many Hessians cost as much as a pass for so many points. A pass has a cost of its own besides.
func (p *Problem) hessiansPerPass(points int) float64 {
	return 3 * float64(points+16) / float64(p.design.Width())
}

// Memory estimates the bytes that solvers hold at their peak.
type Memory struct {
	Rows     float64 // copies of the data
	Matrices float64 // with a row and a column for each term
	Iterates float64 // each candidate's vectors
}

// EstimateMemory covers workloads that share a Workspace and go through so many
// folds together. Density is the share of the data's cells that are stored.
func EstimateMemory(workloads []Workload, folds int, density float64) Memory {
	const (
		bytesPerTerm = 200 // a candidate's point, gradient, penalty and steps
		bytesPerPair = 100 // a dozen Hessians in float32, and a few in float64
	)
	var m Memory
	var columns, float32Copy, shuffledCopy float64 // workloads share each kind of copy
	for _, w := range workloads {
		rows := float64(len(w.Final.y))
		terms := float64(w.Final.dimension())
		pairs := terms * terms
		if w.readsByColumn() {
			columns = ConcurrentFolds * 12 * (rows * terms * density)
			continue
		}
		m.Matrices += bytesPerPair * pairs
		m.Iterates += bytesPerTerm * terms * float64(w.Candidates)
		if w.quadratic() {
			// A Gram matrix for each fold, and for each chunk of rows.
			m.Matrices += 8 * pairs * (float64(folds) + rows/float64(gramChunkRows(w.Final.dimension())))
		} else if cells := w.Final.design.Cells(); cells != nil {
			float32Copy = float64(folds*len(cells)) * rows
		} else {
			float32Copy = 4 * rows * terms
		}
		if w.Settings.Algorithm == Stochastic {
			shuffledCopy = ConcurrentFolds * 4 * rows * terms
		}
	}
	m.Rows = columns + float32Copy + shuffledCopy
	return m
}

func (w Workload) readsByColumn() bool { return w.Settings.readsByColumn(w.Final) }

func (w Workload) quadratic() bool {
	return w.Final.lossOr(w.Settings.Loss).Properties().Quadratic
}

func (w Workload) firstOrder() bool {
	switch w.Settings.Algorithm {
	case ProximalGradient, FISTA, NPG, PDCAE:
		return true
	}
	return false
}
