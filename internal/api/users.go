package api

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/audit"
	"github.com/ballast-risk/ballast/internal/auth"
)

func (s *server) userRoutes() {
	answer(s, route{pattern: "GET /me", summary: "Say whose token this is", permission: access.Use},
		func(_ context.Context, by access.User, _ *struct{}) (access.User, error) { return by, nil })
	list(s, route{pattern: "GET /users", summary: "List users", permission: access.Administer}, s.Auth.Users)
	answer(s, route{pattern: "POST /users", summary: "Add a user", permission: access.Administer, status: http.StatusCreated},
		func(ctx context.Context, by access.User, in *struct{ Body access.User }) (auth.Credential, error) {
			return s.Auth.CreateUser(ctx, by, in.Body)
		})
	named(s, route{pattern: "POST /users/{name}/token", summary: "Replace a user's token", permission: access.Administer, status: http.StatusCreated},
		s.Auth.ReplaceToken)
}

func (s *server) auditRoutes() {
	list(s, route{pattern: "GET /audit", summary: "List the audit log", permission: access.Read}, s.Audit.Entries)
	answer(s, route{pattern: "GET /audit/verify", summary: "Check the audit log's chain of hashes", permission: access.Read},
		func(ctx context.Context, by access.User, _ *struct{}) (audit.Verdict, error) {
			return s.Audit.Verify(ctx, by)
		})
}
