package registry

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/audit"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// The decisions of a review.
const (
	Approve = "approve"
	Reject  = "reject"
	Revoke  = "revoke"
)

var transitions = map[string]struct{ from, to string }{
	Approve: {Pending, Approved},
	Reject:  {Pending, Rejected},
	Revoke:  {Approved, Revoked},
}

// Verdict is what a validator says of a version.
type Verdict struct {
	Decision string `json:"decision" enum:"approve,reject,revoke"`
	Comment  string `json:"comment,omitempty" maxLength:"10000"`
}

// Review is a verdict on record.
type Review struct {
	ID        int64     `json:"id"`
	Model     string    `json:"model"`
	Version   int       `json:"version"`
	SHA256    string    `json:"sha256" doc:"Of the model.json that was reviewed."`
	Decision  string    `json:"decision"`
	Comment   string    `json:"comment"`
	Reviewer  string    `json:"reviewer"`
	CreatedAt time.Time `json:"created_at"`
}

// Review records a verdict and changes the version's state. Any validator may
// stop a version, but only one who had no hand in it may approve it.
func (s *Service) Review(ctx context.Context, by access.User, name string, number int, verdict Verdict) (review Review, err error) {
	if err := by.Require(access.Review); err != nil {
		return review, err
	}
	step, ok := transitions[verdict.Decision]
	if !ok {
		return review, refusal.Invalid.Errorf("the decision must be approve, reject or revoke")
	}
	err = s.change(ctx, name, number, func(tx pgx.Tx, v Version) error {
		if verdict.Decision == Approve && slices.Contains(v.Contributors, by.Name) {
			return refusal.Forbidden.Errorf("%s had a hand in the data, spec or run of version %d, so another validator must approve it", by.Name, number)
		}
		if v.State != step.from {
			return refusal.Conflict.Errorf("version %d is %s, and only one that is %s can be %s", number, v.State, step.from, step.to)
		}
		q := db.New(tx)
		if err := q.SetState(ctx, db.SetStateParams{Model: name, Version: number, State: step.to}); err != nil {
			return err
		}
		row, err := q.CreateReview(ctx, db.CreateReviewParams{
			Model: name, Version: number, SHA256: v.SHA256, Decision: verdict.Decision, Comment: verdict.Comment, Reviewer: by.Name,
		})
		if err != nil {
			return err
		}
		review = Review(row)
		return audit.Record(ctx, tx, by.Name, "version."+step.to, v.subject(), audit.Detail{"sha256": v.SHA256, "comment": verdict.Comment})
	})
	return review, err
}

// Reviews lists a version's reviews, newest first.
func (s *Service) Reviews(ctx context.Context, by access.User, name string, number int, r page.Request) (page.Of[Review], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Review]{}, err
	}
	if _, err := find(ctx, s.q, Ref{Model: name, Version: number}); err != nil {
		return page.Of[Review]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.Review, error) {
		return s.q.Reviews(ctx, db.ReviewsParams{Model: name, Version: number, Before: before, Size: size})
	}, func(row db.Review) (Review, int64) { return Review(row), row.ID })
}
