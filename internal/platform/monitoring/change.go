package monitoring

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry"
)

// change is a transaction that holds the lock on one model's checks and alerts.
type change struct {
	*db.Queries
	tx      pgx.Tx
	model   string
	checked int64 // the stamp of the model's last check
	entries []entry
}

// entry waits for the end of a change, because the audit log's lock must be the last one taken.
type entry struct {
	actor, action string
	version       int
	detail        audit.Detail
}

func (s *Service) change(ctx context.Context, model string, do func(*change) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		c := &change{Queries: db.New(tx), tx: tx, model: model}
		c.checked, err = c.LockModel(ctx, model)
		if err != nil {
			return err
		}
		if err := do(c); err != nil {
			return err
		}
		for _, e := range c.entries {
			if err := audit.Record(ctx, tx, e.actor, e.action, registry.Subject(model, e.version), e.detail); err != nil {
				return err
			}
		}
		return nil
	})
}

// syncAlerts brings the alerts of one cause into line with its readings: the monthly ones,
// or an alias's live ones. read is given the cause's last alert, or nil.
func (c *change) syncAlerts(ctx context.Context, alias string, kinds []string, read func(last *Alert) []reading) error {
	rows, err := c.LatestAlerts(ctx, db.LatestAlertsParams{Model: c.model, Alias: alias, Kinds: kinds})
	stored, err := page.Convert(rows, err, alertOf)
	if err != nil {
		return err
	}
	var last *Alert
	for i := range stored {
		if i == 0 {
			last = &stored[0]
		} else if stored[i].Ongoing {
			last.absorb(&stored[i])
		}
	}
	raised := advance(last, read(last))
	for _, a := range stored {
		err := c.UpdateAlert(ctx, db.UpdateAlertParams{
			ID: a.ID, Version: a.Version, Versions: a.Versions, Kind: a.Kind, Variable: a.Variable, Measures: a.measuresJSON(),
			Since: a.Since, Until: a.Until, Message: withLiveAdvice(alias, a.Message), Ongoing: a.Ongoing, Outlasts: a.outlasts,
		})
		if err != nil {
			return err
		}
	}
	for _, a := range raised {
		if err := c.create(ctx, alias, a); err != nil {
			return err
		}
	}
	return nil
}

// withLiveAdvice completes a message on live scores, unless it is a stored one that is complete already.
func withLiveAdvice(alias, message string) string {
	const advice = "Check the units and codes that clients send."
	if alias == "" || strings.HasSuffix(message, advice) {
		return message
	}
	return fmt.Sprintf("Live scores of %s: %s %s", alias, message, advice)
}

func (c *change) create(ctx context.Context, alias string, a *Alert) error {
	id, err := c.CreateAlert(ctx, db.CreateAlertParams{
		Model: c.model, Version: a.Version, Versions: a.Versions, Alias: alias, Kind: a.Kind, Variable: a.Variable,
		Measures: a.measuresJSON(), Level: string(a.Level), Since: a.Since, Until: a.Until,
		Message: withLiveAdvice(alias, a.Message), Ongoing: a.Ongoing, Outlasts: a.outlasts,
	})
	if err != nil {
		return err
	}
	created, err := findAlert(ctx, c.Queries, id)
	if err != nil {
		return err
	}
	detail := audit.Detail{"alert": id, "level": created.Level, "message": created.Message}
	c.entries = append(c.entries, entry{access.Runner, webhooks.AlertRaised, a.Version, detail})
	return webhooks.Emit(ctx, c.tx, webhooks.AlertRaised, created)
}

func (a *Alert) measuresJSON() []byte {
	text, _ := json.Marshal(a.Measures) // strings
	return text
}
