package book

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// horizon is the months in which a loan can go bad.
const horizon = 12

type loan struct {
	id, region, ageBand, purpose, housing string
	month, defaulted                      table.Month // defaulted is 0 for a good loan
	day, amount                           float64

	income, employedYears, historyYears     float64
	dti, utilisation, balance               float64
	late30, late60, late90, monthsSinceLate float64
	inquiries, newAccounts                  float64
	promoCount, appLogins                   float64
}

// outcome is what an extract shows: a default at once, a good loan only after the horizon.
func (l *loan) outcome(asOf table.Month) float64 {
	switch {
	case l.defaulted != 0 && l.defaulted <= asOf:
		return 1
	case l.month+horizon <= asOf:
		return 0
	}
	return math.NaN()
}

// level is a category's value, with its share of loans and its effect on the log odds.
type level struct {
	name        string
	share, risk float64
}

var (
	regions = []level{
		{"South", 0.28, -0.1}, {"Midlands", 0.22, 0}, {"North", 0.2, 0.15},
		{"East", 0.14, -0.05}, {"West", 0.12, 0}, {"Islands", 0.04, 0.25},
	}
	ageBands = []level{{"18-29", 0.24, 0}, {"30-44", 0.38, 0}, {"45-59", 0.26, 0}, {"60+", 0.12, 0}}
	purposes = []level{
		{"consolidation", 0.4, 0.1}, {"car", 0.22, -0.3}, {"home improvement", 0.18, -0.15},
		{"medical", 0.08, 0.2}, {"business", 0.08, 0.7}, {"holiday", 0.04, 0.1},
	}
	housings = []level{{"rent", 0.46, 0.15}, {"mortgage", 0.38, -0.1}, {"own", 0.16, -0.2}}
)

// newLoan draws each family of variables from one latent trait, which is what
// makes its members correlated. Only some members cause defaults.
func newLoan(random *rand.Rand, month table.Month) loan {
	d := sampler{random}
	// Slow cycles, unlike trends, keep the book plausible at any date.
	economy, campaigns := cycle(month, 84), cycle(month, 53)
	strain := d.NormFloat64()
	capacity := d.correlated(strain, -0.3)
	debt := d.correlated(strain, 0.5) + 0.25*economy
	arrears := d.correlated(strain, 0.5)
	seeking := d.correlated(strain, 0.4)
	engagement := d.NormFloat64() + 0.7*campaigns
	region, purpose, housing := d.pick(regions), d.pick(purposes), d.pick(housings)

	l := loan{
		month: month, day: float64(d.IntN(28)),
		region: region.name, purpose: purpose.name, housing: housing.name, ageBand: d.pick(ageBands).name,
		income:        100 * math.Round(420*math.Exp(0.45*d.correlated(capacity, 0.8))),
		employedYears: math.Floor(min(40, 4*math.Exp(0.8*d.correlated(capacity, 0.6)))),
		historyYears:  math.Ceil(min(50, 10*math.Exp(0.5*d.correlated(capacity, 0.6)))),
		amount:        500 * math.Ceil(16*math.Exp(0.6*d.correlated(capacity, 0.4))),
		dti:           math.Round(600*metrics.Logistic(0.7*d.correlated(debt, 0.85)-0.7)) / 10,
		utilisation:   math.Round(100 * metrics.Logistic(1.2*d.correlated(debt, 0.8)-0.2)),
		inquiries:     d.poisson(1.1 * math.Exp(0.7*seeking)),
		newAccounts:   d.poisson(0.7 * math.Exp(0.6*seeking)),
		promoCount:    d.poisson(1.5 * math.Exp(0.5*engagement)),
		appLogins:     d.poisson(5 * math.Exp(0.5*engagement)),
		late30:        d.poisson(0.45 * math.Exp(arrears)),
	}
	l.balance = math.Round(l.utilisation * l.income / 500 * math.Exp(0.4*d.NormFloat64()))
	l.late60 = d.binomial(l.late30, 0.45)
	l.late90 = d.binomial(l.late60, 0.5)
	l.monthsSinceLate = math.NaN()
	if l.late30 > 0 {
		l.monthsSinceLate = math.Ceil(24 * math.Pow(d.Float64(), l.late30))
	}

	risk := -3.75 + 0.15*economy + region.risk + purpose.risk + housing.risk +
		0.28*min(l.late30, 4) + 0.45*min(l.late90, 2) + 0.035*(l.dti-20) + 0.009*(l.utilisation-45) +
		0.17*min(l.inquiries, 6) - 0.5*math.Log(l.income/42000) - 0.04*min(l.historyYears-10, 10) +
		0.04*(1+campaigns)*min(l.promoCount, 6)
	if d.Float64() < 0.06 { // an income that was not verified is a risk in itself
		l.income = math.NaN()
		risk += 0.4
	}
	if d.Float64() < 0.04 {
		l.employedYears = math.NaN()
	}
	if d.Float64() < metrics.Logistic(risk) {
		l.defaulted = month + 3 + table.Month(d.IntN(horizon-2))
	}
	return l
}

func cycle(month table.Month, period float64) float64 {
	return math.Sin(2 * math.Pi * float64(month) / period)
}

// sampler draws from the distributions that a loan needs.
type sampler struct{ *rand.Rand }

// correlated draws a standard normal with the correlation ρ to a trait, by the
// one-factor model ρ trait + sqrt(1 - ρ²) noise.
func (d sampler) correlated(trait, correlation float64) float64 {
	return correlation*trait + math.Sqrt(1-correlation*correlation)*d.NormFloat64()
}

func (d sampler) poisson(mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: d}.Rand() }

// binomial keeps each of n events with probability p.
func (d sampler) binomial(n, p float64) float64 { return distuv.Binomial{N: n, P: p, Src: d}.Rand() }

func (d sampler) pick(levels []level) level {
	u := d.Float64()
	for _, l := range levels {
		u -= l.share
		if u < 0 {
			return l
		}
	}
	return levels[0]
}
