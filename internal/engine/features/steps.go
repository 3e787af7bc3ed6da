package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/classing"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// This file has package classing choose a card from the fine classes, and makes the card's terms.

// forcedPenalty is left to a forced variable. With none at all, a bin without bads would have no finite points.
const forcedPenalty = 0.25

// classingRows is how many training rows choose the card. All of them then fit its points.
const classingRows = 40_000

// classSteps replaces each fold of the variables that passed the screens by one of its card.
func (e *Encoder) classSteps(fits []*foldFit, folds []*Fold) {
	cards := parallel.Share(e.table.Team(), "class", parallel.For, len(fits), func(k int) card { return e.chooseCard(fits[k]) })
	layouts := make([]map[string]layout, len(fits))
	parallel.For(len(fits), func(k int) { layouts[k] = e.takeCard(fits[k], cards[k]) })
	e.addChosen(fits)

	parallel.For(len(fits), func(k int) {
		for _, f := range fits[k].all[:len(e.sources)] {
			if f.dropped == nil && len(f.terms) == 0 {
				f.dropped = f.drop(CodeWeak, "it adds too little to the variables in the scorecard%s", ruledDirection(f.fine.Sign))
			}
		}
		screened := folds[k]
		folds[k] = e.assemble(fits[k].all, fits[k].train)
		folds[k].screened, folds[k].layouts = screened, layouts[k]
	})
}

// card is what classing made of the variables that a fold offered.
type card struct {
	Classings    []classing.Classing
	Interactions []classing.Interaction
}

// offered returns the variables that passed the screens.
func (fit *foldFit) offered() []*fitted {
	return slices.DeleteFunc(slices.Clone(fit.all), func(f *fitted) bool { return f.dropped != nil })
}

func (e *Encoder) chooseCard(fit *foldFit) card {
	problem := fit.problem
	for _, f := range fit.offered() {
		problem.Variables = append(problem.Variables, f.fine.Variable)
	}
	if !table.Varies(e.y, fit.classed) {
		return card{Classings: make([]classing.Classing, len(problem.Variables))}
	}
	classings, interactions := classing.Fit(problem)
	return card{classings, interactions}
}

// takeCard merges the bins of the chosen variables, and adds any interactions.
func (e *Encoder) takeCard(fit *foldFit, c card) map[string]layout {
	offered, classings := fit.offered(), c.Classings
	for _, f := range offered {
		f.fine.Codes = nil
	}
	for _, x := range c.Interactions {
		if f := e.fitInteraction(defineInteraction(x, offered), fit.train); f != nil {
			fit.all = append(fit.all, f)
		}
	}
	layouts := map[string]layout{}
	for j, f := range offered {
		switch classings[j].Fate {
		case classing.Chosen:
			f.chosen = &classings[j]
			f.mergeClasses(classings[j])
		case classing.Crowded:
			f.dropped = f.drop(CodeCrowded, "stronger variables took all %d places of select.max_variables", e.cardVariables)
		default:
		}
		byHand := f.hasFixedCuts() || len(f.rule.Groups) > 0
		layouts[f.variable.Name] = layout{source: f.source, order: f.order, fusible: !byHand}
	}
	return layouts
}

// addChosen counts each source's bins, and gives it terms, in the folds that have chosen it.
func (e *Encoder) addChosen(fits []*foldFit) {
	choosers := func(j int) []*foldFit {
		return slices.DeleteFunc(slices.Clone(fits), func(fit *foldFit) bool { return fit.all[j].chosen == nil })
	}
	var chosen []int
	for j := range e.sources {
		if len(choosers(j)) > 0 {
			chosen = append(chosen, j)
		}
	}
	all := table.Share(e.table, "count", len(chosen), func(i int) (c counted) {
		j := chosen[i]
		e.withLoaded(e.sources[j], func(loaded *source) { c = e.countChosen(choosers(j), j, loaded) })
		return c
	})
	for i, j := range chosen {
		e.place(choosers(j), j, all[i].ByFold)
		e.sources[j].recode(all[i].Coding)
	}
}

// counted is a source as the folds that have chosen it have it.
type counted struct {
	ByFold []*fitted
	Coding *coding
}

func (e *Encoder) countChosen(fits []*foldFit, j int, loaded *source) counted {
	byFold, variables := make([]*fitted, len(fits)), make([]*Variable, len(fits))
	parallel.For(len(fits), func(k int) {
		f, train := new(*fits[k].all[j]), fits[k].train
		f.source = loaded
		f.variable.Bins = slices.Clone(f.variable.Bins)
		f.countBins(train, e.binary)
		f.addSteps(*f.chosen, train.unit)
		f.source = nil // which frees a stored column
		byFold[k], variables[k] = f, &f.variable
	})
	return counted{byFold, loaded.refined(variables)}
}

// classingProblem has all but the variables, whose codes are to be for the rows that it returns.
func (e *Encoder) classingProblem(train []int32) (classing.Problem, []int32) {
	rows := e.classingSample(train)
	size := float64(len(train))
	if e.counts {
		size = floats.Sum(table.View(e.w, train))
	}
	return classing.Problem{
		Y: table.Gather(e.y, rows), W: table.Gather(e.w, rows), LogOdds: e.logOdds, Counts: e.counts, DesignEffect: e.designEffect(rows),
		MaxVariables: e.cardVariables, MaxBins: e.settings.Bins.Max, MaxInteractions: e.settings.Interactions,
		MinShare: max(e.settings.Bins.MinShare, enoughRows/size),
	}, rows
}

