package api

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

func (s *server) webhookRoutes() {
	list(s, route{pattern: "GET /webhooks", summary: "List webhooks", permission: access.Administer}, s.Webhooks.Webhooks)
	handle(s, route{pattern: "PUT /webhooks/{name}", summary: "Save a webhook; 201, with its secret, if that is new", permission: access.Administer},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Body webhooks.Target
		}) (*statusReply[webhooks.Webhook], error) {
			hook, err := s.Webhooks.Save(ctx, by, in.Name, in.Body)
			return createdIf(hook.Secret != "", hook), err
		})
	remove(s, route{pattern: "DELETE /webhooks/{name}", summary: "Remove a webhook", permission: access.Administer}, s.Webhooks.Delete)
	named(s, route{pattern: "POST /webhooks/{name}/ping", summary: "Send a webhook a trial event", permission: access.Administer, status: http.StatusAccepted},
		s.Webhooks.Ping)
	named(s, route{
		pattern: "POST /webhooks/{name}/resend", summary: "Send a webhook its undelivered events again",
		permission: access.Administer, status: http.StatusAccepted,
	}, s.Webhooks.Resend)
	listUnder(s, route{pattern: "GET /webhooks/{name}/deliveries", summary: "List a webhook's deliveries", permission: access.Administer}, s.Webhooks.Deliveries)
}
