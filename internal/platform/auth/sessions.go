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
	code := rand.Text()
	err = s.change(ctx, name, func(tx pgx.Tx, _ db.User) error {
		expires, err := db.New(tx).SaveLink(ctx, db.SaveLinkParams{UserName: name, Hash: hash(code), IssuedBy: by.Name, Seconds: linkLife.Seconds()})
		if err != nil {
			return err
		}
		link = Link{LinkPath + code, expires}
		return record(ctx, tx, by.Name, "link.created", name, audit.Detail{})
	})
	return link, err
}

// UseLink spends a link's code on a session.
func (s *Service) UseLink(ctx context.Context, code string) (session Session, err error) {
	name, err := s.q.LinkOwner(ctx, hash(code))
	if err == nil {
		err = s.change(ctx, name, func(tx pgx.Tx, _ db.User) error {
			issuer, err := db.New(tx).TakeLink(ctx, hash(code))
			if err == nil {
				session, err = begin(ctx, tx, name, &issuer)
			}
			return err
		})
	}
	if errors.Is(err, pgx.ErrNoRows) {
		err = cmp.Or(s.noteRefusal(ctx, "sign_in.failed", name, audit.Detail{"credential": "a link"}), errNoLink)
	}
	return session, err
}

// begin starts a session, by someone's link or, if linkFrom is nil, by password.
func begin(ctx context.Context, tx pgx.Tx, name string, linkFrom *string) (Session, error) {
	secret := rand.Text()
	row, err := db.New(tx).CreateSession(ctx, db.CreateSessionParams{
		UserName: name, Hash: hash(secret), LinkFrom: linkFrom, Recovering: linkFrom != nil, Seconds: sessionLife.Seconds(),
	})
	if err != nil {
		return Session{}, err
	}
	return Session{secret, row.ExpiresAt}, record(ctx, tx, name, "session.started", name, audit.Detail{"credential": describeSession(row.ID, linkFrom)})
}

func describeSession(id int64, linkFrom *string) string {
	if linkFrom != nil {
		return fmt.Sprintf("session %d, by a link issued by %s", id, *linkFrom)
	}
	return fmt.Sprintf("session %d, by password", id)
}

// Resume returns the user of a session.
func (s *Service) Resume(ctx context.Context, secret string) (Visitor, error) {
	row, err := s.session(ctx, secret)
	user := access.User{Name: row.Name, Roles: row.Roles, Credential: describeSession(row.ID, row.LinkFrom)}
	if row.LinkFrom != nil {
		user.Issuers = []string{*row.LinkFrom}
	}
	return Visitor{user, row.Recovering}, err
}

func (s *Service) session(ctx context.Context, secret string) (db.SessionRow, error) {
	row, err := s.q.Session(ctx, hash(secret))
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNoSession
	}
	return row, err
}

// SignOut ends a session, if there is one.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	return s.q.EndSession(ctx, hash(secret))
}
