package auth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/jackc/pgx/v5"
	"golang.org/x/oauth2"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

const (
	// confirmationLife is how long the provider's word holds, and so the longest that someone removed there keeps access.
	confirmationLife = 15 * time.Minute
	recheckPeriod    = 5 * time.Minute
	recheckRetry     = time.Minute
)

var errNoRole = refusal.Forbidden.Errorf("the identity provider knows you, and none of your groups has a role in Ballast: ask to be added to one")

// Attempt is a sign-in that is under way. The browser keeps Secret, and goes to URL.
type Attempt struct{ Secret, URL string }

// The secret of an attempt is its PKCE verifier (RFC 7636). The state and the nonce are hashes
// of it, so that nothing is stored for a visitor whom no one has vouched for yet.
func stateOf(secret string) string { return hex.EncodeToString(hash("state " + secret)) }
func nonceOf(secret string) string { return hex.EncodeToString(hash("nonce " + secret)) }

// BeginSignOn starts the authorization code flow.
func (s *Service) BeginSignOn(ctx context.Context) (Attempt, error) {
	p, err := s.provider(ctx)
	if err != nil {
		return Attempt{}, forVisitor(err)
	}
	secret := oauth2.GenerateVerifier()
	return Attempt{secret, p.oauth.AuthCodeURL(stateOf(secret), oidc.Nonce(nonceOf(secret)), oauth2.S256ChallengeOption(secret))}, nil
}

// forVisitor keeps the details of an outage for the log.
func forVisitor(err error) error {
	if !errors.Is(err, errProviderDown) {
		return err
	}
	slog.Warn("a sign-in failed", "error", err)
	return refusal.Conflict.Errorf("%w: try again shortly or, if it is urgent, ask the operator for an emergency link", errProviderDown)
}

// FinishSignOn starts a session for the browser that holds an attempt's secret, and has come back with a state and a code.
func (s *Service) FinishSignOn(ctx context.Context, secret, state, code string) (session Session, err error) {
	p, err := s.provider(ctx)
	if err != nil {
		return session, forVisitor(err)
	}
	if secret == "" || subtle.ConstantTimeCompare([]byte(state), []byte(stateOf(secret))) != 1 {
		return session, refusal.Unauthenticated.Errorf("this sign-in has expired, or was not begun in this browser: sign in again")
	}
	if code == "" {
		return session, refusal.Unauthenticated.Errorf("the identity provider did not sign you in: try again, or ask whoever runs it")
	}
	who, refreshToken, err := p.redeem(ctx, code, secret, nonceOf(secret))
	if err != nil {
		slog.Warn("a sign-in failed", "error", err)
		return session, s.refuseSignOn(ctx, audit.Detail{},
			refusal.Unauthenticated.Errorf("the identity provider's answer could not be verified: sign in again, or have the operator read the log"))
	}
	err = s.underProvider(ctx, p, func(tx pgx.Tx) error {
		session, err = s.admitPerson(ctx, tx, p.Issuer, who, refreshToken)
		return err
	})
	if err == nil && len(who.roles) == 0 {
		err = errNoRole
	}
	if errors.Is(err, refusal.Forbidden) {
		err = s.refuseSignOn(ctx, audit.Detail{"subject": who.subject}, err)
	}
	return session, err
}

func (s *Service) refuseSignOn(ctx context.Context, detail audit.Detail, why error) error {
	detail["credential"] = "single sign-on"
	return cmp.Or(s.noteRefusal(ctx, "sign_in.failed", "", detail), why)
}

// underProvider calls f in a transaction throughout which p is the provider in the settings.
func (s *Service) underProvider(ctx context.Context, p *provider, f func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if err := q.HoldSignOn(ctx); err != nil {
			return err
		}
		now, err := readSignOn(ctx, q)
		if err != nil {
			return err
		}
		if now.Issuer != p.Issuer || now.ClientID != p.ClientID {
			return refusal.Conflict.Errorf("the settings of single sign-on have just changed: sign in again")
		}
		return f(tx)
	})
}

// admitPerson brings a person's account up to date, or makes it, and starts a session if they hold a role.
func (s *Service) admitPerson(ctx context.Context, tx pgx.Tx, issuer string, who identity, refreshToken string) (Session, error) {
	q := db.New(tx)
	name, err := q.PersonsName(ctx, db.PersonsNameParams{Issuer: issuer, Subject: who.subject})
	if errors.Is(err, pgx.ErrNoRows) {
		name, err = createPerson(ctx, tx, issuer, who)
	}
	if err != nil {
		return Session{}, err
	}
	account, err := lock(ctx, q, name)
	if err != nil {
		return Session{}, err
	}
	if account.Disabled {
		return Session{}, refusal.Forbidden.Errorf("%s is disabled in Ballast: ask an admin", name)
	}
	if err := s.syncAccount(ctx, tx, account, who, refreshToken); err != nil || len(who.roles) == 0 {
		return Session{}, err
	}
	return startSession(ctx, tx, name, origin{vouched: true})
}

