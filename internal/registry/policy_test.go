package registry_test

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestAKeyThatIsNewerThanAPolicyTakesItsDefault(t *testing.T) {
	f := unchecked(t, "dti")
	pgtest.Exec(t, f.pool, `INSERT INTO policies (model, revision, rules, set_by) VALUES ('pd', 2, '{"gates": {"min_auc": 0.7, "min_jaccard": 0}}', 'validator-1')`)
	p, err := f.EditPolicy(t.Context(), validator, "pd", []byte(`{"approvals": 2}`))
	if g := p.Gates; err != nil || g.MinAUC != 0.7 || g.MinJaccard != 0 || g.MaxPSI != gates.Default().MaxPSI {
		t.Errorf("got %+v, %v", g, err)
	}
}
