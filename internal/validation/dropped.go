package validation

import (
	"fmt"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// The reasons for which a fit, and not a screen, leaves a variable out.
const (
	codeTwin    = "twin"
	codeShrunk  = "shrunk"
	codeUnsplit = "unsplit"
)

// A dropped variable's closest kin is found on a sample of rows, which is
// smaller where there are many terms. Past mostKinTerms it is not looked for.
const (
	kinCorrelation = 0.5
	mostKinRows    = 4096
	fewestKinRows  = 256
	mostKinTerms   = 1000
	kinProducts    = 2e7
)

// unused says why each variable that reached the final fit is not in the model.
func (p *plan) unused(e *features.Encoder, candidate Candidate, fit Fit) []features.Dropped {
	fold := p.final().features
	if fit.Variables == len(fold.Variables) {
		return nil
	}
	used := map[string]bool{}
	for j, term := range fold.Terms {
		used[term.Variable] = used[term.Variable] || fit.Coefficients[j] != 0
	}
	kin := p.kin(e, fit)
	var dropped []features.Dropped
	for from, to := 0, 0; from < len(fold.Terms); from = to {
		first, twins, closest := fold.Terms[from], true, from
		for ; to < len(fold.Terms) && fold.Terms[to].Variable == first.Variable; to++ {
			twins = twins && fold.Terms[to].Twin >= 0
			if math.Abs(kin[to].r) > math.Abs(kin[closest].r) {
				closest = to
			}
		}
		d := features.Dropped{Variable: first.Variable, Code: codeShrunk, Reason: "the penalty shrank it to zero"}
		switch k := kin[closest]; {
		case used[first.Variable]:
			continue
		case candidate.Method == InterceptOnly:
			d.Code, d.Reason = InterceptOnly, "the model has only an intercept"
		case twins:
			d.Code, d.Reason = codeTwin, "it equals "+fold.Terms[first.Twin].Name+" in every training row"
		default:
			if candidate.Method == spec.BestSubset {
				d.Reason = "it is not in the best subset that was found"
			} else if p.spec.Features.Rule(first.Variable).Sign != 0 {
				d.Reason = "the penalty or its sign rule holds it at zero"
			}
			if math.Abs(k.r) >= kinCorrelation {
				d.Reason += fmt.Sprintf("; the model has %s, and %s has a correlation of about %.2f with that", k.term, fold.Terms[closest].Name, k.r)
			} else {
				d.Reason += "; it adds too little to the variables in the model"
			}
		}
		dropped = append(dropped, d)
	}
	return dropped
}

// relative is the model's term that another term is most correlated with.
type relative struct {
	term string
	r    float64
}

// kin finds the relative of each term of the final fit.
func (p *plan) kin(e *features.Encoder, fit Fit) []relative {
	final := p.final()
	terms := final.features.Terms
	kin := make([]relative, len(terms))
	if fit.Variables == 0 || len(terms) > mostKinTerms {
		return kin
	}
	columns := make([]func(row int32) float64, len(terms))
	final.features.EachTerm(func(j int, v *features.Variable) {
		reader := e.Reader(v)
		columns[j] = func(row int32) float64 { return terms[j].Of(reader.At(row)) }
	})
	rows := min(max(kinProducts/(len(terms)*len(terms)), fewestKinRows), mostKinRows)
	correlations := e.Correlations(columns, features.Spread(final.train, rows))
	for j := range terms {
		for k, other := range terms {
			if r := correlations.At(j, k); fit.Coefficients[k] != 0 && math.Abs(r) > math.Abs(kin[j].r) {
				kin[j] = relative{other.Name, r}
			}
		}
	}
	return kin
}
