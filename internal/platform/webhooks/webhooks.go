// Package webhooks tells other systems of events, in requests that are signed
// as Standard Webhooks specifies.
package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/platform/webhooks/db"
)

const unknownWebhook = "there is no webhook named %q"

// Service manages webhooks.
type Service struct {
	pool *pgxpool.Pool
	q    *db.Queries
	keys secrets.Keys
}

// New returns the service on a database.
func New(pool *pgxpool.Pool, keys secrets.Keys) *Service { return &Service{pool, db.New(pool), keys} }

// Target says where to send which events.
type Target struct {
	URL    string   `json:"url,omitempty" maxLength:"2000" doc:"A webhook that exists keeps its own if this is left out."`
	Events []string `json:"events,omitempty" doc:"Every event if empty."`
}

// Webhook is a saved target.
type Webhook struct {
	Name   string   `json:"name"`
	Host   string   `json:"host" doc:"The rest of the URL is never shown, since it may hold a secret."`
	Events []string `json:"events" nullable:"false"`
	Secret string   `json:"secret,omitempty" doc:"The signing key. Shown only when it is new."`
	Gone   bool     `json:"gone" doc:"Its receiver answered 410, so nothing is sent until it is saved again."`

	Health      string `json:"health" enum:"untried,healthy,failing,gone" doc:"By its last attempt."`
	Undelivered int    `json:"undelivered" doc:"The events that have been tried, and have not arrived."`
}

// The health of a webhook whose events do not arrive.
const (
	Failing = "failing"
	Gone    = "gone"
)

func webhookOf(row db.ShownWebhook) Webhook {
	return Webhook{Name: row.Name, Host: row.Host, Events: row.Events, Gone: row.Gone, Health: row.Health, Undelivered: row.Undelivered}
}

// Save adds a webhook, or changes one. It keeps the signing secret, unless that can no longer be decrypted.
func (s *Service) Save(ctx context.Context, by access.User, name string, target Target) (hook Webhook, err error) {
	if err := cmp.Or(by.Require(access.Administer), refusal.CheckName("a webhook", name)); err != nil {
		return hook, err
	}
	if target.URL == "" {
		kept, _ := s.endpoint(ctx, s.pool, name) // without one, the check asks for a URL
		target.URL = kept.URL
	}
	if err := target.check(); err != nil {
		return hook, err
	}
	address, _ := url.Parse(target.URL) // checked above
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		events := append([]string{}, access.Union(target.Events)...)
		q := db.New(tx)
		if err := q.SaveWebhook(ctx, db.SaveWebhookParams{Name: name, Host: address.Host, Events: events}); err != nil {
			return err
		}
		row, err := q.Webhook(ctx, name)
		if err != nil {
			return err
		}
		hook = webhookOf(row)
		if hook.Secret, err = s.saveEndpoint(ctx, tx, name, target.URL); err != nil {
			return err
		}
		detail := audit.Detail{"host": hook.Host, "events": events, "new_secret": hook.Secret != ""}
		return audit.Record(ctx, tx, by.Name, "webhook.saved", "webhooks/"+name, detail)
	})
	return hook, err
}

func (t Target) check() error {
	address, err := url.Parse(t.URL)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return refusal.Setting("url", "`url` is not a web address: write it as https://HOST/PATH")
	}
	if ip, err := netip.ParseAddr(address.Hostname()); err == nil {
		if err := checkAddress(ip); err != nil {
			return refusal.Invalid.Wrap(err)
		}
	}
	for _, event := range t.Events {
		if !slices.Contains(Events, event) {
			return refusal.Setting("events", "%q is not an event: did you mean %q?", event, nearest.Name(event, Events))
		}
	}
	return nil
}

// Webhooks lists the webhooks by name.
func (s *Service) Webhooks(ctx context.Context, by access.User, r page.Request) (page.Of[Webhook], error) {
	if err := by.Require(access.Administer); err != nil {
		return page.Of[Webhook]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.ShownWebhook, error) {
		return s.q.Webhooks(ctx, db.WebhooksParams{After: after, Size: size})
	}, func(row db.ShownWebhook) (Webhook, string) { return webhookOf(row), row.Name })
}