var notInAName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// createPerson names an account after a person's username. That is only a label, so it never leads to an account that exists.
func createPerson(ctx context.Context, tx pgx.Tx, issuer string, who identity) (string, error) {
	if len(who.roles) == 0 {
		return "", errNoRole
	}
	label, _, _ := strings.Cut(who.username, "@")
	label = strings.Trim(notInAName.ReplaceAllString(label, "-"), "._-")
	names := []string{fmt.Sprintf("%.50s-%.4x", cmp.Or(label, Person), hash(issuer+" "+who.subject))}
	if refusal.CheckName("a user", label) == nil {
		names = slices.Insert(names, 0, label)
	}
	for _, name := range names {
		created, err := db.New(tx).CreatePerson(ctx, db.CreatePersonParams{Name: name, Roles: who.roles, Issuer: issuer, Subject: who.subject})
		if err != nil {
			return "", err
		}
		if created > 0 {
			return name, record(ctx, tx, access.Provider, "user.created", name, audit.Detail{"roles": who.roles, "issuer": issuer, "subject": who.subject})
		}
	}
	return "", refusal.Conflict.Errorf("your account could not be made, perhaps because another tab was making it: sign in again")
}

// syncAccount makes a locked account agree with what the provider has just said.
func (s *Service) syncAccount(ctx context.Context, tx pgx.Tx, account db.Account, who identity, refreshToken string) error {
	q := db.New(tx)
	was := accountOf(account)
	now := was
	now.Roles = who.roles
	now.Email = cmp.Or(who.email, was.Email)
	if err := q.UpdateUser(ctx, db.UpdateUserParams{Name: now.Name, Roles: now.Roles, Email: now.Email, Disabled: now.Disabled}); err != nil {
		return err
	}
	if len(who.roles) == 0 {
		return withdraw(ctx, tx, account, "none of their groups has a role")
	}
	if err := q.Confirm(ctx, db.ConfirmParams{Name: now.Name, Seconds: confirmationLife.Seconds()}); err != nil {
		return err
	}
	if refreshToken != "" {
		if err := s.keepRefreshToken(ctx, tx, now.Name, refreshToken, recheckPeriod); err != nil {
			return err
		}
	}
	if slices.Equal(now.Roles, was.Roles) && now.Email == was.Email {
		return nil
	}
	return record(ctx, tx, access.Provider, "user.changed", now.Name, audit.Detail{"from": was, "to": now})
}

func (s *Service) keepRefreshToken(ctx context.Context, tx pgx.Tx, name, token string, useIn time.Duration) error {
	if err := s.keys.Put(ctx, tx, secrets.OfPerson(name), []byte(token)); err != nil {
		return err
	}
	return db.New(tx).ScheduleRecheck(ctx, db.ScheduleRecheckParams{Name: name, Seconds: useIn.Seconds()})
}

// withdraw ends a person's sessions. Their tokens wait for another sign-in, since
// a provider answers alike for a person who has left and a grant that has grown old.
func withdraw(ctx context.Context, tx pgx.Tx, account db.Account, reason string) error {
	q := db.New(tx)
	err := cmp.Or(
		q.Unconfirm(ctx, account.Name),
		q.EndSessionsAndLinks(ctx, db.EndSessionsAndLinksParams{UserName: account.Name}),
		secrets.Delete(ctx, tx, secrets.OfPerson(account.Name)),
	)
	if err != nil || len(account.Roles) == 0 {
		return err
	}
	return record(ctx, tx, access.Provider, "user.withdrawn", account.Name, audit.Detail{"reason": reason, "roles": account.Roles})
}

// Recheck asks the provider about each person who is due. Any number of servers may call it at once.
// Access lapses by itself, so a pass that fails or never runs prolongs no one's.
func (s *Service) Recheck(ctx context.Context) (failed error) {
	if due, err := s.q.AnyRecheckDue(ctx); err != nil || !due {
		return err
	}
	p, err := s.provider(ctx)
	if err != nil {
		return err
	}
	for {
		person, err := s.q.ClaimRecheck(ctx, recheckRetry.Seconds())
		if errors.Is(err, pgx.ErrNoRows) {
			return failed
		}
		if err != nil {
			return err
		}
		// A server that is stopping must still store the next refresh token.
		if err := s.recheck(context.WithoutCancel(ctx), p, person); err != nil {
			failed = fmt.Errorf("%s: %w", person.Name, err)
		}
	}
}

func (s *Service) recheck(ctx context.Context, p *provider, person db.ClaimRecheckRow) error {
	used, err := s.keys.Get(ctx, s.pool, secrets.OfPerson(person.Name))
	if errors.Is(err, refusal.Conflict) {
		return s.change(ctx, person.Name, func(tx pgx.Tx, account db.Account) error {
			return withdraw(ctx, tx, account, "the key of their refresh token is lost")
		})
	}
	if err != nil {
		return err
	}
	who, next, refused := p.refresh(ctx, person.Subject, string(used))
	err = s.underProvider(ctx, p, func(tx pgx.Tx) error {
		account, err := lock(ctx, db.New(tx), person.Name)
		if err != nil {
			return err
		}
		stored, err := s.keys.Get(ctx, tx, secrets.OfPerson(person.Name))
		switch {
		case err != nil || !slices.Equal(stored, used): // a sign-in since then knows better
			return err
		case grantEnded(refused):
			return withdraw(ctx, tx, account, "the provider refused to renew their sign-in")
		case refused != nil:
			return s.keepRefreshToken(ctx, tx, person.Name, next, recheckRetry)
		}
		return s.syncAccount(ctx, tx, account, who, next)
	})
	if grantEnded(refused) {
		return err
	}
	return cmp.Or(err, refused)
}
