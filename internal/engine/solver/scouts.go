package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// The candidates of a grid are much alike, so a few scouts go first. In the first
// fold they find where the paths lie. In later ones they find what surprises await a step.
const scoutEvery, scoutRounds = 5, 4

// A wave fills half a panel, the least that a pass serves at full speed.
const wave, waves = 32, 4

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

// scout sends some iterates ahead, so that the rest need fewer passes.
func scout[T kernel.Float](ctx context.Context, a *anchors[T], its []*iterate, cold bool) error {
	switch {
	case len(its) <= wave || a.p.loss == (Squared{}) || a.p.small():
		return nil // too little to save
	case cold:
		return scoutPaths(ctx, a, its)
	}
	return scoutSteps(ctx, a, its)
}

// scoutPaths starts each follower between the fits of the scouts on either side.
func scoutPaths[T kernel.Float](ctx context.Context, a *anchors[T], its []*iterate) error {
	scouts, followers := scouting(its)
	if err := newton(ctx, a, nil, scouts, scoutRounds); err != nil {
		return err
	}
	for _, f := range followers {
		if metrics.Finite(f.left.kkt + f.right.kkt) {
			f.startAt(a.p, f.between(f.left.b, f.right.b))
			f.learn(a.p, sums{loss: max(f.left.sums.loss, f.right.sums.loss), gradient: f.between(f.left.sums.gradient, f.right.sums.gradient)}, false)
		}
	}
	return nil
}

// scoutSteps has waves of iterates take their first step, each with the lessons
// of those before, until nearly all of a wave need no second.
func scoutSteps[T kernel.Float](ctx context.Context, a *anchors[T], its []*iterate) error {
	order := spread(its)
	for k := 0; k < waves && (k+1)*wave < len(order); k++ {
		scouts := order[k*wave : (k+1)*wave]
		if err := newton(ctx, a, nil, scouts, 1); err != nil {
			return err
		}
		if unfinished := slices.DeleteFunc(slices.Clone(scouts), (*iterate).finished); len(unfinished) <= wave/8 {
			break
		}
		a.lessons.learn(scouts, a.pool[0].sums)
	}
	return nil
}

// spread orders iterates so that the first few, however many, range evenly from
// the best fit to the worst. Multiples of the golden ratio do that.
func spread(its []*iterate) []*iterate {
	order := slices.SortedStableFunc(slices.Values(its), func(a, b *iterate) int { return cmp.Compare(a.loss, b.loss) })
	place := make(map[*iterate]float64, len(its))
	for rank, it := range order {
		_, place[it] = math.Modf(float64(rank) * math.Phi)
	}
	slices.SortFunc(order, func(a, b *iterate) int { return cmp.Compare(place[a], place[b]) })
	return order
}