// Delete removes a webhook with its deliveries, made or not.
func (s *Service) Delete(ctx context.Context, by access.User, name string) error {
	if err := by.Require(access.Administer); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := db.New(tx).DeleteWebhook(ctx, name); err != nil {
			return refusal.IfNoRows(err, unknownWebhook, name)
		}
		if err := secrets.Delete(ctx, tx, secrets.OfWebhook(name)); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "webhook.deleted", "webhooks/"+name, audit.Detail{})
	})
}

// Ping sends a webhook an event that means nothing, to try its receiver.
func (s *Service) Ping(ctx context.Context, by access.User, name string) (Webhook, error) {
	hook, err := s.Webhook(ctx, by, name)
	if err != nil {
		return hook, err
	}
	return hook, pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		return emit(ctx, tx, name, pingEvent, map[string]string{"webhook": name})
	})
}

// Resent counts the events that were queued again.
type Resent struct {
	Events int `json:"events"`
}

// Resend starts afresh the attempts at each of a webhook's undelivered events. They keep their ids.
func (s *Service) Resend(ctx context.Context, by access.User, name string) (resent Resent, err error) {
	hook, err := s.Webhook(ctx, by, name)
	if err != nil {
		return resent, err
	}
	if hook.Gone {
		return resent, refusal.Conflict.Errorf("the receiver of %s answered 410 Gone: save the webhook again first", name)
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		ids, err := db.New(tx).Reopen(ctx, name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, dropWaitingJobs, ids); err != nil {
			return err
		}
		if err := enqueue(ctx, tx, ids); err != nil {
			return err
		}
		resent.Events = len(ids)
		return audit.Record(ctx, tx, by.Name, "webhook.resent", "webhooks/"+name, audit.Detail{"events": resent.Events})
	})
	return resent, err
}

// dropWaitingJobs is not in queries.sql, whose schema lacks River's tables.
const dropWaitingJobs = `DELETE FROM river_job
	WHERE kind = 'webhook' AND state IN ('available', 'retryable', 'scheduled') AND (args->>'delivery')::bigint = ANY($1)`

// Webhook returns one webhook.
func (s *Service) Webhook(ctx context.Context, by access.User, name string) (Webhook, error) {
	if err := by.Require(access.Administer); err != nil {
		return Webhook{}, err
	}
	row, err := s.q.Webhook(ctx, name)
	if err != nil {
		return Webhook{}, refusal.IfNoRows(err, unknownWebhook, name)
	}
	return webhookOf(row), nil
}

// Delivery is one event on its way to one webhook.
type Delivery struct {
	ID          string          `json:"id" doc:"The webhook-id header, the same in every attempt."`
	Event       string          `json:"event"`
	Payload     json.RawMessage `json:"payload"`
	State       string          `json:"state" enum:"pending,delivered,failed"`
	Attempts    int             `json:"attempts"`
	Outcome     string          `json:"outcome" doc:"Of the last attempt: the status, or why there was none."`
	CreatedAt   time.Time       `json:"created_at"`
	AttemptedAt *time.Time      `json:"attempted_at"`
}

// Deliveries lists a webhook's deliveries, newest first.
func (s *Service) Deliveries(ctx context.Context, by access.User, name string, r page.Request) (page.Of[Delivery], error) {
	if _, err := s.Webhook(ctx, by, name); err != nil {
		return page.Of[Delivery]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.WebhookDelivery, error) {
		return s.q.Deliveries(ctx, db.DeliveriesParams{Webhook: name, Before: before, Size: size})
	}, func(d db.WebhookDelivery) (Delivery, int64) {
		return Delivery{d.MessageID, d.Event, d.Payload, d.State, d.Attempts, d.Outcome, d.CreatedAt, d.AttemptedAt}, d.ID
	})
}
