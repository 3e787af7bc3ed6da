package auth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// MinPasswordLength is in characters.
const MinPasswordLength = 12

const (
	maxPasswordBytes = 72 // all that bcrypt reads
	maxAttempts      = 10
	attemptWindow    = 15 * time.Minute
	hashTimeout      = 10 * time.Second
)

var (
	cost = 12 // tests lower it
	// hasher lets sign-ins take one core at most from scoring.
	hasher = semaphore.NewWeighted(1)
	// decoy makes an unknown name as slow to refuse as a wrong password.
	decoy = sync.OnceValues(func() ([]byte, error) { return bcrypt.GenerateFromPassword([]byte(rand.Text()), cost) })

	errNoPasswords   = refusal.Conflict.Errorf("single sign-on is on, so passwords and links are not used: people sign in through the identity provider")
	errWrongPassword = refusal.Unauthenticated.Errorf("the name or password is wrong; if you have lost yours, ask an admin for a sign-in link")
)

// SignIn starts a session by password.
func (s *Service) SignIn(ctx context.Context, name, password string) (session Session, err error) {
	if err := s.requirePasswords(ctx); err != nil {
		return session, err
	}
	var user db.Account
	if name = strings.TrimSpace(name); refusal.CheckName("a user", name) == nil {
		if user, err = s.q.UserInAnyCase(ctx, name); err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return session, err
		}
	}
	if err := s.verify(ctx, name, user.Name, user.PasswordHash, password); err != nil {
		return session, err
	}
	err = s.change(ctx, user.Name, func(tx pgx.Tx, now db.Account) error {
		if !bytes.Equal(now.PasswordHash, user.PasswordHash) {
			return errWrongPassword // it changed while it was being checked
		}
		session, err = startSession(ctx, tx, user.Name, origin{})
		return err
	})
	return session, err
}

// requirePasswords refuses while single sign-on is on.
func (s *Service) requirePasswords(ctx context.Context) error {
	on, err := s.SignOnURL(ctx)
	if on != "" {
		return errNoPasswords
	}
	return err
}

// SetPassword sets that of a session's user, and ends their other sessions.
// present is ignored if the Visitor needs no password.
func (s *Service) SetPassword(ctx context.Context, secret, present, password string) error {
	session, err := s.session(ctx, secret)
	if err != nil {
		return err
	}
	switch password = norm.NFC.String(password); {
	case session.Kind != Local:
		return errNoPasswords
	case utf8.RuneCountInString(password) < MinPasswordLength:
		return refusal.Setting("password", "the new password is too short: use at least %d characters, such as four unrelated words", MinPasswordLength)
	case len(password) > maxPasswordBytes:
		return refusal.Setting("password", "the new password is too long: use at most %d bytes", maxPasswordBytes)
	}
	if !session.Recovering {
		if err = s.verify(ctx, session.Name, session.Name, session.PasswordHash, present); errors.Is(err, errWrongPassword) {
			err = refusal.Invalid.Errorf("the present password is wrong; if you have lost it, ask an admin for a sign-in link")
		}
		if err != nil {
			return err
		}
	}
	var hashed []byte
	if err := withHasher(ctx, func() (err error) {
		hashed, err = bcrypt.GenerateFromPassword([]byte(password), cost)
		return err
	}); err != nil {
		return err
	}
	return s.change(ctx, session.Name, func(tx pgx.Tx, _ db.Account) error { return storePassword(ctx, tx, session, hashed) })
}

func storePassword(ctx context.Context, tx pgx.Tx, session db.SessionRow, hashed []byte) error {
	q := db.New(tx)
	alive, err := q.EndRecovery(ctx, session.ID)
	if err != nil {
		return err
	}
	if alive == 0 {
		return errNoSession
	}
	if err := q.SetPassword(ctx, db.SetPasswordParams{Name: session.Name, PasswordHash: hashed}); err != nil {
		return err
	}
	if err := q.EndSessionsAndLinks(ctx, db.EndSessionsAndLinksParams{UserName: session.Name, Spare: session.ID}); err != nil {
		return err
	}
	if err := q.ForgetAttempts(ctx, attemptKey(session.Name)); err != nil {
		return err
	}
	return record(ctx, tx, session.Name, "password.set", session.Name, audit.Detail{"credential": originOf(session).describe(session.ID)})
}

// verify counts an attempt before it checks it, so that attempts made at once,
// or on several servers, get no more tries. Unknown names are treated alike.
// user is the one whom the name as typed stands for, or "".
func (s *Service) verify(ctx context.Context, name, user string, hashed []byte, password string) error {
	if err := s.q.ForgetOldAttempts(ctx); err != nil {
		return err
	}
	count, err := s.q.CountAttempt(ctx, db.CountAttemptParams{NameHash: attemptKey(name), Seconds: attemptWindow.Seconds()})
	if err != nil {
		return err
	}
	if count.Attempts > maxAttempts {
		if err := s.noteRefusal(ctx, "sign_in.locked", user, audit.Detail{}); err != nil {
			return err
		}
		return refusal.Throttled.Errorf("there have been too many wrong passwords for this name: try again after %s, or ask an admin for a sign-in link",
			count.ResetsAt.Add(time.Minute).UTC().Format("15:04 MST"))
	}
	err = withHasher(ctx, func() (err error) {
		if hashed == nil {
			hashed, err = decoy()
		}
		if err == nil && bcrypt.CompareHashAndPassword(hashed, norm.NFC.Bytes([]byte(password))) != nil {
			return errWrongPassword
		}
		return err
	})
	if errors.Is(err, errWrongPassword) {
		return cmp.Or(s.noteRefusal(ctx, "sign_in.failed", user, audit.Detail{"attempt": count.Attempts}), err)
	}
	if err != nil {
		return err
	}
	return s.q.ForgetAttempts(ctx, attemptKey(name))
}

// noteRefusal leaves out a name that is no user's: it may be a password typed in the wrong field.
func (s *Service) noteRefusal(ctx context.Context, action, user string, detail audit.Detail) error {
	return audit.Note(ctx, s.pool, access.Anonymous, action, path.Join("users", user), detail)
}

func attemptKey(name string) []byte { return hash(strings.ToLower(name)) }

// withHasher runs a slow hash.
func withHasher(ctx context.Context, f func() error) error {
	ctx, cancel := context.WithTimeout(ctx, hashTimeout)
	defer cancel()
	if hasher.Acquire(ctx, 1) != nil {
		return refusal.Throttled.Errorf("too many people are signing in at once: try again shortly")
	}
	defer hasher.Release(1)
	return f()
}
