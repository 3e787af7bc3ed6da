package api

import (
	"cmp"
	"context"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *server) monitoringRoutes() {
	answer(s, route{pattern: "GET /models/{name}/versions/{n}/monitoring", summary: "Get a version's latest check, month by month", permission: access.Read},
		func(ctx context.Context, by access.User, in *Numbered) (monitoring.Report, error) {
			return s.Monitoring.Report(ctx, by, in.ref())
		})
	answer(s, route{pattern: "GET /models/{name}/aliases/{alias}/monitoring", summary: "Get the latest check of the version behind an alias", permission: access.Read},
		func(ctx context.Context, by access.User, in *Aliased) (monitoring.Report, error) {
			return s.Monitoring.Report(ctx, by, in.ref())
		})
	answer(s, route{pattern: "GET /models/{name}/aliases/{alias}/monitoring/live", summary: "Get an alias's live scores, day by day", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Days int `query:"days" default:"30" doc:"From 1 to 366."`
		}) (monitoring.Live, error) {
			return s.Monitoring.Live(ctx, by, in.Name, in.Alias, in.Days)
		})
	answer(s, route{pattern: "GET /models/{name}/aliases/{alias}/track-record", summary: "Get what an alias served in each month, and how it did", permission: access.Read},
		func(ctx context.Context, by access.User, in *Aliased) (monitoring.TrackRecord, error) {
			return s.Monitoring.TrackRecord(ctx, by, in.Name, in.Alias)
		})
	answer(s, route{pattern: "GET /attention", summary: "List what waits for a person, the most urgent first", permission: access.Read}, s.attention)
	answer(s, route{pattern: "GET /alerts", summary: "List alerts", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			monitoring.Filter
			page.Request
		}) (page.Of[monitoring.Alert], error) {
			return s.Monitoring.Alerts(ctx, by, in.Filter, in.Request)
		})
	answer(s, route{pattern: "POST /alerts/{id}/acknowledge", summary: "Acknowledge an alert, or comment on it", permission: access.Promote},
		func(ctx context.Context, by access.User, in *struct {
			ID   int64 `path:"id" minimum:"1"`
			Body *monitoring.Acknowledgement
		}) (monitoring.Alert, error) {
			return s.Monitoring.Acknowledge(ctx, by, in.ID, *cmp.Or(in.Body, &monitoring.Acknowledgement{}))
		})
}

type attention struct {
	Stopped  []monitoring.Stopped `json:"stopped" nullable:"false" doc:"Aliases whose version is revoked or expired, so that clients cannot score."`
	Alerts   []monitoring.Alert   `json:"alerts" nullable:"false" doc:"Those that wait to be acknowledged, the most harmful first."`
	Expiring []registry.Version   `json:"expiring" nullable:"false"`
	Findings []registry.Finding   `json:"findings" nullable:"false" doc:"Up to 50 open ones that are high or overdue, the earliest due first."`
	Pending  []registry.Version   `json:"pending" nullable:"false" doc:"Up to 50 that are not superseded, with each model's newest first."`
	Secrets  []secrets.Unreadable `json:"secrets" nullable:"false" doc:"Connections and webhooks to enter again."`
}

func (s *server) attention(ctx context.Context, by access.User, _ *struct{}) (attention, error) {
	stopped, stoppedErr := s.Monitoring.Stopped(ctx, by)
	alerts, alertsErr := s.Monitoring.Waiting(ctx, by)
	expiring, expiringErr := s.Registry.Expiring(ctx, by)
	findings, findingsErr := s.Registry.PressingFindings(ctx, by)
	pending, pendingErr := s.Registry.Awaiting(ctx, by)
	unreadable, secretsErr := s.Secrets.Unreadable(ctx, by)
	return attention{stopped, alerts, expiring, findings, pending, unreadable}, cmp.Or(stoppedErr, alertsErr, expiringErr, findingsErr, pendingErr, secretsErr)
}
