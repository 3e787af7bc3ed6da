package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// The decisions of a review.
const (
	Approve = "approve"
	Reject  = "reject"
	Revoke  = "revoke"
	Renew   = "renew"
)

// A decision that endorses a version takes as many independent validators as
// the policy asks. Any one validator can stop a version.
var decisions = map[string]struct {
	from, to, done, webhook string
	endorses                bool
}{
	Approve: {Pending, Approved, "approved", webhooks.VersionApproved, true},
	Renew:   {Approved, Approved, "renewed", webhooks.VersionApproved, true},
	Reject:  {Pending, Rejected, "rejected", webhooks.VersionRejected, false},
	Revoke:  {Approved, Revoked, "revoked", webhooks.VersionRevoked, false},
}

const maxReviewText = 10_000

// Verdict is what a validator says of a version.
type Verdict struct {
	Decision   string     `json:"decision" enum:"approve,reject,revoke,renew"`
	Comment    string     `json:"comment,omitempty"`
	Conditions string     `json:"conditions,omitempty" doc:"What the approval is subject to."`
	Override   string     `json:"override,omitempty" doc:"The reason for approving over a failed gate."`
	ExpiresAt  *time.Time `json:"expires_at,omitempty" doc:"Ends the approval sooner than the policy would."`
	SHA256     string     `json:"sha256,omitempty" doc:"Of the model.json that you examined. The review is refused if the version's differs."`
}

// Review is a verdict on record.
type Review struct {
	ID          int64      `json:"id"`
	Model       string     `json:"model"`
	Version     int        `json:"version"`
	SHA256      string     `json:"sha256" doc:"Of the model.json that was reviewed."`
	Decision    string     `json:"decision"`
	Comment     string     `json:"comment"`
	Conditions  string     `json:"conditions"`
	Override    string     `json:"override"`
	FailedGates []string   `json:"failed_gates" nullable:"false"`
	Policy      int        `json:"policy_revision" doc:"The policy in force at the time."`
	ExpiresAt   *time.Time `json:"expires_at"`
	Reviewer    string     `json:"reviewer"`
	CreatedAt   time.Time  `json:"created_at"`
}

// Reviewed is a new review, with what came of it.
type Reviewed struct {
	Review
	State           string `json:"state" doc:"The version's, after this review."`
	ApprovalsNeeded int    `json:"approvals_needed" doc:"How many more validators must say the same before it takes effect."`
}

// MayReview says why a user cannot give a decision on the version, or returns nil.
func (v Version) MayReview(by access.User, decision string) error {
	if err := by.Require(access.Review); err != nil {
		return err
	}
	switch d, ok := decisions[decision]; {
	case !ok:
		return refusal.Setting("decision", "the decision must be approve, reject, revoke or renew")
	case d.endorses && slices.Contains(v.Contributors, by.Name):
		return refusal.Forbidden.Errorf("%s had a hand in the data, spec or run of version %d, so another validator must %s it", by.Name, v.Version, decision)
	case v.State != d.from:
		return refusal.Conflict.Errorf("version %d is %s, and only one that is %s can be %s", v.Version, v.State, d.from, d.done)
	case decision == Approve && slices.Contains(v.Approvers, by.Name):
		return v.errAlreadyReviewed(by, decision)
	case decision == Renew && v.ExpiresAt == nil:
		return refusal.Conflict.Errorf("the approval of version %d does not expire, so there is nothing to renew", v.Version)
	}
	return nil
}

func (v Version) errAlreadyReviewed(by access.User, decision string) error {
	return refusal.Conflict.Errorf("%s has already %s version %d, and the policy needs another validator to do so too", by.Name, decisions[decision].done, v.Version)
}

// check refuses a verdict that is incomplete, or that is about another model.
func (verdict Verdict) check(v Version) error {
	endorses, failed := decisions[verdict.Decision].endorses, gates.Failures(v.Gates)
	switch {
	case max(len(verdict.Comment), len(verdict.Conditions), len(verdict.Override)) > maxReviewText:
		return refusal.Invalid.Errorf("the comment, conditions and override may each hold %s bytes: shorten them, or point to a document", words.Whole(maxReviewText))
	case verdict.SHA256 != "" && !strings.EqualFold(verdict.SHA256, v.SHA256):
		return refusal.Conflict.Errorf("version %d has the hash %s, so it is not the model that you examined: check the version's number", v.Version, v.SHA256)
	case !endorses && (verdict.Conditions != "" || verdict.ExpiresAt != nil):
		return refusal.Invalid.Errorf("conditions and an expiry belong to an approval: to %s a version, leave them out", verdict.Decision)
	case verdict.ExpiresAt != nil && !verdict.ExpiresAt.After(time.Now()):
		return refusal.Setting("expires_at", "`expires_at` has passed: give a time in the future, or none")
	case verdict.ExpiresAt != nil && time.Until(*verdict.ExpiresAt) > maxTermDays*day:
		return refusal.Setting("expires_at", "`expires_at` is more than ten years away: give an earlier time, or none")
	case endorses && len(failed) > 0 && strings.TrimSpace(verdict.Override) == "":
		return refusal.Conflict.Coded(usererr.GatesFailed, "override",
			"version %d failed %s (%s): to %s it all the same, give your reason in `override`",
			v.Version, words.Count(len(failed), "gate"), words.List(failed), verdict.Decision)
	}
	return nil
}

