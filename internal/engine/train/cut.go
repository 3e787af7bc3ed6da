package train

import (
	"cmp"
	"slices"
)

// A grid is cut by its spec and data alone, never by the machine, since a fit's
// last digits depend on the fits that it started from. Costs are rough
// CPU-seconds: a wrong one unbalances the tasks, and harms nothing else.
const (
	taskSeconds = 5
	maxTasks    = 250 // roughly
	// A scorecard has smaller tasks. Runners share its preparation, and a fold gains little from the one before.
	cardTaskSeconds = 0.2
)

// leastSeconds is the cost of the smallest task that is worth handing to another runner.
func (g *Grid) leastSeconds() float64 {
	if SuitsStored(g.Spec) {
		return cardTaskSeconds
	}
	return taskSeconds
}

// interval is the numbers from one up to, but not including, another.
type interval struct{ from, to int }

func (v interval) has(i int) bool { return v.from <= i && i < v.to }
func (v interval) size() int      { return v.to - v.from }

// piece is some of a fitter's candidates over a part of the grid's chain.
type piece struct {
	fitter            fitter
	candidates, chain interval
	cost              float64
}

// grain is the least that a fitter can be given without wasting work.
type grain struct {
	candidates, folds int
	// independent says that no fit depends on how the work is cut.
	independent bool
}

// whole returns all of a fitter's work as one piece.
func (g *Grid) whole(f fitter) piece {
	return g.piece(f, interval{0, len(g.members[f])}, interval{0, len(g.chain)})
}

func (g *Grid) piece(f fitter, candidates, chain interval) piece {
	p := piece{fitter: f, candidates: candidates, chain: chain}
	for _, fold := range g.chain[chain.from:chain.to] {
		terms := float64(len(fold.Features.Terms))
		for c := candidates.from; c < candidates.to; c++ {
			p.cost += f.cost(c, float64(len(fold.Train)), terms*g.density)
		}
	}
	return p
}

// cut divides the grid into tasks of about so many seconds, the longest first.
// A small grid is one task.
func (g *Grid) cut(seconds float64) (tasks [][]piece) {
	total := 0.0
	for _, f := range g.fitters {
		total += g.whole(f).cost
	}
	target := max(seconds, total/maxTasks)
	var pieces []piece
	for _, f := range g.fitters {
		pieces = append(pieces, g.divide(f, int(g.whole(f).cost/target))...)
	}
	if total < 2*target {
		return [][]piece{pieces}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(b.cost, a.cost) })
	packed := target
	for _, p := range pieces {
		if packed >= target/2 {
			tasks = append(tasks, nil)
			packed = 0
		}
		tasks[len(tasks)-1] = append(tasks[len(tasks)-1], p)
		packed += p.cost
	}
	return tasks
}

// divide cuts a fitter's work into about so many pieces, or as many as its grain allows.
func (g *Grid) divide(f fitter, wanted int) (pieces []piece) {
	least := f.grain()
	if SuitsStored(g.Spec) {
		least.folds = 1
	}
	candidates := len(g.members[f])
	chains := max(1, min(wanted, len(g.chain)/least.folds))
	groups := max(1, min(wanted/chains, candidates/least.candidates))
	share := func(i, shares, of int) interval { return interval{i * of / shares, (i + 1) * of / shares} }
	for i := range groups {
		for _, chain := range g.evenChains(chains) {
			pieces = append(pieces, g.piece(f, share(i, groups, candidates), chain))
		}
	}
	return pieces
}

// evenChains cuts the chain into so many, with about as many training rows in each. Later folds have more.
func (g *Grid) evenChains(n int) (chains []interval) {
	left := 0
	for _, p := range g.chain {
		left += len(p.Train)
	}
	for from := 0; n > 0; n-- {
		to, rows := from+1, len(g.chain[from].Train)
		// A fold joins if most of it falls within this chain's share, and the later chains can still have one each.
		for to <= len(g.chain)-n && (rows+len(g.chain[to].Train)/2)*n <= left {
			rows += len(g.chain[to].Train)
			to++
		}
		chains = append(chains, interval{from, to})
		from, left = to, left-rows
	}
	return chains
}