// classingSample thins a large fold. Of a binary outcome it keeps what it can of the rarer class,
// which under logistic loss moves only the intercept (Prentice and Pyke, 1979).
func (e *Encoder) classingSample(rows []int32) []int32 {
	if len(rows) <= classingRows || !e.binary {
		return Spread(rows, classingRows)
	}
	var rarer []int32
	commoner := make([]int32, 0, len(rows))
	for _, row := range rows {
		if e.y[row] == 1 {
			rarer = append(rarer, row)
		} else {
			commoner = append(commoner, row)
		}
	}
	if len(rarer) > len(commoner) {
		rarer, commoner = commoner, rarer
	}
	rarer = Spread(rarer, classingRows/2)
	sample := slices.Concat(rarer, Spread(commoner, classingRows-len(rarer)))
	slices.Sort(sample)
	return sample
}

// mergeClasses gives the variable the bins that classing chose. They are not yet counted.
func (f *fitted) mergeClasses(c classing.Classing) {
	v := &f.variable
	if v.Type == table.Number {
		var cuts []float64
		for _, classes := range c.Ranges[1:] {
			cuts = append(cuts, v.Cuts[classes[0]-1])
		}
		*v = v.WithCuts(cuts)
		return
	}
	bins := slices.Concat(c.Ranges, c.Groups)
	for given := f.fine.Ordered + f.fine.Levels; given < len(f.fine.Names); given++ {
		bins = append(bins, []int{given})
	}
	levels := make([][]string, len(bins))
	nearest := math.Inf(1)
	for bin, classes := range bins {
		for _, class := range classes {
			levels[bin] = append(levels[bin], f.fine.Names[class]...)
		}
		if size := math.Abs(c.Points[classes[0]]); size < nearest {
			f.reference, nearest = bin, size
		}
	}
	v.textBins(levels, len(c.Ranges))
	f.order = levels[:len(c.Ranges)]
}

// countBins counts the training rows in each bin, and finds a number's range.
func (f *fitted) countBins(train *training, binary bool) {
	v := &f.variable
	counts := make([]count, len(v.Bins))
	bins := v.Reader(f.column).AppendBins(nil, train.rows)
	for i, row := range train.rows {
		counts[bins[i]] = counts[bins[i]].plus(count{train.w[row], train.w[row] * train.y[row]})
	}
	for bin, c := range counts {
		v.Bins[bin].Rows = c.rows
		if binary {
			v.Bins[bin].Bads = c.bads
		}
	}
	if binary {
		v.IV = informationValue(v.pooled(f.leaders(v)), train.unit)
	}
	if v.Range == nil {
		return
	}
	span := *v.Range
	for i, row := range train.rows {
		if x := f.numbers[row]; (x < span.Min || x > span.Max) && int(bins[i]) <= len(v.Cuts) {
			span = Range{plainZero(min(span.Min, x)), plainZero(max(span.Max, x))}
		}
	}
	v.Range = &span
}

func informationValue(counts []count, unit float64) (total float64) {
	for _, c := range counts {
		if c.rows >= enoughRows*unit {
			_, iv := weightOfEvidence(c, sum(counts), unit)
			total += iv
		}
	}
	return total
}

// addSteps adds a term for the step between each two ranges, and a flag for each other bin of enough rows.
// A step is centred on the ranges' rows and is 0 in other bins, so that they start from the ranges' mean.
func (f *fitted) addSteps(c classing.Classing, unit float64) {
	v := &f.variable
	leaders := f.leaders(v)
	counts := v.pooled(leaders)
	add := func(name string, sign int, valueOf func(leader int) float64) {
		values, rows := make([]float64, len(v.Bins)), make([]float64, len(v.Bins))
		for bin, leader := range leaders {
			values[bin], rows[bin] = valueOf(leader), v.Bins[bin].Rows
		}
		m := momentsOf(values, rows)
		if m.min == m.max {
			return
		}
		f.addTerm(name, ValueTerm, m.mean, math.Sqrt(m.squares/m.weight), sign)
		term := &f.terms[len(f.terms)-1]
		term.Values, term.Penalty = values, f.fine.Penalty
	}

	ranges := len(c.Ranges)
	for first := 1; first < ranges; first++ {
		if counts[first].rows == 0 {
			continue // the next step is the same on every row
		}
		shareAbove := sum(counts[first:ranges]).rows / sum(counts[:ranges]).rows
		add(f.stepName(first), c.Signs[first-1], func(bin int) float64 {
			switch {
			case bin >= ranges:
				return 0
			case bin >= first:
				return 1 - shareAbove
			}
			return -shareAbove
		})
	}
	for flagged := ranges; flagged < len(v.Bins); flagged++ {
		isReference := ranges == 0 && flagged == f.reference
		if isReference || counts[flagged].rows < enoughRows*unit {
			continue
		}
		add(v.flagName(flagged), 0, func(bin int) float64 {
			if bin == flagged {
				return 1
			}
			return 0
		})
	}
	v.labelFollowers(leaders)
}

// stepName names the step up to a range.
func (f *fitted) stepName(bin int) string {
	v := &f.variable
	if v.Interaction {
		return v.Name
	}
	if v.Type == table.Text {
		return v.Name + ">=" + f.order[bin][0]
	}
	return v.Name + ">=" + table.FormatNumber(v.Cuts[bin-1])
}
