package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *server) modelRoutes() {
	list(s, route{pattern: "GET /models", summary: "List models", permission: access.Read}, s.Registry.Models)
	named(s, route{pattern: "GET /models/{name}", summary: "Get a model", permission: access.Read}, s.Registry.Model)
	answer(s, route{pattern: "GET /models/{name}/versions", summary: "List a model's versions", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Named
			page.Request
			State string `query:"state" enum:"pending,approved,rejected,revoked,expired"`
		}) (page.Of[registry.Version], error) {
			return s.Registry.Versions(ctx, by, in.Name, in.State, in.Request)
		})
	answer(s, route{pattern: "GET /models/{name}/versions/{n}/evidence", summary: "Get what a version's gates judge, and its comparison with the champion", permission: access.Read},
		func(ctx context.Context, by access.User, in *Numbered) (gates.Evidence, error) {
			v, err := s.Registry.Version(ctx, by, in.ref())
			return v.Evidence, err
		})
	listUnder(s, route{pattern: "GET /models/{name}/retrains", summary: "Show how a model has changed from version to version", permission: access.Read}, s.Registry.Retrains)
	s.inventoryRoutes()
	s.policyRoutes()
	s.reviewRoutes()
	s.aliasRoutes()
}

// doneOrWaiting is the reply to a change that may need more validators, which is then a 202.
type doneOrWaiting[T any] struct {
	Status int
	Body   T
}

func (*doneOrWaiting[T]) document(responses map[string]*huma.Response) {
	alike(responses, http.StatusOK, http.StatusAccepted)
}

func waitingIf[T any](waiting bool, body T) *doneOrWaiting[T] {
	if waiting {
		return &doneOrWaiting[T]{http.StatusAccepted, body}
	}
	return &doneOrWaiting[T]{http.StatusOK, body}
}

func (s *server) policyRoutes() {
	named(s, route{pattern: "GET /models/{name}/policy", summary: "Get the policy in force", permission: access.Read}, s.Registry.Policy)
	listUnder(s, route{pattern: "GET /models/{name}/policy/history", summary: "List a policy's revisions", permission: access.Read}, s.Registry.Policies)

	handle(s, route{
		pattern: "PUT /models/{name}/policy", summary: "Change a policy; a key left out keeps its value", permission: access.Review,
		body: &huma.RequestBody{Required: true, Content: edits[registry.Policy](s)},
	}, func(ctx context.Context, by access.User, in *struct {
		Named
		RawBody []byte
	}) (*doneOrWaiting[registry.Policy], error) {
		p, err := s.Registry.EditPolicy(ctx, by, in.Name, in.RawBody)
		return waitingIf(p.Waiting, p), err
	})
}

func (s *server) reviewRoutes() {
	answer(s, route{pattern: "GET /models/{name}/versions/{n}/reviews", summary: "List a version's reviews", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Numbered
			page.Request
		}) (page.Of[registry.Review], error) {
			return s.Registry.Reviews(ctx, by, in.Name, in.N, in.Request)
		})
	answer(s, route{
		pattern: "POST /models/{name}/versions/{n}/reviews", summary: "Approve, reject, revoke or renew a version",
		permission: access.Review, status: http.StatusCreated,
	}, func(ctx context.Context, by access.User, in *struct {
		Numbered
		Body registry.Verdict
	}) (registry.Reviewed, error) {
		return s.Registry.Review(ctx, by, in.Name, in.N, in.Body)
	})

	answer(s, route{
		pattern: "POST /models/{name}/versions/{n}/reproductions", summary: "Fit a version again from its stored data and spec",
		permission: access.Promote, status: http.StatusAccepted,
	}, func(ctx context.Context, by access.User, in *Numbered) (registry.Reproduction, error) {
		return s.Registry.Reproduce(ctx, by, in.Name, in.N)
	})
	answer(s, route{pattern: "GET /models/{name}/versions/{n}/reproductions", summary: "List a version's reproductions", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Numbered
			page.Request
		}) (page.Of[registry.Reproduction], error) {
			return s.Registry.Reproductions(ctx, by, in.Name, in.N, in.Request)
		})
}

func (s *server) aliasRoutes() {
	list(s, route{pattern: "GET /aliases", summary: "List every model's aliases, with their inputs", permission: access.Use}, s.Registry.Endpoints)
	listUnder(s, route{pattern: "GET /models/{name}/aliases", summary: "List a model's aliases", permission: access.Read}, s.Registry.Aliases)
	handle(s, route{
		pattern: "PUT /models/{name}/aliases/{alias}", summary: "Point an alias at an approved version",
		permission: access.Promote,
	},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Body registry.Target
		}) (*doneOrWaiting[registry.Promotion], error) {
			p, err := s.Registry.SetAlias(ctx, by, in.Name, in.Alias, in.Body)
			return waitingIf(p.ApprovalsNeeded > 0, p), err
		})
	handle(s, route{pattern: "DELETE /models/{name}/aliases/{alias}", summary: "Remove an alias that nothing uses", permission: access.Promote},
		func(ctx context.Context, by access.User, in *Aliased) (*struct{}, error) {
			return nil, s.Registry.RemoveAlias(ctx, by, in.Name, in.Alias)
		})
	answer(s, route{pattern: "POST /models/{name}/aliases/{alias}/rollback", summary: "Return an alias to its last approved version", permission: access.Promote},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Body *registry.Guards
		}) (registry.Alias, error) {
			return s.Registry.RollBack(ctx, by, in.Name, in.Alias, *cmp.Or(in.Body, &registry.Guards{}))
		})
	answer(s, route{pattern: "GET /models/{name}/aliases/{alias}/live", summary: "Say what an alias served on a date", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			At string `query:"at" required:"true" doc:"A date, which is taken in UTC, or an RFC 3339 time."`
		}) (page.Of[registry.Spell], error) {
			spells, err := s.Registry.Live(ctx, by, in.Name, in.Alias, in.At)
			return page.Of[registry.Spell]{Items: spells}, err
		})
	answer(s, route{pattern: "GET /models/{name}/aliases/{alias}/history", summary: "List an alias's moves", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			page.Request
			At string `query:"at" doc:"Start from this RFC 3339 time, or the end of this date in UTC, so that the first item is where the alias pointed then."`
		}) (page.Of[registry.Move], error) {
			_, at, err := registry.ParseWhen(in.At)
			if err != nil && in.At != "" {
				return page.Of[registry.Move]{}, err
			}
			return s.Registry.History(ctx, by, in.Name, in.Alias, at, in.Request)
		})
}
