package registry

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// change is a transaction on one locked model, with what it has to put on record.
type change struct {
	*db.Queries
	tx     pgx.Tx
	events []event
}

// event is one step of a change.
type event struct {
	actor, action, subject string
	detail                 audit.Detail
	wrote                  []string // the keys of the records that it wrote
	webhook                string   // if any: its data is the detail
}

func newChange(tx pgx.Tx) *change { return &change{Queries: db.New(tx), tx: tx} }

func (c *change) add(e event) { c.events = append(c.events, e) }

// record announces the events, then logs them with the seals of what they
// wrote. The log comes last, because it stays locked until the commit.
func (c *change) record(ctx context.Context) error {
	for _, e := range c.events {
		if e.webhook != "" {
			if err := webhooks.Emit(ctx, c.tx, e.webhook, e.detail); err != nil {
				return err
			}
		}
		if e.wrote != nil {
			seals, err := sealsOf(ctx, c.Queries, e.wrote)
			if err != nil {
				return err
			}
			e.detail[audit.Sealed] = seals
		}
	}
	for _, e := range c.events {
		if err := audit.Record(ctx, c.tx, e.actor, e.action, e.subject, e.detail); err != nil {
			return err
		}
	}
	return nil
}

// Seals hashes every record of the registry, for the audit log to check.
func Seals(ctx context.Context, tx pgx.Tx) (audit.Seals, error) { return sealsOf(ctx, db.New(tx), nil) }

func sealsOf(ctx context.Context, q *db.Queries, keys []string) (audit.Seals, error) {
	rows, err := q.Seals(ctx, keys)
	seals := make(audit.Seals, len(rows))
	for _, row := range rows {
		seals[row.Key] = row.Seal
	}
	return seals, err
}
