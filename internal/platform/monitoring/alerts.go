package monitoring

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Alert tells of one measure of a served version that has turned amber or red.
type Alert struct {
	ID             int64      `json:"id"`
	Model          string     `json:"model"`
	Version        int        `json:"version"`
	Alias          string     `json:"alias,omitempty" doc:"Only for an alert on live scores."`
	Kind           string     `json:"kind" enum:"psi,csi,performance,calibration,data,sudden"`
	Variable       string     `json:"variable,omitempty"`
	Level          string     `json:"level" enum:"amber,red"`
	Since          string     `json:"since" doc:"The first month, or day, that was not green."`
	Until          string     `json:"until" doc:"The last so far."`
	Message        string     `json:"message" doc:"On the latest month, or day, at this level."`
	Ongoing        bool       `json:"ongoing" doc:"False once the measure is green again, a later alert replaces this, or the version is no longer served."`
	RaisedAt       time.Time  `json:"raised_at"`
	AcknowledgedBy string     `json:"acknowledged_by,omitempty"`
	AcknowledgedAt *time.Time `json:"acknowledged_at"`
	Comment        string     `json:"comment,omitempty"`
}

// Filter narrows a list of alerts. The zero value keeps them all.
type Filter struct {
	Model          string `query:"model"`
	Ongoing        bool   `query:"ongoing" doc:"Only those that still hold."`
	Unacknowledged bool   `query:"unacknowledged" doc:"Only those that no one has acknowledged."`
}

// Alerts lists alerts, newest first.
func (s *Service) Alerts(ctx context.Context, by access.User, f Filter, r page.Request) (page.Of[Alert], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Alert]{}, err
	}
	if f.Model != "" { // a misspelt name must not look like a quiet model
		if _, err := s.registry.Model(ctx, by, f.Model); err != nil {
			return page.Of[Alert]{}, err
		}
	}
	return page.Newest(r, func(before int64, size int) ([]db.ShownAlert, error) {
		return s.q.Alerts(ctx, db.AlertsParams{Model: f.Model, Ongoing: f.Ongoing, Unacknowledged: f.Unacknowledged, Before: before, Size: size})
	}, func(row db.ShownAlert) (Alert, int64) { return Alert(row), row.ID })
}

// Acknowledgement is what someone says of an alert.
type Acknowledgement struct {
	Comment string `json:"comment,omitempty" maxLength:"10000"`
}

// Acknowledge records that someone has seen to an alert. The first to do so
// stays on record, and a later call changes nothing.
func (s *Service) Acknowledge(ctx context.Context, by access.User, id int64, a Acknowledgement) (alert Alert, err error) {
	if err := by.Require(access.Promote); err != nil {
		return alert, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		changed, err := q.Acknowledge(ctx, db.AcknowledgeParams{ID: id, AcknowledgedBy: by.Name, Comment: a.Comment})
		if err != nil {
			return err
		}
		row, err := q.Alert(ctx, id)
		if alert = Alert(row); err != nil || changed == 0 {
			return refusal.IfNoRows(err, "there is no alert %d", id)
		}
		return audit.Record(ctx, tx, by.Name, "alert.acknowledged", subject(version{Model: row.Model, Version: row.Version}), audit.Detail{"alert": id, "comment": a.Comment})
	})
	return alert, err
}
