package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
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
	Replace = "replace" // an override that is given with the move of an alias
)

// A decision that endorses a version takes as many independent validators as
// the policy asks. Any one validator can stop a version.
var decisions = map[string]struct {
	from, to, done, webhook string
	endorses                bool
}{
	Approve: {Pending, Approved, "approved", webhooks.VersionApproved, true},
	Renew:   {Approved, Approved, "renewed", webhooks.VersionApproved, true},
	Replace: {Approved, Approved, "promoted", "", true},
	Reject:  {Pending, Rejected, "rejected", webhooks.VersionRejected, false},
	Revoke:  {Approved, Revoked, "revoked", webhooks.VersionRevoked, false},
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
	Basis       string     `json:"basis,omitempty" doc:"The version's, at the time."`
	Against     int        `json:"against,omitempty" doc:"The version that the gates compared it with."`
	TookEffect  bool       `json:"took_effect" doc:"It was the last review that its decision needed."`
	Void        bool       `json:"void" doc:"It had no effect, and no longer counts towards a decision."`
}

func reviewOf(row db.Review) Review {
	return Review{
		ID: row.ID, Model: row.Model, Version: row.Version, SHA256: row.SHA256, Decision: row.Decision, Comment: row.Comment,
		Conditions: row.Conditions, Override: row.Override, FailedGates: row.FailedGates, Policy: row.Policy, ExpiresAt: row.ExpiresAt,
		Reviewer: row.Reviewer, CreatedAt: row.CreatedAt, Basis: row.Basis, Against: row.Against, TookEffect: row.TookEffect,
	}
}

// Reviewed is a new review, with what came of it.
type Reviewed struct {
	Review
	State           string `json:"state" doc:"The version's, after this review."`
	ApprovalsNeeded int    `json:"approvals_needed" doc:"How many more validators must say the same before it takes effect."`
	AlsoRevoked     []int  `json:"also_revoked,omitempty" doc:"The other approved versions that had the same model.json."`
}

// grounds is what a decision is made on.
type grounds struct {
	basis   string
	failed  []gates.Gate
	against int
}

func (v Version) grounds() grounds { return grounds{v.Basis, v.ToOverride(), v.against} }

// MayReview says why a user cannot give a decision on the version, or returns nil.
func (v Version) MayReview(by access.User, decision string) error {
	if _, ok := decisions[decision]; !ok || decision == Replace {
		return refusal.Setting("decision", "the decision must be approve, reject, revoke or renew")
	}
	if err := v.mayDecide(by, decision); err != nil {
		return err
	}
	if decision == Renew && v.ExpiresAt == nil {
		return refusal.Conflict.Errorf("the approval of version %d does not expire, so there is nothing to renew", v.Version)
	}
	return v.checkFirstReview(by.Name, decision, v.Basis)
}

func (v Version) mayDecide(by access.User, decision string) error {
	if err := by.Require(access.Review); err != nil {
		return err
	}
	if err := by.RequireVouched(); err != nil && decision != Revoke {
		return err
	}
	d := decisions[decision]
	if involvement := v.involvementOf(by); d.endorses && involvement != "" {
		return refusal.Forbidden.Errorf("%s, so it must be %s by another validator", involvement, d.done)
	}
	if v.State != d.from {
		return refusal.Conflict.Errorf("version %d is %s, and only one that is %s can be %s", v.Version, v.State, d.from, d.done)
	}
	return nil
}

func (v Version) checkFirstReview(reviewer, decision, basis string) error {
	if slices.Contains(reviewers(v.waitingReviews(decision, basis)), reviewer) {
		return refusal.Conflict.Errorf("%s has already %s version %d, and the policy needs another validator to do so too",
			reviewer, decisions[decision].done, v.Version)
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
		if err := verdict.check(ctx, c.Queries, by.Name, v); err != nil {
			return err
		}
		p, err := currentPolicy(ctx, c.Queries, name)
		if err != nil {
			return err
		}
		r, err = c.decide(ctx, by.Name, v, p, verdict, v.grounds())
		if err == nil && verdict.Decision == Revoke {
			r.AlsoRevoked, err = c.revokeCopies(ctx, by.Name, v, p, verdict)
		}
		return err
	})
	if decisions[verdict.Decision].endorses {
		err = s.noteIfRefused(ctx, by, Subject(name, number), err)
	}
	return r, err
}

// noteIfRefused records an agreement that the rules refused, and returns err.
// No such refusal repeats the caller's own text, so their number is bounded.
func (s *Service) noteIfRefused(ctx context.Context, by access.User, subject string, err error) error {
	if !errors.Is(err, refusal.Forbidden) && !errors.Is(err, refusal.Conflict) {
		return err
	}
	if failed := audit.Note(ctx, s.pool, by.Name, "review.refused", subject, audit.Detail{"reason": err.Error()}); failed != nil {
		return failed
	}
	return err
}

