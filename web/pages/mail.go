package pages

import (
	"cmp"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/mail"
)

func (s *site) mailRoutes() {
	s.route("GET /mail", access.Administer, s.mail)
	s.action("POST /mail", access.Administer, s.saveMail, s.mail)
	s.action("POST /mail/test", access.Administer, s.tryMail, s.mail)
	s.action("POST /mail/delete", access.Administer, s.turnOffMail, s.mail)
}

func (s *site) mail(v *visit) error {
	settings, err := s.Mail.Settings(v.ctx, v.by)
	messages, messagesErr := s.Mail.Messages(v.ctx, v.by, v.page(usualPage))
	if err := cmp.Or(optional(err), messagesErr); err != nil {
		return err
	}
	return v.show(mailPage(v, settings, messages))
}

func mailFields(v *visit, settings mail.Settings) []field {
	return []field{
		{name: "from", label: "From", kind: "email", required: true, initial: settings.From},
		{name: "site", label: "Site", kind: "url", required: true, initial: cmp.Or(settings.Site, v.origin()), hint: "Where people open Ballast, for links."},
		{name: "copy_to", label: "Copy to", kind: "email", initial: settings.CopyTo, hint: "An address that gets every message."},
		{name: "host", label: "The mail server", kind: "hidden", initial: settings.Host},
	}
}

func (s *site) saveMail(v *visit) error {
	stored, err := s.Mail.Settings(v.ctx, v.by)
	if optional(err) != nil {
		return err
	}
	if err := v.checkAgainst(mailFields(v, stored)...); err != nil {
		return err
	}
	envelope := mail.Envelope{From: v.field("from"), Site: v.field("site"), CopyTo: v.field("copy_to")}
	if _, err := s.Mail.Save(v.ctx, v.by, mail.Setup{URL: v.field("url"), Envelope: envelope}); err != nil {
		return err
	}
	return v.done("/mail", "Saved the settings. Send a test message to try them.")
}

func (s *site) tryMail(v *visit) error {
	if err := s.Mail.Try(v.ctx, v.by, mail.Trial{To: v.field("to")}); err != nil {
		return err
	}
	return v.done("/mail", "Queued a test message. Reload the page to see how it was received.")
}

func (s *site) turnOffMail(v *visit) error {
	if err := s.Mail.TurnOff(v.ctx, v.by); err != nil {
		return err
	}
	return v.done("/mail", "Turned mail off.")
}
