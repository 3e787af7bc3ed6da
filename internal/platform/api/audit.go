package api

import (
	"context"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

func (s *server) auditRoutes() {
	answer(s, route{pattern: "GET /audit", summary: "List the audit log", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			audit.Filter
			page.Request
		}) (page.Of[audit.Entry], error) {
			return s.Audit.Search(ctx, by, in.Filter, in.Request)
		})
	answer(s, route{pattern: "GET /audit/verify", summary: "Check the audit log, and the registry against it", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Heads []string `query:"head,explode" doc:"A head from an earlier check, which must still be in the log. It may be repeated."`
		}) (audit.Verdict, error) {
			return s.Audit.Verify(ctx, by, in.Heads...)
		})
}
