package solver

import "github.com/ballast-risk/ballast/internal/spec"

// ByColumn reports whether an entry's solver reads the problem a term at a time.
// It then forms no matrix of terms by terms, and carries nothing between folds.
func (p *Problem) ByColumn(e spec.Entry) bool {
	r := routeOf(e)
	return r == byColumn || r == fastest && p.route == byColumn
}
