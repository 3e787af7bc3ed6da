package api

import (
	"context"
	"net/http"
	"time"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *server) modelRoutes() {
	list(s, route{pattern: "GET /models", summary: "List models", permission: access.Read}, s.Registry.Models)
	named(s, route{pattern: "GET /models/{name}", summary: "Get a model", permission: access.Read}, s.Registry.Model)
	answer(s, route{pattern: "GET /models/{name}/versions", summary: "List a model's versions", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Named
			page.Request
			State string `query:"state" enum:"pending,approved,rejected,revoked"`
		}) (page.Of[registry.Version], error) {
			return s.Registry.Versions(ctx, by, in.Name, in.State, in.Request)
		})

	answer(s, route{pattern: "GET /models/{name}/versions/{n}/reviews", summary: "List a version's reviews", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Numbered
			page.Request
		}) (page.Of[registry.Review], error) {
			return s.Registry.Reviews(ctx, by, in.Name, in.N, in.Request)
		})
	answer(s, route{
		pattern: "POST /models/{name}/versions/{n}/reviews", summary: "Approve, reject or revoke a version",
		permission: access.Review, status: http.StatusCreated,
	}, func(ctx context.Context, by access.User, in *struct {
		Numbered
		Body registry.Verdict
	}) (registry.Review, error) {
		return s.Registry.Review(ctx, by, in.Name, in.N, in.Body)
	})

	listUnder(s, route{pattern: "GET /models/{name}/aliases", summary: "List a model's aliases", permission: access.Read}, s.Registry.Aliases)
	answer(s, route{pattern: "PUT /models/{name}/aliases/{alias}", summary: "Point an alias at an approved version", permission: access.Promote},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Body registry.Target
		}) (registry.Alias, error) {
			return s.Registry.SetAlias(ctx, by, in.Name, in.Alias, in.Body)
		})
	answer(s, route{pattern: "GET /models/{name}/aliases/{alias}/history", summary: "List an alias's moves", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			page.Request
			At time.Time `query:"at" doc:"Start from this time, so that the first item is where the alias pointed then."`
		}) (page.Of[registry.Move], error) {
			return s.Registry.History(ctx, by, in.Name, in.Alias, in.At, in.Request)
		})
}
