package book

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// longestWorkout is the most months that pass from a default until its loss is known.
const longestWorkout = 24

// workout is a secured loan from its default until its loss is known.
type workout struct {
	id, region, collateral string
	defaulted, ended       table.Month

	exposure, ltv, guaranteed, monthsOnBook, rate float64
	loss                                          float64 // as a share of the exposure
}

var collaterals = []level{{"property", 0.35, -1.1}, {"vehicle", 0.35, 0}, {"equipment", 0.2, 0.5}, {"stock", 0.1, 1.2}}

// Defaults returns the secured loans that defaulted in the months up to End, with the losses known by then.
func Defaults(o Options) *table.Table {
	workouts := make([]workout, 0, o.Rows)
	for month := o.first(); month <= o.End; month++ {
		d := sampler{rand.New(rand.NewPCG(o.Seed, uint64(month)))}
		for i := range o.Rows / o.Months {
			w := newWorkout(d, month)
			w.id = fmt.Sprintf("D%s-%05d", month, i+1)
			if w.ended > o.End {
				w.loss = math.NaN()
			}
			workouts = append(workouts, w)
		}
	}
	number := func(name string, field func(*workout) float64) *table.Column {
		return table.NewNumbers(name, collect(workouts, field))
	}
	return &table.Table{Columns: []*table.Column{
		table.NewStrings("loan_id", collect(workouts, func(w *workout) string { return w.id })),
		table.NewDates("defaulted", collect(workouts, func(w *workout) float64 { return w.defaulted.Days() })),
		table.NewStrings("region", collect(workouts, func(w *workout) string { return w.region })),
		table.NewStrings("collateral", collect(workouts, func(w *workout) string { return w.collateral })),
		number("exposure", func(w *workout) float64 { return w.exposure }),
		number("ltv", func(w *workout) float64 { return w.ltv }),
		number("guaranteed", func(w *workout) float64 { return w.guaranteed }),
		number("months_on_book", func(w *workout) float64 { return w.monthsOnBook }),
		number("rate", func(w *workout) float64 { return w.rate }),
		number("lgd", func(w *workout) float64 { return w.loss }),
	}}
}

// newWorkout draws a loss whose mean is logistic in the collateral, ltv, the guarantee and the
// months on book. As real losses do, many are exactly 0 or 1, and the small ones are known first.
func newWorkout(d sampler, month table.Month) workout {
	const allOrNothing, concentration = 0.3, 3
	collateral := d.pick(collaterals)
	w := workout{
		defaulted: month, region: d.pick(regions).name, collateral: collateral.name,
		exposure:     100 * math.Ceil(250*math.Exp(0.7*d.NormFloat64())),
		ltv:          math.Round(80 * math.Exp(0.3*d.NormFloat64())),
		guaranteed:   d.binomial(1, 0.2),
		monthsOnBook: float64(4 + d.IntN(56)),
		rate:         math.Round(80+20*d.NormFloat64()) / 10,
	}
	mean := metrics.Logistic(-0.4 + collateral.risk + 0.025*(w.ltv-80) - 0.9*w.guaranteed - 0.012*(w.monthsOnBook-30))
	if d.Float64() < allOrNothing {
		w.loss = d.binomial(1, mean)
	} else {
		share := distuv.Beta{Alpha: concentration * mean, Beta: concentration * (1 - mean), Src: d}.Rand()
		w.loss = math.Round(1e4*share) / 1e4
	}
	w.ended = month + table.Month(math.Ceil(longestWorkout*(w.loss+d.Float64())/2))
	return w
}
