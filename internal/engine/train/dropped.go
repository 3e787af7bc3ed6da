package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// The reasons for which a fit, and not a screen, leaves a variable out.
const (
	codeShrunk  = "shrunk"
	codeUnsplit = "unsplit"
)

// The term that stands in for a dropped one is found on a sample of rows, which
// is smaller where there are many terms. Past maxCorrelatedTerms it is not looked for.
const (
	substituteCorrelation = 0.5
	maxCorrelatedRows     = 4096
	minCorrelatedRows     = 256
	maxCorrelatedTerms    = 1000
	correlationProducts   = 2e7
)

// unused says why each variable that reached a trial's final fit is not in the model.
func (d *Data) unused(t *Trial) []features.Dropped {
	fold := d.Final.Features
	if t.Final.Variables == len(fold.Variables) {
		return nil
	}
	used := map[string]bool{}
	termsOf := map[string][]int{}
	for j, term := range fold.Terms {
		used[term.Variable] = used[term.Variable] || t.Final.Coefficients[j] != 0
		termsOf[term.Variable] = append(termsOf[term.Variable], j)
	}
	substitutes := d.substitutes(&t.Final)
	var dropped []features.Dropped
	for _, v := range fold.Variables {
		terms := termsOf[v.Name]
		if used[v.Name] || len(terms) == 0 || v.Interaction {
			continue
		}
		why := features.Dropped{Variable: v.Name, Code: codeShrunk}
		switch {
		case t.Method == record.InterceptOnly:
			why.Code = record.InterceptOnly
			why.Reason = "the model has only an intercept"
		case !slices.ContainsFunc(terms, func(j int) bool { return fold.Terms[j].Twin < 0 }):
			why.Code = features.CodeTwin
			why.Reason = "it equals " + fold.Terms[fold.Terms[terms[0]].Twin].Name + " in every training row"
		default:
			closest := slices.MaxFunc(terms, func(i, j int) int { return cmp.Compare(substitutes[i].size(), substitutes[j].size()) })
			why.Reason = d.whyZero(t, v.Name) + "; " + substitutes[closest].explain(fold.Terms[closest].Name)
		}
		dropped = append(dropped, why)
	}
	return dropped
}

func (d *Data) whyZero(t *Trial, variable string) string {
	switch {
	case t.Method == spec.BestSubset:
		return "it is not in the best subset that was found"
	case d.Spec.Features.Rule(variable).Sign != 0:
		return "the penalty or its sign rule holds it at zero"
	}
	return "the penalty shrank it to zero"
}

// substitute is the model's term that another term is most correlated with.
type substitute struct {
	term        string
	correlation float64
}

func (s substitute) size() float64 { return math.Abs(s.correlation) }

func (s substitute) explain(dropped string) string {
	if s.size() < substituteCorrelation {
		return "it adds too little to the variables in the model"
	}
	return fmt.Sprintf("the model has %s, and %s has a correlation of about %.2f with that", s.term, dropped, s.correlation)
}

// substitutes finds that of each term of a final fit.
func (d *Data) substitutes(fit *Fit) []substitute {
	terms := d.Final.Features.Terms
	found := make([]substitute, len(terms))
	if fit.Variables == 0 || len(terms) > maxCorrelatedTerms {
		return found
	}
	columns := make([]func(row int32) float64, len(terms))
	d.Final.Features.EachTerm(func(j int, v *features.Variable) {
		reader := d.Encoder.Reader(v)
		columns[j] = func(row int32) float64 { return terms[j].Of(reader.At(row)) }
	})
	rows := min(max(correlationProducts/(len(terms)*len(terms)), minCorrelatedRows), maxCorrelatedRows)
	correlations := d.Encoder.Correlations(columns, features.Spread(d.Final.Train, rows))
	for j := range terms {
		for k, other := range terms {
			s := substitute{other.Name, correlations.At(j, k)}
			if fit.Coefficients[k] != 0 && s.size() > found[j].size() {
				found[j] = s
			}
		}
	}
	return found
}

// unused lists the variables that reached the trees and are in none of them.
func (n *Ensemble) unused(fold *features.Fold) (dropped []features.Dropped) {
	used := n.Used
	for j, v := range fold.Variables {
		if len(used) > 0 && used[0] == j {
			used = used[1:]
		} else {
			dropped = append(dropped, features.Dropped{Variable: v.Name, Code: codeUnsplit, Reason: "no tree splits on it"})
		}
	}
	return dropped
}
