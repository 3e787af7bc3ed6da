package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Alert tells of one cause for concern about a model, whichever of its versions and measures show it.
type Alert struct {
	ID       int64     `json:"id"`
	Model    string    `json:"model"`
	Version  int       `json:"version" doc:"The one that the message is about."`
	Versions []int     `json:"versions" nullable:"false" doc:"Every version that it was found on at this level."`
	Alias    string    `json:"alias,omitempty" doc:"Only for an alert on live scores."`
	Kind     string    `json:"kind" enum:"psi,csi,performance,calibration,data,sudden" doc:"With variable, the first of its measures."`
	Variable string    `json:"variable,omitempty"`
	Measures []Measure `json:"measures" nullable:"false" doc:"All that have been amber or red, the most harmful first."`
	Level    Level     `json:"level" enum:"amber,red"`
	Since    string    `json:"since" doc:"The first month, or day, that was not green."`
	Until    string    `json:"until" doc:"The last so far."`
	Message  string    `json:"message" doc:"On that last month, or day."`
	Ongoing  bool      `json:"ongoing" doc:"False once newer data is green, or a later alert replaces this one."`
	Waiting  bool      `json:"waiting" doc:"Whether it waits to be acknowledged. A red alert does so even after it has ended."`
	RaisedAt time.Time `json:"raised_at"`

	AcknowledgedBy string     `json:"acknowledged_by,omitempty" doc:"The first whose word counts: for a red alert, an independent validator."`
	AcknowledgedAt *time.Time `json:"acknowledged_at"`
	Comment        string     `json:"comment,omitempty" doc:"What they said."`
	Comments       []Comment  `json:"comments" nullable:"false" doc:"What everyone has said, the oldest first."`

	outlasts bool // it waits to be acknowledged even once it has ended
	replaced bool
}

// Measure is one of the things that an alert tells of.
type Measure struct {
	Kind     string `json:"kind" enum:"psi,csi,performance,calibration,data,sudden"`
	Variable string `json:"variable,omitempty"`
	Level    Level  `json:"level" enum:"amber,red" doc:"The worst that it has been."`
	Since    string `json:"since" doc:"The month, or day, in which it came to that level."`
}

func (m Measure) signal() signal { return signal{m.Kind, m.Variable} }

// Comment is what one person said of an alert.
type Comment struct {
	Author    string    `json:"author"`
	Comment   string    `json:"comment"`
	CreatedAt time.Time `json:"created_at"`
}

func alertOf(row db.ShownAlert) (Alert, error) {
	a := Alert{
		ID: row.ID, Model: row.Model, Version: row.Version, Versions: row.Versions, Alias: row.Alias, Kind: row.Kind, Variable: row.Variable,
		Level: Level(row.Level), Since: row.Since, Until: row.Until, Message: row.Message,
		Ongoing: row.Ongoing, Waiting: row.Waiting, outlasts: row.Outlasts, RaisedAt: row.RaisedAt,
		AcknowledgedBy: row.AcknowledgedBy, AcknowledgedAt: row.AcknowledgedAt, Comment: row.Comment,
	}
	err := errors.Join(json.Unmarshal(row.Measures, &a.Measures), json.Unmarshal(row.Comments, &a.Comments))
	return a, err
}

func findAlert(ctx context.Context, q *db.Queries, id int64) (Alert, error) {
	row, err := q.Alert(ctx, id)
	if err != nil {
		return Alert{}, refusal.IfNoRows(err, "there is no alert %d", id)
	}
	return alertOf(row)
}

// ByHarm is the order that puts the most harmful alerts first.
const ByHarm = "harm"

// Filter narrows and orders a list of alerts. The zero value keeps them all, newest first.
type Filter struct {
	Model          string `query:"model"`
	Ongoing        bool   `query:"ongoing" doc:"Only those that still hold."`
	Unacknowledged bool   `query:"unacknowledged" doc:"Only those that have not been acknowledged."`
	Waiting        bool   `query:"waiting" doc:"Only those that wait to be acknowledged."`
	Order          string `query:"order" enum:"newest,harm" default:"newest"`
}

// Alerts lists alerts.
func (s *Service) Alerts(ctx context.Context, by access.User, f Filter, r page.Request) (page.Of[Alert], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Alert]{}, err
	}
	if f.Model != "" { // a misspelt name must not look like a quiet model
		if _, err := s.registry.Model(ctx, by, f.Model); err != nil {
			return page.Of[Alert]{}, err
		}
	}
	type keyed struct {
		alert Alert
		key   int64
	}
	return page.Newest(r, func(before int64, size int) ([]keyed, error) {
		rows, err := s.q.Alerts(ctx, db.AlertsParams{
			Model: f.Model, Ongoing: f.Ongoing, Unacknowledged: f.Unacknowledged, Waiting: f.Waiting,
			ByHarm: f.Order == ByHarm, Kinds: kindsByHarm, Before: before, Size: size,
		})
		return page.Convert(rows, err, func(row db.AlertsRow) (keyed, error) {
			a, err := alertOf(row.ShownAlert)
			return keyed{a, row.Key}, err
		})
	}, func(k keyed) (Alert, int64) { return k.alert, k.key })
}

// Waiting returns up to 500 alerts that wait to be acknowledged, the most harmful first.
func (s *Service) Waiting(ctx context.Context, by access.User) ([]Alert, error) {
	alerts, err := s.Alerts(ctx, by, Filter{Waiting: true, Order: ByHarm}, page.Request{Limit: 500})
	return alerts.Items, err
}

// Stopped is an alias that serves nothing, because its version is revoked or has expired.
type Stopped struct {
	Model   string    `json:"model"`
	Alias   string    `json:"alias"`
	Version int       `json:"version"`
	State   string    `json:"state" enum:"revoked,expired"`
	Since   time.Time `json:"since"`
}

// Stopped lists the aliases through which clients cannot score, champions first.
func (s *Service) Stopped(ctx context.Context, by access.User) ([]Stopped, error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	rows, err := s.q.Stopped(ctx)
	return page.Convert(rows, err, func(row db.StoppedRow) (Stopped, error) { return Stopped(row), nil })
}
