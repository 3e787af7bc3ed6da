package pages

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

func (s *site) webhookRoutes() {
	all := listOf(s.Webhooks.Webhooks, webhooksPage)
	s.route("GET /webhooks", access.Administer, all)
	s.route("POST /webhooks", access.Administer, orBack(s.saveWebhook, all))
	s.route("GET /webhooks/:name", access.Administer, s.webhook)
	s.route("POST /webhooks/:name/ping", access.Administer, s.pingWebhook)
	s.route("POST /webhooks/:name/delete", access.Administer, s.deleteWebhook)
}

func (s *site) webhook(v *visit) error {
	all, err := s.Webhooks.Webhooks(v.ctx, v.by, everything)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all.Items, func(w webhooks.Webhook) bool { return w.Name == v.name() })
	if i < 0 {
		return refusal.NotFound.Errorf("there is no webhook named %q", v.name())
	}
	return s.showWebhook(v, all.Items[i])
}

func (s *site) showWebhook(v *visit, hook webhooks.Webhook) error {
	deliveries, err := s.Webhooks.Deliveries(v.ctx, v.by, hook.Name, v.page())
	if err != nil {
		return err
	}
	return v.show(webhookPage(v, hook, deliveries))
}

func (s *site) saveWebhook(v *visit) error {
	hook, err := s.Webhooks.Save(v.ctx, v.by, v.field("name"), webhooks.Target{URL: v.field("url"), Events: v.form()["events"]})
	switch {
	case err != nil:
		return err
	case hook.Secret != "":
		return s.showWebhook(v, hook)
	}
	return v.done(at("webhooks", hook.Name), "Changed the webhook, and kept its signing key.")
}

func (s *site) pingWebhook(v *visit) error {
	if _, err := s.Webhooks.Ping(v.ctx, v.by, v.name()); err != nil {
		return err
	}
	return v.done(at("webhooks", v.name()), "Queued a test event. Reload the page to see how it was received.")
}

func (s *site) deleteWebhook(v *visit) error {
	if err := s.Webhooks.Delete(v.ctx, v.by, v.name()); err != nil {
		return err
	}
	return v.done("/webhooks", "Deleted the webhook %s.", v.name())
}
