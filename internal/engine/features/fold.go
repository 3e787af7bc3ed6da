package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/classing"
	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Fold is all that was learned from one set of training rows.
type Fold struct {
	Variables []Variable
	Terms     []Term // grouped by variable, in the order of Variables
	Dropped   []Dropped
	// Derived defines the variables that a fit has made itself, from the table's columns.
	Derived []expression.Definition

	// Of steps: the fold as it was before the card was chosen, and what Fuse needs.
	screened *Fold
	layouts  map[string]layout
}

// Screened returns the fold with every variable that passed the screens. Trees start from it.
func (f *Fold) Screened() *Fold { return cmp.Or(f.screened, f) }

// ValueTerm is the Bin of a term that is the variable's value, not a flag.
const ValueTerm = -1

// Term is one column of the model matrix.
type Term struct {
	Name        string // dti, dti:missing, purpose=car; unique in its fold
	Variable    string
	Bin         int       // the bin that it flags, or ValueTerm
	Values      []float64 // its value in each bin, if it is a term of steps
	Mean, SD    float64   // weighted, with divisor n; SD is above 0
	Penalty     float64   // 0 when forced
	Sign        int
	MaxAbs      float64 // bounds the standardised coefficient; 0 for none
	IV          float64 // its variable's, where that was measured
	Interaction bool    // it uses other variables, and does not count as one
	Twin        int     // the first earlier term with the same values and rules, or -1
}

// Of returns the term's value for an input of its variable.
func (t *Term) Of(in Input) float64 {
	switch {
	case t.Values != nil:
		return t.Values[in.Bin]
	case t.Bin == ValueTerm:
		return in.Value
	case t.Bin == in.Bin:
		return 1
	}
	return 0
}

func (t *Term) standardise(value float64) float64 { return (value - t.Mean) / t.SD }

// Dropped says why a predictor has no term. Reason follows the word "because".
type Dropped struct {
	Variable string `json:"variable"`
	Code     string `json:"code"`
	Reason   string `json:"reason"`
}

// The codes of drops and notices.
const (
	CodeDate        = "date"
	CodeLeak        = "leak"
	CodeStrong      = "strong"
	CodeKnown       = "known_at_decision"
	CodeProtected   = "protected"
	CodeTwin        = "twin"
	CodeConstant    = "constant"
	CodeTooLarge    = "too_large"
	CodeManyLevels  = "many_levels"
	CodeMissing     = "missing"
	CodeLowIV       = "low_iv"
	CodeCorrelated  = "correlated"
	CodeWeak        = "weak"
	CodeNotKept     = "not_kept"
	CodeCrowded     = "crowded"
	CodeAbsentLevel = "absent_level"
)

// fitted is one predictor in one fold.
type fitted struct {
	*source
	variable Variable
	terms    []Term
	dropped  *Dropped

	// Of steps:
	fine      *fine
	chosen    *classing.Classing // nil unless it is in the card
	order     [][]string         // the levels of each ordered bin
	reference int                // the bin without a flag, where no level is ordered
}

// Fit learns every transform from the given development rows alone. It is safe
// to call concurrently.
func (e *Encoder) Fit(rows []int32) *Fold { return e.FitTogether([][]int32{rows})[0] }

// foldFit is a fold while it is being fitted.
type foldFit struct {
	train *training
	all   []*fitted // by source, and then any interactions

	// Of steps:
	problem classing.Problem
	classed []int32 // the rows that choose the card
}

// FitTogether is Fit for several folds, which go through the columns together. So each is loaded and ranked once for them all.
func (e *Encoder) FitTogether(rows [][]int32) []*Fold {
	steps := e.settings.Encoding == spec.Steps
	fits := make([]*foldFit, len(rows))
	for k := range fits {
		fits[k] = &foldFit{train: e.training(rows[k]), all: make([]*fitted, len(e.sources))}
		if k > 0 && len(rows[k]) >= len(rows[k-1]) && slices.Equal(rows[k][:len(rows[k-1])], rows[k-1]) {
			fits[k].train.inherited = len(rows[k-1])
		}
		if steps {
			fits[k].problem, fits[k].classed = e.classingProblem(rows[k])
		}
	}
	bySource := table.Share(e.table, "fit", len(e.sources), func(j int) (byFold []*fitted) {
		e.withLoaded(e.sources[j], func(loaded *source) { byFold = e.fitSource(*loaded, fits) })
		return byFold
	})
	for j, byFold := range bySource {
		e.place(fits, j, byFold)
	}
	folds := make([]*Fold, len(fits))
	parallel.For(len(fits), func(k int) {
		e.screenCorrelated(fits[k].all, fits[k].train)
		folds[k] = e.assemble(fits[k].all, fits[k].train)
	})
	if steps {
		e.classSteps(fits, folds)
	}
	return folds
}