// Review records a verdict, which takes effect once enough validators have given it.
func (s *Service) Review(ctx context.Context, by access.User, name string, number int, verdict Verdict) (r Reviewed, err error) {
	if err := by.Require(access.Review); err != nil {
		return r, err
	}
	err = s.changeVersion(ctx, name, number, func(c *change, v Version) error {
		if err := v.MayReview(by, verdict.Decision); err != nil {
			return err
		}
		if err := verdict.check(v); err != nil {
			return err
		}
		p, err := currentPolicy(ctx, c.Queries, name)
		if err != nil {
			return err
		}
		earlier, err := c.ReviewsTowardsDecision(ctx, db.ReviewsTowardsDecisionParams{Model: name, Version: number, Decision: verdict.Decision, Policy: p.Revision, After: v.settledBy})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(earlier, func(r db.Review) bool { return r.Reviewer == by.Name }) {
			return v.errAlreadyReviewed(by, verdict.Decision)
		}
		if r.Review, err = c.review(ctx, by.Name, v, p, verdict); err != nil {
			return err
		}
		d := decisions[verdict.Decision]
		if needed := p.Approvals - len(earlier) - 1; d.endorses && needed > 0 {
			r.State, r.ApprovalsNeeded = v.State, needed
			c.add(r.event(v, "version.reviewed"))
			return nil
		}
		r.State = d.to
		return c.applyDecision(ctx, v, p, r.Review, earlier)
	})
	return r, err
}

func (c *change) review(ctx context.Context, reviewer string, v Version, p Policy, verdict Verdict) (Review, error) {
	row, err := c.CreateReview(ctx, db.CreateReviewParams{
		Model: v.Name, Version: v.Version, SHA256: v.SHA256, Decision: verdict.Decision, Reviewer: reviewer,
		Comment: verdict.Comment, Conditions: strings.TrimSpace(verdict.Conditions), Override: strings.TrimSpace(verdict.Override),
		FailedGates: gates.Failures(v.Gates), Policy: p.Revision, ExpiresAt: verdict.ExpiresAt,
	})
	return Review(row), err
}

func (r Review) event(v Version, action string) event {
	e := v.event(r.Reviewer, action, audit.Detail{
		"decision": r.Decision, "reviewer": r.Reviewer, "comment": r.Comment, "conditions": r.Conditions, "override": r.Override,
		"failed_gates": r.FailedGates, "policy_revision": r.Policy, "expires_at": v.ExpiresAt,
	})
	e.wrote = []string{fmt.Sprint(v.subject(), "/reviews/", r.ID)}
	return e
}

// applyDecision gives effect to the last review that a decision needed, under the policy in force.
func (c *change) applyDecision(ctx context.Context, v Version, p Policy, last Review, earlier []db.Review) error {
	d := decisions[last.Decision]
	v.State, v.settledBy = d.to, last.ID
	switch last.Decision {
	case Approve:
		v.ApprovedAt = &last.CreatedAt
	case Revoke:
		v.RevokedAt = &last.CreatedAt
	}
	if d.endorses {
		v.setExpiry(p, last, earlier)
	}
	e := last.event(v, "version."+d.done)
	e.webhook = d.webhook
	return c.save(ctx, v, e)
}

// Reviews lists a version's reviews, newest first.
func (s *Service) Reviews(ctx context.Context, by access.User, name string, number int, r page.Request) (page.Of[Review], error) {
	if _, err := s.Version(ctx, by, Ref{Model: name, Version: number}); err != nil {
		return page.Of[Review]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.Review, error) {
		return s.q.Reviews(ctx, db.ReviewsParams{Model: name, Version: number, Before: before, Size: size})
	}, func(row db.Review) (Review, int64) { return Review(row), row.ID })
}
