// Package mail writes to people, over SMTP, about the events that need one of them.
package mail

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/mail/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

const (
	auditSubject = "mail"
	isOff        = "mail is off: an admin can give it a server"
)

// Service keeps the settings of mail, and its queue.
type Service struct {
	pool *pgxpool.Pool
	q    *db.Queries
	keys secrets.Keys
}

// New returns the service on a database.
func New(pool *pgxpool.Pool, keys secrets.Keys) *Service { return &Service{pool, db.New(pool), keys} }

// Envelope is what every message has in common.
type Envelope struct {
	From   string `json:"from"`
	Site   string `json:"site" maxLength:"2000" doc:"The address at which people open Ballast, for the links in messages."`
	CopyTo string `json:"copy_to,omitempty" doc:"An address that gets every message, such as a team's."`
}

// Setup turns mail on.
type Setup struct {
	URL string `json:"url" maxLength:"2000" doc:"smtp://USER:PASSWORD@HOST:587 for STARTTLS, or smtps:// for TLS from the start."`
	Envelope
}

// Settings is a saved Setup.
type Settings struct {
	Host string `json:"host" doc:"The rest of the URL is never shown, since it may hold a password."`
	Envelope
}

// Save turns mail on, or changes its settings. Messages that are waiting go by the new ones.
func (s *Service) Save(ctx context.Context, by access.User, setup Setup) (Settings, error) {
	if err := by.Require(access.Administer); err != nil {
		return Settings{}, err
	}
	server, err := parseServer(setup.URL)
	if err := cmp.Or(err, refusal.CheckEmail("from", setup.From), refusal.CheckSite("site", setup.Site)); err != nil {
		return Settings{}, err
	}
	if err := refusal.CheckEmail("copy_to", setup.CopyTo); err != nil && setup.CopyTo != "" {
		return Settings{}, err
	}
	saved := Settings{server.address(), setup.Envelope}
	saved.Site = strings.TrimSuffix(saved.Site, "/")
	return saved, pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		row := db.SaveSettingsParams{Host: saved.Host, Sender: saved.From, Site: saved.Site, CopyTo: saved.CopyTo}
		if err := db.New(tx).SaveSettings(ctx, row); err != nil {
			return err
		}
		if err := s.keys.Put(ctx, tx, secrets.OfMail, []byte(setup.URL)); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "mail.saved", auditSubject, audit.Detail{"settings": saved})
	})
}

// Settings returns the settings, or NotFound while mail is off.
func (s *Service) Settings(ctx context.Context, by access.User) (Settings, error) {
	if err := by.Require(access.Administer); err != nil {
		return Settings{}, err
	}
	return readSettings(ctx, s.q)
}

func readSettings(ctx context.Context, q *db.Queries) (Settings, error) {
	row, err := q.Settings(ctx)
	return Settings{row.Host, Envelope{row.Sender, row.Site, row.CopyTo}}, refusal.IfNoRows(err, isOff)
}

// TurnOff forgets the settings. A message that is waiting fails at its next attempt.
func (s *Service) TurnOff(ctx context.Context, by access.User) error {
	if err := by.Require(access.Administer); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := db.New(tx).DeleteSettings(ctx); err != nil {
			return refusal.IfNoRows(err, isOff)
		}
		if err := secrets.Delete(ctx, tx, secrets.OfMail); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "mail.deleted", auditSubject, audit.Detail{})
	})
}

// Trial asks for a message that means nothing.
type Trial struct {
	To string `json:"to"`
}

// Try queues a message, to try the server.
func (s *Service) Try(ctx context.Context, by access.User, trial Trial) error {
	settings, err := s.Settings(ctx, by)
	if err := cmp.Or(err, refusal.CheckEmail("to", trial.To)); err != nil {
		return err
	}
	l := letter{subject: "A test message", text: by.Name + " asked for this message, to see that mail arrives.", path: "/", to: []string{trial.To}}
	return s.queue(ctx, settings, rand.Text(), "test", l)
}

// Message is one letter on its way to one address.
type Message struct {
	ID          int64      `json:"id"`
	Event       string     `json:"event"`
	To          string     `json:"to"`
	Subject     string     `json:"subject"`
	State       string     `json:"state" enum:"pending,delivered,failed"`
	Attempts    int        `json:"attempts"`
	Outcome     string     `json:"outcome" doc:"Of the last attempt."`
	CreatedAt   time.Time  `json:"created_at"`
	AttemptedAt *time.Time `json:"attempted_at"`
}

// Messages lists the messages, newest first.
func (s *Service) Messages(ctx context.Context, by access.User, r page.Request) (page.Of[Message], error) {
	if err := by.Require(access.Administer); err != nil {
		return page.Of[Message]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.MailMessage, error) {
		return s.q.Messages(ctx, db.MessagesParams{Before: before, Size: size})
	}, func(m db.MailMessage) (Message, int64) {
		return Message{m.ID, m.Event, m.Recipient, m.Subject, m.State, m.Attempts, m.Outcome, m.CreatedAt, m.AttemptedAt}, m.ID
	})
}
