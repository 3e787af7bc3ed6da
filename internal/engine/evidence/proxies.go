package evidence

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const (
	// ProxyAUC is how well a variable must tell a group to be called its proxy.
	ProxyAUC = 0.7
	// proxyBands is how many bands a quantity is cut into.
	proxyBands = 20
)

// ProxyName names a proxy's variable inside a sentence.
func ProxyName(p record.Proxy) string { return cmp.Or(p.Variable, "the score") }

// Proxies measures how well each variable tells the groups of each audit column, the strongest first.
// The even rows give each level of the variable its share of a group, and the odd rows give the AUC
// of those shares. So a group in the middle of a range is found, and many levels earn nothing by chance.
func Proxies(variables, audit []*table.Column, w []float64) []record.Proxy {
	groups := make([][]table.Group, len(audit))
	for i, c := range audit {
		groups[i] = slices.DeleteFunc(auditGroups(c), func(g table.Group) bool { return min(len(g.Rows), len(w)-len(g.Rows)) < MinGroupRows })
	}
	found := make([]record.Proxy, len(variables)*len(audit))
	parallel.For(len(variables), func(j int) {
		levels := bandFactor(variables[j], proxyBands)
		all := weighHalves(levels, table.Sequence(len(w)), w)
		for i, c := range audit {
			best := &found[j*len(audit)+i]
			for _, g := range groups[i] {
				if auc := groupAUC(weighHalves(levels, g.Rows, w), all); auc > best.AUC {
					*best = record.Proxy{Variable: variables[j].Name, Column: c.Name, Group: g.Name, AUC: auc}
				}
			}
		}
	})
	found = slices.DeleteFunc(found, func(p record.Proxy) bool { return p.AUC == 0 })
	slices.SortStableFunc(found, func(a, b record.Proxy) int { return cmp.Compare(b.AUC, a.AUC) })
	return found
}

// halves is a level's weight in the even rows and in the odd ones.
type halves [2]float64

// weighHalves puts blanks first, and then each level.
func weighHalves(f table.Factor, rows []int32, w []float64) []halves {
	weights := make([]halves, len(f.Levels)+1)
	for _, row := range rows {
		weights[f.Codes[row]+1][row%2] += w[row]
	}
	return weights
}

// groupAUC is the AUC of a group against the other rows.
func groupAUC(group, all []halves) float64 {
	var member, w, share []float64
	for level, total := range all {
		learned := 0.0
		if total[0] > 0 {
			learned = group[level][0] / total[0]
		}
		for isMember, weight := range []float64{total[1] - group[level][1], group[level][1]} {
			if weight > 0 {
				member = append(member, float64(isMember))
				w = append(w, weight)
				share = append(share, learned)
			}
		}
	}
	auc, _ := metrics.NewRanker(member, w).Rank(share)
	return auc
}
