package solver

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/metrics"
)

// Neighbours on a path are much alike, and so are the errors of their quadratic
// models. So a few scouts go first, and the rest learn from the scouts on either side.
const scoutEvery = 5

// coldScoutRounds is how long scouts go ahead when there is no earlier fold.
const coldScoutRounds = 6

// follower is an iterate between two scouts.
type follower struct {
	*iterate
	left, right *iterate
	along       float64 // how far it is from left to right
}

// scouting picks the scouts among candidates that are in the order of their
// paths. A path's ends are always scouts.
func scouting(its []*iterate) (scouts []*iterate, followers []follower) {
	continues := func(c int) bool {
		return c > 0 && c < len(its) && its[c].strength < its[c-1].strength && its[c].strength > its[c-1].strength/2
	}
	last := 0
	for c, it := range its {
		if continues(c) && continues(c+1) && c-last < scoutEvery {
			continue
		}
		for k := last + 1; k < c; k++ {
			followers = append(followers, follower{its[k], its[last], it, float64(k-last) / float64(c-last)})
		}
		scouts, last = append(scouts, it), c
	}
	return scouts, followers
}

func (f follower) between(left, right []float64) []float64 {
	mean := floats.ScaleTo(make([]float64, len(left)), 1-f.along, left)
	floats.AddScaled(mean, f.along, right)
	return mean
}

// scout gives the followers a better estimate of their gradient, or in a first
// fold a better start, at the cost of a part of a pass.
func scout[T kernel.Float](ctx context.Context, a *anchors[T], its []*iterate, cold bool) error {
	scouts, followers := scouting(its)
	if len(followers) < kernel.Panel[T]()/2 || a.p.loss == (Squared{}) || a.p.small() {
		return nil // too little to save
	}
	rounds := 1
	if cold {
		rounds = coldScoutRounds
	}
	if err := newton(ctx, a, nil, scouts, rounds); err != nil {
		return err
	}
	for _, f := range followers {
		switch {
		case cold && metrics.Finite(f.left.kkt+f.right.kkt):
			f.startAt(a.p, f.between(f.left.b, f.right.b))
			f.learn(a.p, sums{loss: max(f.left.sums.loss, f.right.sums.loss), gradient: f.between(f.left.sums.gradient, f.right.sums.gradient)}, false)
		case !f.certified && f.left.surprise != nil && f.right.surprise != nil && f.left.strikes+f.right.strikes == 0:
			floats.Add(f.g, f.between(f.left.surprise, f.right.surprise))
		}
	}
	return nil
}
