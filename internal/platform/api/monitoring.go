package api

import (
	"cmp"
	"context"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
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
	answer(s, route{pattern: "GET /alerts", summary: "List alerts", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			monitoring.Filter
			page.Request
		}) (page.Of[monitoring.Alert], error) {
			return s.Monitoring.Alerts(ctx, by, in.Filter, in.Request)
		})
	answer(s, route{pattern: "POST /alerts/{id}/acknowledge", summary: "Acknowledge an alert", permission: access.Promote},
		func(ctx context.Context, by access.User, in *struct {
			ID   int64 `path:"id" minimum:"1"`
			Body *monitoring.Acknowledgement
		}) (monitoring.Alert, error) {
			return s.Monitoring.Acknowledge(ctx, by, in.ID, *cmp.Or(in.Body, &monitoring.Acknowledgement{}))
		})
}
