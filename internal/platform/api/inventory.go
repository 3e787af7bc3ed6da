package api

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *server) inventoryRoutes() {
	answer(s, route{
		pattern: "PUT /models/{name}/inventory", summary: "Set a model's owner, purpose, tier and limits of use", permission: access.Review,
	}, func(ctx context.Context, by access.User, in *struct {
		Named
		Body registry.Description
	}) (registry.Model, error) {
		return s.Registry.Describe(ctx, by, in.Name, in.Body)
	})
	answer(s, route{pattern: "GET /models/{name}/findings", summary: "List a model's findings", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Named
			page.Request
			State string `query:"state" enum:"open,overdue,closed" doc:"The open ones include the overdue."`
		}) (page.Of[registry.Finding], error) {
			return s.Registry.Findings(ctx, by, in.Name, in.State, in.Request)
		})
	answer(s, route{pattern: "POST /models/{name}/findings", summary: "Raise a finding", permission: access.Review, status: http.StatusCreated},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Body registry.NewFinding
		}) (registry.Finding, error) {
			return s.Registry.RaiseFinding(ctx, by, in.Name, in.Body)
		})
	answer(s, route{pattern: "POST /models/{name}/findings/{id}/close", summary: "Close a finding", permission: access.Review},
		func(ctx context.Context, by access.User, in *struct {
			Named
			ID   int64 `path:"id" minimum:"1"`
			Body registry.Closure
		}) (registry.Finding, error) {
			return s.Registry.CloseFinding(ctx, by, in.Name, in.ID, in.Body)
		})
}
