package validation

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// groupedLoans has a group that moves the risk in no way. x4 tells it, and follows x1 closely, so a model can use either.
func groupedLoans() *table.Table {
	data := loans(1, 18, 600, -1.5, 1)
	random := rand.New(rand.NewPCG(2, 1))
	x1 := columnOf(data, "x1").Floats()
	groups := make([]string, len(x1))
	for row := range groups {
		groups[row] = []string{"a", "b"}[random.IntN(2)]
	}
	set(data, "x4", func(row int) float64 {
		if groups[row] == "b" {
			return x1[row] + 1.5
		}
		return x1[row]
	})
	data.Columns = append(data.Columns, texts("group", groups...))
	return data
}

const auditedSpec = `
outcome: {column: bad, known_after_months: 2}
validation: {folds: 6, test_months: 1, holdout_months: 6}`

const audited = "columns: {time: month, id: id, audit: [group]}"

func TestApprovalRatiosAndProxiesMatchTheirDerivation(t *testing.T) {
	r := run(t, groupedLoans(), auditedSpec, audited, "features: {include: [x4]}", "grid: {method: unpenalized}")
	// x4 is N(0, 1) in a and N(1.5, 1) in b. Half of all are under 0.75, and its AUC for b is Phi(1.5 / sqrt 2).
	phi := distuv.UnitNormal.CDF
	worst := r.Fairness.Columns[0].Worst
	if want := phi(-0.75) / phi(0.75); worst.Group != "b" || worst.Against != "a" || worst.Share != 0.5 || want < worst.Low || want > worst.High {
		t.Errorf("got %+v, want a ratio of %v", worst, want)
	}
	for _, p := range r.Fairness.Proxies {
		if want := phi(1.5 / math.Sqrt2); math.Abs(p.AUC-want) > 0.02 {
			t.Errorf("got %+v, want %v", p, want)
		}
	}
	wantNotice(t, r.Findings, "disparity", "group b", "four fifths")
	wantNotice(t, r.Findings, "proxy", "x4 for group", "the score for group")
}

func TestTheSearchFindsTheFitWithoutAProxy(t *testing.T) {
	// Ridge shares the effect of x1 with x4, though x4 adds nothing to it.
	const ridge = "grid: {method: ridge, lambda: [0.03]}"
	data := groupedLoans()
	r := run(t, data, auditedSpec, audited, ridge, "features: {include: [x1, x2, x4]}")
	fairest := r.Fairness.Fairest()
	if fairest == nil || fairest.Without != "x4" || fairest.Ratio < 0.93 {
		t.Fatalf("got %+v of %+v", fairest, r.Fairness.Alternatives)
	}
	wantNotice(t, r.Findings, "alternative", "without x4")

	// A run that excludes the variable is the peer of the fit without it.
	peer := run(t, data, auditedSpec, audited, ridge, "features: {include: [x1, x2]}")
	if own := peer.Fairness.Alternatives[0]; math.Abs(own.Mean-fairest.Mean) > 1e-5 || math.Abs(own.Ratio-fairest.Ratio) > 0.005 {
		t.Errorf("the search gave %+v, and a run gives %+v", fairest, own)
	}
	for _, n := range peer.Findings {
		if slices.Contains([]string{"disparity", "proxy", "alternative"}, n.Code) {
			t.Errorf("a model that cannot tell the groups has the finding %v", n)
		}
	}
}

func TestGroupsOnlyMeasure(t *testing.T) {
	data := groupedLoans()
	for _, method := range []string{
		"features: {include: [x2, x3, x4], encoding: steps, interactions: 2}",
		"features: {include: [x2, x3, x4], encoding: woe}\ngrid: {method: lasso, lambda: {count: 6}}",
	} {
		r := run(t, data, auditedSpec, audited, method)
		plain := run(t, data, auditedSpec, "columns: {time: month, id: id}", method)
		if plain.Fairness != nil || string(plain.Model.JSON()) != string(r.Model.JSON()) {
			t.Errorf("%s: the audit column changed the model", method)
		}
		all := r.Fairness.Alternatives
		without := all[slices.IndexFunc(all, func(a record.Alternative) bool { return a.Without == "x4" })]
		if all[0].Group != "b" || without.Ratio < all[0].Ratio+0.04 {
			t.Errorf("%s: got %+v, and without x4 %+v", method, all[0], without)
		}
	}
}
