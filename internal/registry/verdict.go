package registry

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

const maxReviewText = 10_000

// Verdict is what a validator says of a version.
type Verdict struct {
	Decision   string     `json:"decision" enum:"approve,reject,revoke,renew"`
	Comment    string     `json:"comment,omitempty" doc:"Your reason. Only a renewal, or an approval with an override, may do without."`
	Conditions string     `json:"conditions,omitempty" doc:"What the approval is subject to."`
	Override   string     `json:"override,omitempty" doc:"The reason for approving over a failed gate."`
	ExpiresAt  *time.Time `json:"expires_at,omitempty" doc:"Ends the approval sooner than the policy would."`
	SHA256     string     `json:"sha256,omitempty" doc:"Of the model.json that you examined. The review is refused if the version's differs."`
	Basis      string     `json:"basis,omitempty" doc:"The version's, as you read it. An approval or a renewal is refused if it has changed."`
}

// check refuses a verdict that is incomplete, or that is about something other than the version as it stands.
func (verdict Verdict) check(ctx context.Context, q *db.Queries, reviewer string, v Version) error {
	if err := verdict.checkLength(); err != nil {
		return err
	}
	if verdict.SHA256 != "" && !strings.EqualFold(verdict.SHA256, v.SHA256) {
		return refusal.Conflict.Errorf("version %d has the hash %s, so it is not the model that you examined: check the version's number",
			v.Version, v.SHA256)
	}
	reason := verdict.Comment
	if decisions[verdict.Decision].endorses {
		reason += verdict.Override
		if err := verdict.checkEndorsement(ctx, q, reviewer, v); err != nil {
			return err
		}
	} else if verdict.Conditions != "" || verdict.ExpiresAt != nil {
		return refusal.Invalid.Errorf("conditions and an expiry belong to an approval: to %s a version, leave them out", verdict.Decision)
	}
	if verdict.Decision != Renew && strings.TrimSpace(reason) == "" {
		return refusal.Invalid.Coded(usererr.MissingSetting, "comment", "to %s a version, give your reason in `comment`", verdict.Decision)
	}
	return nil
}

func (verdict Verdict) checkLength() error {
	if max(len(verdict.Comment), len(verdict.Conditions), len(verdict.Override)) > maxReviewText {
		return refusal.Invalid.Errorf("the comment, conditions and override may each hold %s bytes: shorten them, or point to a document",
			words.Whole(maxReviewText))
	}
	return nil
}

func (verdict Verdict) checkEndorsement(ctx context.Context, q *db.Queries, reviewer string, v Version) error {
	failed := v.ToOverride()
	switch {
	case verdict.ExpiresAt != nil && !verdict.ExpiresAt.After(time.Now()):
		return refusal.Setting("expires_at", "`expires_at` has passed: give a time in the future, or none")
	case verdict.ExpiresAt != nil && time.Until(*verdict.ExpiresAt) > maxTermDays*day:
		return refusal.Setting("expires_at", "`expires_at` is more than ten years away: give an earlier time, or none")
	case verdict.Basis != "" && verdict.Basis != v.Basis:
		return refusal.Conflict.Coded(usererr.StaleReview, "basis",
			"the policy, or what stands against version %d, has changed since you read it: read the version again before you %s it",
			v.Version, verdict.Decision)
	case len(failed) == 0:
		return nil
	case strings.TrimSpace(verdict.Override) == "":
		return refusal.Conflict.Coded(usererr.GatesFailed, "override",
			"version %d needs an override (%s): to %s it all the same, give your reason in `override`",
			v.Version, words.List(v.GateTitles(gates.Failures(failed))), verdict.Decision)
	case verdict.Basis != "":
		return nil
	}
	always, err := alwaysShown(ctx, q, v)
	if err != nil {
		return err
	}
	if v.sawFindings(reviewer) {
		always = slices.Concat(always, findingsObjection(v.highFindings))
	}
	if unseen := slices.DeleteFunc(failed, func(g gates.Gate) bool { return slices.Contains(always, g) }); len(unseen) > 0 {
		return refusal.Conflict.Coded(usererr.StaleReview, "basis",
			"your override would cover what you may not have seen. %s Read version %d again, and send its `basis` with your review",
			joinDetails(unseen), v.Version)
	}
	return nil
}

// alwaysShown returns the gates that anyone who read the version saw, whenever they did.
// An override of these alone need not say when that was.
func alwaysShown(ctx context.Context, q *db.Queries, v Version) ([]gates.Gate, error) {
	if v.State != Pending {
		return v.Gates, nil
	}
	rows, err := q.PoliciesSince(ctx, db.PoliciesSinceParams{Model: v.Name, Moment: v.CreatedAt})
	if err != nil {
		return nil, err
	}
	moves, err := q.Timeline(ctx, db.TimelineParams{Model: v.Name, Alias: Champion})
	if err != nil {
		return nil, err
	}
	if len(moves) > 0 && moves[len(moves)-1].MovedAt.After(v.CreatedAt) {
		v.Evidence.Champion = nil // which comparison was shown depends on when
	}
	always := slices.Clone(v.Gates)
	for _, row := range rows {
		p, err := policyOf(row)
		if err != nil {
			return nil, err
		}
		shown := gates.Check(p.Gates, v.Evidence)
		always = slices.DeleteFunc(always, func(g gates.Gate) bool { return !slices.Contains(shown, g) })
	}
	return always, nil
}
