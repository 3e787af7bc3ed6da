package registry

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
)

// RestartAgreements voids every review and proposal that waits for more validators, by issuing
// the same policy as a new revision. It is for when people's names may have changed, so that
// no one counts once under an old name and again under a new one. It returns the models affected.
func RestartAgreements(ctx context.Context, tx pgx.Tx) ([]string, error) {
	c := newChange(tx)
	names, err := c.AwaitingAgreement(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := c.LockModel(ctx, name); err != nil {
			return nil, err
		}
		p, err := currentPolicy(ctx, c.Queries, name)
		if err != nil {
			return nil, err
		}
		if _, err := c.setPolicy(ctx, name, Policy{Revision: p.Revision + 1, Rules: p.Rules, SetBy: access.Operator}); err != nil {
			return nil, err
		}
	}
	return names, c.record(ctx)
}
