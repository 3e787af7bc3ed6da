package monitoring

import (
	"context"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/registry"
)

// Acknowledgement is what someone says of an alert.
type Acknowledgement struct {
	Comment string `json:"comment,omitempty" maxLength:"10000"`
}

// MayAcknowledge reports whether a user's word settles an alert. For a red
// one that takes a validator who is independent of all its versions and, under single sign-on, vouched for.
func (s *Service) MayAcknowledge(ctx context.Context, by access.User, a Alert) (bool, error) {
	if err := by.Require(access.Read); err != nil {
		return false, err
	}
	if a.Level != Red {
		return by.Can(access.Promote), nil
	}
	vouched := by.RequireVouched() == nil
	if !by.Can(access.Review) || !vouched {
		return false, nil
	}
	for _, number := range append([]int{a.Version}, a.Versions...) {
		v, err := s.registry.Version(ctx, by, registry.Ref{Model: a.Model, Version: number})
		if err != nil || !v.Independent(by) {
			return false, err
		}
	}
	return true, nil
}

// Acknowledge keeps what someone says of an alert. The first whose word settles it is on record as having acknowledged it.
func (s *Service) Acknowledge(ctx context.Context, by access.User, id int64, said Acknowledgement) (Alert, error) {
	if err := by.Require(access.Promote); err != nil {
		return Alert{}, err
	}
	a, err := findAlert(ctx, s.q, id)
	if err != nil {
		return Alert{}, err
	}
	settles, err := s.MayAcknowledge(ctx, by, a)
	if err != nil {
		return Alert{}, err
	}
	err = s.change(ctx, a.Model, func(c *change) error {
		added, err := c.AddComment(ctx, db.AddCommentParams{Alert: id, Author: by.Name, Comment: said.Comment})
		var acknowledged int64
		if err == nil && settles {
			acknowledged, err = c.Acknowledge(ctx, db.AcknowledgeParams{ID: id, AcknowledgedBy: by.Name, Comment: said.Comment})
		}
		if err != nil {
			return err
		}
		detail := audit.Detail{"alert": id, "comment": said.Comment}
		if acknowledged > 0 {
			c.entries = append(c.entries, entry{by.Name, "alert.acknowledged", a.Version, detail})
		} else if added > 0 {
			c.entries = append(c.entries, entry{by.Name, "alert.commented", a.Version, detail})
		}
		a, err = findAlert(ctx, c.Queries, id)
		return err
	})
	return a, err
}