// decide records a verdict that has been checked, and gives it effect if it is the last that the policy needs.
func (c *change) decide(ctx context.Context, reviewer string, v Version, p Policy, verdict Verdict, on grounds) (r Reviewed, err error) {
	if err := v.checkFirstReview(reviewer, verdict.Decision, on.basis); err != nil {
		return r, err
	}
	d := decisions[verdict.Decision]
	earlier := v.waitingReviews(verdict.Decision, on.basis)
	if d.endorses {
		r.ApprovalsNeeded = max(p.Approvals-len(earlier)-1, 0)
	}
	if r.Review, err = c.createReview(ctx, reviewer, v, verdict, on, r.ApprovalsNeeded == 0); err != nil {
		return r, err
	}
	if !r.TookEffect || verdict.Decision == Replace {
		r.State = v.State
		c.add(r.event(v, "version.reviewed"))
		return r, nil
	}
	r.State = d.to
	return r, c.applyDecision(ctx, v, p, r.Review, earlier)
}

// revokeCopies revokes the other approved versions that have v's model.json, or a rollback would serve it again.
func (c *change) revokeCopies(ctx context.Context, reviewer string, v Version, p Policy, verdict Verdict) (numbers []int, err error) {
	copies, err := versionsOf(c.ApprovedCopies(ctx, db.ApprovedCopiesParams{Model: v.Name, SHA256: v.SHA256, External: v.Lineage.External}))
	if err != nil {
		return nil, err
	}
	verdict.Comment = fmt.Sprintf("Revoked with version %d, which has the same model.json: %s", v.Version, verdict.Comment)
	for _, other := range copies {
		if _, err := c.decide(ctx, reviewer, other, p, verdict, other.grounds()); err != nil {
			return nil, err
		}
		numbers = append(numbers, other.Version)
	}
	return numbers, nil
}

func (c *change) createReview(ctx context.Context, reviewer string, v Version, verdict Verdict, on grounds, last bool) (Review, error) {
	row, err := c.CreateReview(ctx, db.CreateReviewParams{
		Model: v.Name, Version: v.Version, SHA256: v.SHA256, Decision: verdict.Decision, Reviewer: reviewer,
		Comment: verdict.Comment, Conditions: strings.TrimSpace(verdict.Conditions), Override: strings.TrimSpace(verdict.Override),
		FailedGates: gates.Failures(on.failed), Policy: v.revisionInForce, ExpiresAt: verdict.ExpiresAt,
		Basis: on.basis, Against: on.against, TookEffect: last,
	})
	return reviewOf(row), err
}

func (r Review) event(v Version, action string) event {
	e := v.event(r.Reviewer, action, audit.Detail{
		"decision": r.Decision, "reviewer": r.Reviewer, "comment": r.Comment, "conditions": r.Conditions, "override": r.Override,
		"failed_gates": r.FailedGates, "policy_revision": r.Policy, "expires_at": v.ExpiresAt, "against": r.Against,
	})
	e.wrote = []string{fmt.Sprint(v.subject(), "/reviews/", r.ID)}
	return e
}

// applyDecision gives effect to the last review that a decision needed, under the policy in force.
func (c *change) applyDecision(ctx context.Context, v Version, p Policy, last Review, earlier []Review) error {
	d := decisions[last.Decision]
	if d.endorses {
		v.setExpiry(p, last, earlier)
	}
	v.State = d.to
	v.settledBy = last.ID
	switch last.Decision {
	case Approve:
		v.ApprovedAt = &last.CreatedAt
	case Revoke:
		v.RevokedAt = &last.CreatedAt
	}
	e := last.event(v, "version."+d.done)
	e.webhook = d.webhook
	return c.save(ctx, v, e)
}

// Reviews lists a version's reviews, newest first.
func (s *Service) Reviews(ctx context.Context, by access.User, name string, number int, r page.Request) (page.Of[Review], error) {
	v, err := s.Version(ctx, by, Ref{Model: name, Version: number})
	if err != nil {
		return page.Of[Review]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.Review, error) {
		return s.q.Reviews(ctx, db.ReviewsParams{Model: name, Version: number, Before: before, Size: size})
	}, func(row db.Review) (Review, int64) {
		review := reviewOf(row)
		// One that was made since the version was read is not yet void.
		review.Void = slices.ContainsFunc(v.reviews, func(known Review) bool { return known.ID == row.ID }) && v.isVoid(review)
		return review, row.ID
	})
}
