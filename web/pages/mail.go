package pages

import (
	"cmp"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/mail"
)

func (s *site) mailRoutes() {
	s.route("GET /mail", access.Administer, s.mail)
	s.route("POST /mail", access.Administer, orBack(s.saveMail, s.mail))
	s.route("POST /mail/test", access.Administer, orBack(s.tryMail, s.mail))
	s.route("POST /mail/delete", access.Administer, orBack(s.turnOffMail, s.mail))
}

func (s *site) mail(v *visit) error {
	settings, err := s.Mail.Settings(v.ctx, v.by)
	messages, messagesErr := s.Mail.Messages(v.ctx, v.by, v.page())
	if err := cmp.Or(optional(err), messagesErr); err != nil {
		return err
	}
	return v.show(mailPage(v, settings, messages))
}

func (s *site) saveMail(v *visit) error {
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
