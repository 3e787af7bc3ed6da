package pages

import (
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

func (s *site) webhookRoutes() {
	all := listOf(s.Webhooks.Webhooks, webhooksPage)
	s.route("GET /webhooks", access.Administer, all)
	s.action("POST /webhooks", access.Administer, confidential(s.addWebhook), all)
	s.route("GET /webhooks/:name", access.Administer, s.webhook)
	s.action("POST /webhooks/:name", access.Administer, confidential(s.changeWebhook), s.webhook)
	s.action("POST /webhooks/:name/ping", access.Administer, s.pingWebhook, s.webhook)
	s.action("POST /webhooks/:name/resend", access.Administer, s.resend, s.webhook)
	s.action("POST /webhooks/:name/delete", access.Administer, s.deleteWebhook, all)
}

func (s *site) webhook(v *visit) error {
	hook, err := s.Webhooks.Webhook(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	return s.showWebhook(v, hook)
}

func (s *site) showWebhook(v *visit, hook webhooks.Webhook) error {
	deliveries, err := s.Webhooks.Deliveries(v.ctx, v.by, hook.Name, v.page(usualPage))
	if err != nil {
		return err
	}
	return v.show(webhookPage(v, hook, deliveries))
}

func eventsField(hook webhooks.Webhook) field {
	return field{name: "events", label: "Events", hint: "With none ticked, it gets them all.", kind: "checkbox", options: options(webhooks.Events...), ticked: hook.Events}
}

func (s *site) addWebhook(v *visit) error {
	name := v.field("name")
	_, err := s.Webhooks.Webhook(v.ctx, v.by, name)
	if err == nil {
		return refusal.Conflict.Errorf("there is already a webhook named %q: choose another name, or open that one to change it", name)
	}
	if optional(err) != nil {
		return err
	}
	return s.saveWebhook(v, name)
}

func (s *site) changeWebhook(v *visit) error {
	stored, err := s.Webhooks.Webhook(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	if err := v.checkAgainst(eventsField(stored)); err != nil {
		return err
	}
	return s.saveWebhook(v, stored.Name)
}

func (s *site) saveWebhook(v *visit, name string) error {
	hook, err := s.Webhooks.Save(v.ctx, v.by, name, webhooks.Target{URL: v.field("url"), Events: v.form()["events"]})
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

func (s *site) resend(v *visit) error {
	resent, err := s.Webhooks.Resend(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	return v.done(at("webhooks", v.name()), "Queued %s again.", words.Count(resent.Events, "event"))
}

func (s *site) deleteWebhook(v *visit) error {
	if err := s.Webhooks.Delete(v.ctx, v.by, v.name()); err != nil {
		return err
	}
	return v.done("/webhooks", "Deleted the webhook %s.", v.name())
}
