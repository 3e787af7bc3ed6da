package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// unusedDays is how long no client must have scored through an alias before it can be removed.
const unusedDays = 30

// RemoveAlias removes an alias that nothing uses. Its history stays.
func (s *Service) RemoveAlias(ctx context.Context, by access.User, name, alias string) error {
	if err := by.Require(access.Promote); err != nil {
		return err
	}
	return s.change(ctx, name, func(c *change) error {
		v, err := find(ctx, c.Queries, Ref{Model: name, Alias: alias})
		if err != nil {
			return err
		}
		if err := c.checkUnused(ctx, name, alias); err != nil {
			return err
		}
		if err := c.DeleteAlias(ctx, db.DeleteAliasParams{Model: name, Alias: alias}); err != nil {
			return err
		}
		id, err := c.CreateMove(ctx, db.CreateMoveParams{Model: name, Alias: alias, Version: v.Version, Removed: true, MovedBy: by.Name})
		c.add(aliasEvent(v.event(by.Name, "alias.removed", audit.Detail{"alias": alias}), name, alias, id))
		return err
	})
}

func (c *change) checkUnused(ctx context.Context, name, alias string) error {
	p, err := currentPolicy(ctx, c.Queries, name)
	if err != nil {
		return err
	}
	use, err := c.AliasUse(ctx, db.AliasUseParams{Model: name, Alias: alias, Days: unusedDays})
	var why string
	switch {
	case err != nil:
		return err
	case alias == Champion:
		why = "new versions are compared with it"
	case alias == p.Routine.Alias:
		why = "the policy moves it after a routine retrain"
	case use.Logged:
		why = "its decision log is on"
	case use.Scored:
		why = fmt.Sprintf("clients have scored through it in the last %d days", unusedDays)
	default:
		return nil
	}
	return refusal.Conflict.Errorf("the alias %s cannot be removed, because %s", alias, why)
}

// checkNewAlias refuses a name that is a slip for another. It also keeps a removal
// from being a way to move an alias without the comparison that a move takes.
func (c *change) checkNewAlias(ctx context.Context, alias string, v Version) error {
	known, err := c.AliasNames(ctx, v.Name)
	if err != nil {
		return err
	}
	for _, other := range append(known, db.AliasNamesRow{Alias: Champion}) {
		if !other.Removed && other.Alias != alias && strings.EqualFold(other.Alias, alias) {
			return refusal.Setting("alias", "%q differs from the alias %q only in its capitals: write that, or choose another name", alias, other.Alias)
		}
	}
	i := slices.IndexFunc(known, func(other db.AliasNamesRow) bool { return other.Alias == alias })
	if i < 0 || known[i].Version == v.Version {
		return nil
	}
	last, err := find(ctx, c.Queries, Ref{Model: v.Name, Version: known[i].Version})
	if err == nil && last.State == Approved {
		return refusal.Conflict.Errorf("%s pointed at version %d when it was removed: point it there again, and then move it", alias, last.Version)
	}
	return err
}

// AliasNames lists every alias that a model has had, even those that were removed.
func (s *Service) AliasNames(ctx context.Context, by access.User, name string) (names []string, err error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	known, err := s.q.AliasNames(ctx, name)
	for _, row := range known {
		names = append(names, row.Alias)
	}
	return names, err
}
