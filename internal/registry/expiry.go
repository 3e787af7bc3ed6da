package registry

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

// setExpiry ends an approval at the earliest time that the policy or any of its reviews gives.
// A renewal for which none does lasts as long as the term that it renews.
func (v *Version) setExpiry(p Policy, last Review, earlier []Review) {
	ended := v.ExpiresAt
	v.ExpiresAt, v.warnAt = last.ExpiresAt, nil
	if p.ExpiresAfterDays > 0 {
		v.ExpiresAt = earliest(v.ExpiresAt, new(last.CreatedAt.Add(time.Duration(p.ExpiresAfterDays)*day)))
	}
	for _, r := range earlier {
		v.ExpiresAt = earliest(v.ExpiresAt, r.ExpiresAt)
	}
	if v.ExpiresAt == nil && ended != nil {
		began := v.reviews[slices.IndexFunc(v.reviews, func(r Review) bool { return r.ID == v.settledBy })].CreatedAt
		v.ExpiresAt = new(last.CreatedAt.Add(ended.Sub(began)))
	}
	if v.ExpiresAt != nil {
		v.warnAt = new(v.ExpiresAt.Add(-time.Duration(p.WarnDays) * day))
	}
}

// earliest takes nil for never.
func earliest(a, b *time.Time) *time.Time {
	if a == nil || b != nil && b.Before(*a) {
		return b
	}
	return a
}

// Expiring returns the versions behind an alias that are near their expiry or past it, the earliest first.
func (s *Service) Expiring(ctx context.Context, by access.User) ([]Version, error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	return versionsOf(s.q.Expiring(ctx))
}

// Sweep warns of expiries, records those that have come and tells of overdue findings, each
// once. It also ends reproductions whose runner has died. Serving does not wait for it. Any
// number of runners may call it at once.
func (s *Service) Sweep(ctx context.Context, now time.Time) error {
	due, err := s.q.ExpiryOrWarningDue(ctx, now)
	for _, row := range due {
		err = errors.Join(err, s.changeVersion(ctx, row.Model, row.Version, func(c *change, v Version) error { return c.expireOrWarn(ctx, v, now) }))
	}
	return errors.Join(err, s.announceOverdue(ctx, now), s.endLostReproductions(ctx))
}

func (c *change) expireOrWarn(ctx context.Context, v Version, now time.Time) error {
	var action string
	switch {
	case v.recorded != Approved || v.ExpiresAt == nil:
		return nil
	case v.State == Expired || !v.ExpiresAt.After(now):
		v.State, action = Expired, webhooks.VersionExpired
	case v.warnAt != nil && !v.warnAt.After(now):
		action = webhooks.VersionExpiring
	default:
		return nil
	}
	v.warnAt = nil
	owners := access.Union(v.Contributors, v.Approvers, []string{v.Policy.SetBy})
	e := v.event(access.Runner, action, audit.Detail{"expires_at": v.ExpiresAt, "aliases": v.Aliases, "owners": withoutSystemActors(owners)})
	e.webhook = action
	return c.save(ctx, v, e)
}

func withoutSystemActors(actors []string) []string {
	found := []string{}
	for _, name := range actors {
		if name != access.Runner && name != access.Scheduler && name != access.Operator {
			found = append(found, name)
		}
	}
	return found
}