// fitSource fits a loaded source in each of some folds.
func (e *Encoder) fitSource(s source, fits []*foldFit) []*fitted {
	if s.excluded == nil && s.ranks == nil && s.encoding == WoE {
		s.rank(len(e.w))
	}
	loop := parallel.For
	if s.ranks != nil {
		s.counter = &counter{ranks: s.ranks}
		loop = parallel.InTurn
	}
	byFold := make([]*fitted, len(fits))
	loop(len(fits), func(k int) {
		f := e.fitOne(&s, fits[k].train)
		if s.encoding == Steps && f.dropped == nil {
			f.fine.Codes = f.codes(&f.variable, fits[k].classed)
		}
		f.source = nil // which frees a stored column, and any ranks
		byFold[k] = f
	})
	return byFold
}

// place gives each of some folds its fit of source j.
func (e *Encoder) place(fits []*foldFit, j int, byFold []*fitted) {
	for k, f := range byFold {
		f.source = e.sources[j]
		fits[k].all[j] = f
	}
}

// assemble gathers the variables that are not dropped, with their terms.
func (e *Encoder) assemble(all []*fitted, train *training) *Fold {
	kept := 0
	for _, f := range all {
		if f.dropped == nil {
			kept++
		}
	}
	fold := &Fold{Variables: make([]Variable, 0, kept), Terms: make([]Term, 0, kept)}
	for _, f := range all {
		if f.dropped != nil {
			fold.Dropped = append(fold.Dropped, *f.dropped)
			continue
		}
		for j := range f.terms {
			f.terms[j].IV = f.variable.IV
		}
		fold.Variables = append(fold.Variables, f.variable)
		fold.Terms = append(fold.Terms, f.terms...)
		if f.variable.Interaction {
			fold.Derived = append(fold.Derived, expression.Definition{Name: f.variable.Name, Expression: f.formula})
		}
	}
	fold.makeNamesUnique()
	e.markTwins(fold, train)
	return fold
}

// makeNamesUnique adds primes, since a column can be called purpose=car, and a level (other).
func (f *Fold) makeNamesUnique() {
	taken := map[string]bool{"(intercept)": true}
	for j := range f.Terms {
		name := &f.Terms[j].Name
		for taken[*name] {
			*name += "'"
		}
		taken[*name] = true
	}
}

func (e *Encoder) fitOne(s *source, train *training) *fitted {
	f := &fitted{source: s, dropped: s.excluded}
	if f.dropped != nil {
		return f
	}
	f.variable = Variable{Name: s.column.Name, Type: s.column.Type, Encoding: s.encoding, Interaction: s.formula != ""}
	if s.ranks == nil && s.encoding == Linear {
		f.fitMoments(train.moments(s))
	} else {
		t := s.tally(train)
		e.fitTally(f, t)
		t.release()
	}
	if f.dropped == nil {
		f.dropped = e.screen(f)
	}
	f.variable.BinnedTo = s.binnedTo
	return f
}

func (e *Encoder) fitTally(f *fitted, t *tally) {
	if f.column.Type == table.Text {
		f.dropped = f.screenLevels(t)
		if f.dropped != nil {
			return
		}
	}
	switch f.encoding {
	case WoE:
		f.fitWoE(t, e.settings.Bins)
		return
	case Steps:
		f.fitFine(t)
	case OneHot:
		f.fitOneHot(t)
	case Linear:
		f.fitClipped(t, e.settings.Clip)
	}
	if e.measuresIV {
		f.variable.IV = f.woeVariable(t, e.settings.Bins).IV
	}
}

// addTerm adds a term unless it is constant.
func (f *fitted) addTerm(name string, bin int, mean, sd float64, sign int) {
	if sd == 0 {
		return
	}
	if !metrics.Finite(sd) {
		f.dropped = f.drop(CodeTooLarge,
			"its values are too large to square; rescale the column, or list a code for \"unknown\" under `special`")
	}
	penalty := f.rule.Penalty
	if f.rule.Force {
		penalty = 0
	}
	f.terms = append(f.terms, Term{
		Name: name, Variable: f.variable.Name, Bin: bin, Mean: mean, SD: sd,
		Penalty: penalty, Sign: sign, MaxAbs: f.rule.MaxAbs, Twin: -1, Interaction: f.variable.Interaction,
	})
}

// addFlag adds the term that is 1 in a bin. No sign rule bounds it.
func (f *fitted) addFlag(bin int) {
	v := &f.variable
	total := v.Weight()
	if total > 0 {
		p := v.Bins[bin].Rows / total
		f.addTerm(v.flagName(bin), bin, p, math.Sqrt(p*(1-p)), 0)
	}
}

func (v *Variable) flagName(bin int) string {
	if bin == v.Missing() {
		return v.Name + ":missing"
	}
	return v.Name + "=" + v.Bins[bin].Label
}

// EachTerm calls visit for each term j of the fold, with its variable.
func (f *Fold) EachTerm(visit func(j int, v *Variable)) {
	k := 0
	for j, t := range f.Terms {
		if f.Variables[k].Name != t.Variable {
			k++
		}
		visit(j, &f.Variables[k])
	}
}
