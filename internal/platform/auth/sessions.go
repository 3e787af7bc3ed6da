package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// LinkPath, with a code after it, is the page that takes a link.
const LinkPath = "/sign-in/link?secret="

const (
	sessionLife = 12 * time.Hour
	linkLife    = 24 * time.Hour
	// emergencyLife is that of an emergency link, and of its session.
	emergencyLife = time.Hour
)

var (
	errNoLink    = refusal.Unauthenticated.Errorf("this link has been used, replaced or has expired: ask an admin for a new one")
	errNoSession = refusal.Unauthenticated.Errorf("your session has ended: sign in again")
)

// Session is a browser's sign-in. Secret is for its cookie.
type Session struct {
	Secret    string
	ExpiresAt time.Time
}

// Visitor is the user of a session.
type Visitor struct {
	access.User
	// NeedsNoPassword says that the session began with a link, and may set a
	// password once without giving the present one.
	NeedsNoPassword bool
}

// Link signs its user in once, to choose a first password or replace a lost one.
type Link struct {
	Path      string    `json:"path" doc:"To follow the server's address. It is shown once."`
	ExpiresAt time.Time `json:"expires_at"`
}

// CreateLink issues a user's link, in place of any earlier one.
func (s *Service) CreateLink(ctx context.Context, by access.User, name string) (link Link, err error) {
	if err := by.Require(access.Administer); err != nil {
		return link, err
	}
	err = s.change(ctx, name, func(tx pgx.Tx, user db.Account) error {
		if user.Kind != Local {
			return errNoPasswords
		}
		link, err = saveLink(ctx, tx, db.SaveLinkParams{UserName: name, IssuedBy: by.Name, Seconds: linkLife.Seconds()})
		if err != nil {
			return err
		}
		return record(ctx, tx, by.Name, "link.created", name, audit.Detail{})
	})
	return link, err
}

// EmergencyLink is the operator's way to let a user in while the provider is down.
// No one vouches for its session, which can therefore stop a model and not approve one.
func (s *Service) EmergencyLink(ctx context.Context, by access.User, name, reason string) (link Link, err error) {
	if err := requireOperator(by); err != nil {
		return link, err
	}
	if err := requireReason(reason); err != nil {
		return link, err
	}
	err = s.change(ctx, name, func(tx pgx.Tx, user db.Account) error {
		if user.Kind == Local {
			return errSignOnOff
		}
		link, err = saveLink(ctx, tx, db.SaveLinkParams{UserName: name, IssuedBy: by.Name, Emergency: true, Seconds: emergencyLife.Seconds()})
		if err != nil {
			return err
		}
		return record(ctx, tx, by.Name, "link.emergency", name, audit.Detail{"reason": reason, "roles": user.Roles})
	})
	return link, err
}

func saveLink(ctx context.Context, tx pgx.Tx, link db.SaveLinkParams) (Link, error) {
	code := rand.Text()
	link.Hash = hash(code)
	expires, err := db.New(tx).SaveLink(ctx, link)
	return Link{LinkPath + code, expires}, err
}

// UseLink spends a link's code on a session.
func (s *Service) UseLink(ctx context.Context, code string) (session Session, err error) {
	name, err := s.q.LinkOwner(ctx, hash(code))
	if err == nil {
		err = s.change(ctx, name, func(tx pgx.Tx, _ db.Account) error {
			link, err := db.New(tx).TakeLink(ctx, hash(code))
			if err == nil {
				session, err = startSession(ctx, tx, name, origin{linkFrom: &link.IssuedBy, emergency: link.Emergency})
			}
			return err
		})
	}
	if errors.Is(err, pgx.ErrNoRows) {
		err = cmp.Or(s.noteRefusal(ctx, "sign_in.failed", name, audit.Detail{"credential": "a link"}), errNoLink)
	}
	return session, err
}

// origin is how a session began. The zero value is by password.
type origin struct {
	linkFrom           *string
	vouched, emergency bool
}

func originOf(row db.SessionRow) origin { return origin{row.LinkFrom, row.Vouched, row.Emergency} }

func (o origin) describe(id int64) string {
	switch {
	case o.vouched:
		return fmt.Sprintf("session %d, by single sign-on", id)
	case o.emergency:
		return fmt.Sprintf("session %d, by an emergency link", id)
	case o.linkFrom != nil:
		return fmt.Sprintf("session %d, by a link issued by %s", id, *o.linkFrom)
	}
	return fmt.Sprintf("session %d, by password", id)
}

// startSession starts a session.
func startSession(ctx context.Context, tx pgx.Tx, name string, o origin) (Session, error) {
	secret := rand.Text()
	life := sessionLife
	if o.emergency {
		life = emergencyLife
	}
	row, err := db.New(tx).CreateSession(ctx, db.CreateSessionParams{
		UserName: name, Hash: hash(secret), LinkFrom: o.linkFrom, Recovering: o.linkFrom != nil && !o.emergency,
		Vouched: o.vouched, Emergency: o.emergency, Seconds: life.Seconds(),
	})
	if err != nil {
		return Session{}, err
	}
	return Session{secret, row.ExpiresAt}, record(ctx, tx, name, "session.started", name, audit.Detail{"credential": o.describe(row.ID)})
}

// Resume returns the user of a session.
func (s *Service) Resume(ctx context.Context, secret string) (Visitor, error) {
	row, err := s.session(ctx, secret)
	if err != nil {
		return Visitor{}, err
	}
	user := access.User{
		Name: row.Name, Roles: row.Roles, Credential: originOf(row).describe(row.ID), SingleSignOn: row.Kind != Local, Vouched: row.Vouched,
	}
	if row.LinkFrom != nil {
		user.Issuers = []string{*row.LinkFrom}
	}
	return Visitor{user, row.Recovering}, nil
}

func (s *Service) session(ctx context.Context, secret string) (db.SessionRow, error) {
	row, err := s.q.Session(ctx, hash(secret))
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return row, err
	}
	admitted := row.Kind == Local || row.Emergency || row.Kind == Person && row.Vouched && row.Confirmed
	if err != nil || !admitted {
		return row, errNoSession
	}
	return row, nil
}

// SignOut ends a session, if there is one.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	return s.q.EndSession(ctx, hash(secret))
}
