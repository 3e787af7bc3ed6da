package solver

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Data is the outcomes and weights of the development rows, which all folds share. It never changes.
type Data struct {
	outcomeLoss Loss
	y, w        []float64
	centre      float64 // a typical outcome, subtracted to save digits
}

// NewData takes the loss that suits the outcome, and positive weights. It keeps y without copying it.
func NewData(loss Loss, y, w []float64) *Data {
	// Weights near 1 are safe in float32, and scaling by a power of two changes no digit.
	largest := 0.0
	for _, v := range w {
		largest = max(largest, v)
	}
	_, exponent := math.Frexp(largest)
	scale := math.Ldexp(1, 1-exponent)
	scaled := make([]float64, len(w))
	for i, v := range w {
		scaled[i] = v * scale
	}
	return &Data{outcomeLoss: loss, y: y, w: scaled, centre: sampleMedian(y)}
}

// sampleMedian is the median of an evenly spaced sample of y.
func sampleMedian(y []float64) float64 {
	sample := make([]float64, 101)
	for i := range sample {
		sample[i] = y[i*len(y)/len(sample)]
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}

// trainingSet is the part of a Problem that depends on neither its loss nor its layout.
type trainingSet struct {
	*Data
	design    *features.Design
	fold      *features.Fold
	terms     []features.Term
	parts     [][]features.Part     // of the intercept and then each term, as a sum of base columns
	flatParts standardiser[float64] // the same, arranged for speed
	flags     []flag
	meanIV    float64
	final     bool

	rows         []int32
	weight, mean float64 // the rows' total weight, and their mean outcome
	varies       bool
}

// Problem is the mean loss on one fold's training rows. It never changes, so any number of solvers may share it.
//
// Its coefficients b are the intercept and then one per standardised term. Passes
// over the rows work instead on the design's base columns, whose coefficients
// theta are linear in b, because folds can share sums over those.
type Problem struct {
	*trainingSet
	layout layout

	loss            Loss
	properties      losses.Properties
	nullLoss        float64 // of the intercept-only model
	outcomeScale    float64 // what a KKT violation is divided by
	toleranceFactor float64 // what a tolerance is multiplied by
}

// Problem describes the fit of a fold's terms on its training rows. Only the
// final one gets standard errors.
func (d *Data) Problem(design *features.Design, fold *features.Fold, rows []int32, final bool) *Problem {
	intercept := []features.Part{{Column: 0, Weight: 1}}
	set := &trainingSet{
		design: design,
		fold:   fold,
		terms:  fold.Terms,
		parts:  append([][]features.Part{intercept}, design.Parts(fold)...),
		flags:  flagsOf(fold),
		final:  final,
	}
	set.flatParts = newStandardiser[float64](set)
	for _, v := range fold.Variables {
		set.meanIV += v.IV / float64(len(fold.Variables))
	}
	return newProblem(set.on(d, rows), d.outcomeLoss, fastestLayout(design, len(fold.Terms), len(d.y)))
}

// on returns the same terms on some rows of d.
func (t *trainingSet) on(d *Data, rows []int32) *trainingSet {
	var weight, sum float64
	for _, i := range rows {
		weight += d.w[i]
		sum += d.w[i] * d.y[i]
	}
	set := *t
	set.Data = d
	set.rows = rows
	set.weight = weight
	set.mean = sum / weight
	set.varies = table.Varies(d.y, rows)
	return &set
}

func newProblem(set *trainingSet, loss Loss, l layout) *Problem {
	p := &Problem{trainingSet: set, layout: l, loss: loss, properties: loss.Properties(), outcomeScale: 1, toleranceFactor: 1}
	nullScore := loss.Link(p.mean)
	if p.properties.LogOdds {
		p.nullLoss, _, _ = loss.At(nullScore, p.mean)
		// With rare bads the gradient is small however wrong the model is.
		p.toleranceFactor = min(1, 20*p.mean*(1-p.mean))
		return p
	}
	y, w := set.y, set.w
	share := 1 / p.weight
	variance := 0.0
	for _, i := range p.rows {
		variance += w[i] * share * (y[i] - set.mean) * (y[i] - set.mean)
	}
	p.outcomeScale = math.Sqrt(variance)
	if p.properties.Quadratic {
		p.nullLoss = variance / 2
		return p
	}
	for _, i := range p.rows {
		value, _, _ := loss.At(nullScore, y[i])
		p.nullLoss += w[i] * share * value
	}
	return p
}

// WithLoss returns the same problem under another loss. Nil stands for its own.
func (p *Problem) WithLoss(loss Loss) *Problem {
	if p.lossOr(loss) == p.loss {
		return p
	}
	return newProblem(p.trainingSet, loss, p.layout)
}

// lossOr returns the override if there is one, and otherwise the problem's loss.
func (p *Problem) lossOr(override Loss) Loss {
	if override != nil {
		return override
	}
	return p.loss
}

// withLayout returns the same problem, to be read in another way.
func (p *Problem) withLayout(l layout) *Problem {
	other := *p
	other.layout = l
	return &other
}

// reweighted returns the same terms and loss on other rows and weights.
func (p *Problem) reweighted(rows []int32, w []float64, l layout) *Problem {
	return newProblem(p.on(NewData(p.outcomeLoss, p.y, w), rows), p.loss, l)
}

// dimension is the number of coefficients, the intercept among them.
func (t *trainingSet) dimension() int { return len(t.terms) + 1 }

// nullCoefficients returns the coefficients that predict the mean outcome.
func (p *Problem) nullCoefficients() []float64 {
	b := make([]float64, p.dimension())
	b[0] = p.loss.Link(p.mean)
	return b
}

// Curvature is the loss's second derivative at the intercept-only model: the
// L2 strength that halves an uncorrelated coefficient.
func (p *Problem) Curvature() float64 {
	_, _, curvature := p.loss.At(p.loss.Link(p.mean), p.mean)
	return curvature
}

// isSmall reports whether fitting to the last digit costs next to nothing.
func (p *Problem) isSmall() bool { return len(p.rows)*p.dimension() <= 1<<13 }

// float32Suffices reports whether single precision is accurate enough for the candidates.
func (p *Problem) float32Suffices(candidates []Candidate) bool {
	// A robust loss is for outcomes that need not fit in float32.
	if p.properties.Robust || p.layout != byRow || p.isSmall() || !p.isWellScaled() {
		return false
	}
	return !slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Tolerance < 1e-6 })
}

// isWellScaled reports whether float32 base columns keep the digits in which this fold's terms vary.
func (p *Problem) isWellScaled() bool {
	for _, parts := range p.parts {
		for _, part := range parts {
			size := math.Abs(part.Weight)
			isOffset := part.Column == 0
			if isOffset && size > 20 {
				return false
			}
			if !isOffset && (size > 1e12 || size < 1e-12) {
				return false
			}
		}
	}
	return true
}
