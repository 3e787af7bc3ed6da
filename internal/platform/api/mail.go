package api

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/mail"
)

func (s *server) mailRoutes() {
	answer(s, route{pattern: "GET /mail", summary: "Get the settings of mail", permission: access.Administer},
		func(ctx context.Context, by access.User, _ *struct{}) (mail.Settings, error) {
			return s.Mail.Settings(ctx, by)
		})
	answer(s, route{pattern: "PUT /mail", summary: "Turn mail on, or change its settings", permission: access.Administer},
		func(ctx context.Context, by access.User, in *struct{ Body mail.Setup }) (mail.Settings, error) {
			return s.Mail.Save(ctx, by, in.Body)
		})
	handle(s, route{pattern: "DELETE /mail", summary: "Turn mail off", permission: access.Administer},
		func(ctx context.Context, by access.User, _ *struct{}) (*struct{}, error) {
			return nil, s.Mail.TurnOff(ctx, by)
		})
	handle(s, route{pattern: "POST /mail/test", summary: "Send a test message", permission: access.Administer, status: http.StatusAccepted},
		func(ctx context.Context, by access.User, in *struct{ Body mail.Trial }) (*struct{}, error) {
			return nil, s.Mail.Try(ctx, by, in.Body)
		})
	list(s, route{pattern: "GET /mail/messages", summary: "List messages, and what became of them", permission: access.Administer}, s.Mail.Messages)
}
