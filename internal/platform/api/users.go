package api

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/auth"
)

func (s *server) userRoutes() {
	answer(s, route{pattern: "GET /me", summary: "Say whose token this is", permission: access.Use},
		func(_ context.Context, by access.User, _ *struct{}) (access.User, error) { return by, nil })
	list(s, route{pattern: "GET /users", summary: "List users", permission: access.Administer}, s.Auth.Users)
	answer(s, route{pattern: "POST /users", summary: "Add a user", permission: access.Administer, status: http.StatusCreated},
		func(ctx context.Context, by access.User, in *struct{ Body access.User }) (auth.Credential, error) {
			return s.Auth.CreateUser(ctx, by, in.Body)
		})
	named(s, route{pattern: "GET /users/{name}", summary: "Get yourself or, as an admin, any user", permission: access.Use}, s.Auth.User)
	answer(s, route{pattern: "PATCH /users/{name}", summary: "Change a user's roles or address, or disable the user", permission: access.Administer},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Body auth.Change
		}) (auth.Account, error) {
			return s.Auth.UpdateUser(ctx, by, in.Name, in.Body)
		})
	named(s, route{pattern: "POST /users/{name}/link", summary: "Issue a one-time sign-in link", permission: access.Administer, status: http.StatusCreated},
		s.Auth.CreateLink)
	answer(s, route{pattern: "GET /sso", summary: "Get the settings of single sign-on, which only the operator can change", permission: access.Read},
		func(ctx context.Context, by access.User, _ *struct{}) (auth.SignOn, error) {
			return s.Auth.SignOn(ctx, by)
		})
	s.tokenRoutes()
}

func (s *server) tokenRoutes() {
	listUnder(s, route{pattern: "GET /users/{name}/tokens", summary: "List your tokens or, as an admin, anyone's", permission: access.Use}, s.Auth.Tokens)
	answer(s, route{pattern: "POST /users/{name}/tokens", summary: "Issue a token to yourself or, as an admin, to anyone", permission: access.Read, status: http.StatusCreated},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Body auth.TokenRequest
		}) (auth.Credential, error) {
			return s.Auth.CreateToken(ctx, by, in.Name, in.Body)
		})
	handle(s, route{pattern: "DELETE /users/{name}/tokens/{token}", summary: "Revoke a token of yours or, as an admin, anyone's", permission: access.Use},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Token string `path:"token" doc:"Its name."`
		}) (*struct{}, error) {
			return nil, s.Auth.RevokeToken(ctx, by, in.Name, in.Token)
		})
	named(s, route{pattern: "POST /users/{name}/token", summary: "Replace all of a user's tokens with one", permission: access.Administer, status: http.StatusCreated},
		s.Auth.ReplaceToken)
}
