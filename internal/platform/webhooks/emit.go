package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/webhooks/db"
)

// The events.
const (
	RunFailed       = "run.failed"
	VersionPending  = "version.pending"
	VersionApproved = "version.approved"
	VersionRejected = "version.rejected"
	VersionRevoked  = "version.revoked"
	VersionExpiring = "version.expiring"
	VersionExpired  = "version.expired"
	AliasMoved      = "alias.moved"
	AlertRaised     = "alert.raised"
	FindingRaised   = "finding.raised"
	FindingOverdue  = "finding.overdue"
	FindingClosed   = "finding.closed"

	pingEvent = "ping"
)

// Events lists what a webhook may ask for.
var Events = []string{
	RunFailed, VersionPending, VersionApproved, VersionRejected, VersionRevoked, VersionExpiring, VersionExpired, AliasMoved, AlertRaised,
	FindingRaised, FindingOverdue, FindingClosed,
}

// Emit sends an event to the webhooks that ask for it, and to the mail, if and when tx commits.
// data leaves the server as JSON, so it must hold nothing about an applicant.
func Emit(ctx context.Context, tx pgx.Tx, event string, data any) error {
	if err := emit(ctx, tx, "", event, data); err != nil {
		return err
	}
	if on, err := db.New(tx).MailIsOn(ctx); err != nil || !on {
		return err
	}
	text, err := json.Marshal(data)
	if err == nil {
		_, err = jobs.Queue.InsertTx(ctx, tx, jobs.Notify{Occasion: rand.Text(), Event: event, Data: text}, nil)
	}
	return err
}

// emit enqueues for one webhook, or for all that ask if target is empty.
func emit(ctx context.Context, tx pgx.Tx, target, event string, data any) error {
	payload, err := json.Marshal(map[string]any{"type": event, "timestamp": time.Now().UTC(), "data": data})
	if err != nil {
		return err
	}
	ids, err := db.New(tx).CreateDeliveries(ctx, db.CreateDeliveriesParams{Target: target, Event: event, Payload: payload})
	if err != nil {
		return err
	}
	return enqueue(ctx, tx, ids)
}

func enqueue(ctx context.Context, tx pgx.Tx, ids []int64) (err error) {
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = jobs.Queue.InsertTx(ctx, tx, job{ids[i]}, nil)
	}
	return err
}
