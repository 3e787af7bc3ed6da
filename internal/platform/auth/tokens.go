package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// DefaultToken names the token that a user starts with.
const DefaultToken = "default"

// Credential is a user's new token. Only its hash is kept, so it is shown once.
type Credential struct {
	Name  string `json:"name" doc:"The user's."`
	Token string `json:"token"`
}

func newCredential(user string) Credential { return Credential{user, "ballast_" + rand.Text()} }

// unless withholds a token that could not be stored.
func (c Credential) unless(err error) (Credential, error) {
	if err != nil {
		return Credential{}, err
	}
	return c, nil
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Name      string     `json:"name" doc:"What it is for. A user's tokens have different names."`
	ExpiresAt *time.Time `json:"expires_at,omitempty" doc:"Never if not given."`
}

// Token is what is known of a token that has not been revoked.
type Token struct {
	Name      string     `json:"name"`
	IssuedBy  string     `json:"issued_by"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at"`
}

// Authenticate returns the owner of a token.
func (s *Service) Authenticate(ctx context.Context, token string) (access.User, error) {
	sum := hash(token)
	return s.owners.Get(ctx, string(sum), func() (access.User, *time.Time, error) {
		row, err := s.reserved.TokenOwner(ctx, sum)
		if errors.Is(err, pgx.ErrNoRows) {
			err = refusal.Unauthenticated.Errorf("the token is unknown, expired, revoked or replaced: issue a new one on the page /account, or ask an admin")
		}
		if err := cmp.Or(err, admitToken(row)); err != nil {
			return access.User{}, nil, err
		}
		credential := fmt.Sprintf("token %d, issued by %s", row.ID, row.IssuedBy)
		if row.Vouched {
			credential += " under single sign-on"
		}
		return access.User{
			Name: row.Name, Roles: row.Roles, Credential: credential, Issuers: row.Issuers, SingleSignOn: row.Kind != Local, Vouched: row.Vouched,
		}, row.ExpiresAt, nil
	})
}

// NeedsSignOn is the code of a refusal of a token that would work but for single sign-on.
const NeedsSignOn usererr.Code = "needs_sign_on"

func admitToken(row db.TokenOwnerRow) error {
	switch {
	case row.Kind == Suspended:
		return refusal.Unauthenticated.Coded(NeedsSignOn, "", "single sign-on is on, and %s is neither a person at the identity provider "+
			"nor a system that the operator has listed: sign in to the pages and issue a token there, or have the account listed", row.Name)
	case row.Kind == Person && !row.Vouched:
		return refusal.Unauthenticated.Coded(NeedsSignOn, "", "this token was not issued under single sign-on: sign in to the pages, and issue one there")
	case row.Kind == Person && !row.Confirmed:
		return refusal.Unauthenticated.Coded(NeedsSignOn, "",
			"the identity provider has not vouched for %s lately: sign in to the pages, and this token will work again", row.Name)
	}
	return nil
}

// mayIssue keeps everyone else, admins too, from holding a person's token.
func mayIssue(by access.User, to db.Account) error {
	if to.Kind == Person && (by.Name != to.Name || !by.Vouched) {
		return refusal.Forbidden.Errorf("only %s can issue a token of theirs, after signing in through the identity provider", to.Name)
	}
	return nil
}

// CreateToken gives a user one more token.
func (s *Service) CreateToken(ctx context.Context, by access.User, user string, r TokenRequest) (Credential, error) {
	if err := cmp.Or(requireOwnerOrAdmin(by, user), refusal.CheckName("a token", r.Name)); err != nil {
		return Credential{}, err
	}
	if r.ExpiresAt != nil && r.ExpiresAt.Before(time.Now()) {
		return Credential{}, refusal.Setting("expires_at", "`expires_at` has passed: give a later time, or none")
	}
	// The last day of 9999, a common way to write never, has no JSON form in zones further east.
	if r.ExpiresAt != nil && r.ExpiresAt.After(time.Now().AddDate(100, 0, 0)) {
		return Credential{}, refusal.Setting("expires_at", "`expires_at` is more than a hundred years away: for a token that does not expire, leave it out")
	}
	// Else a token that leaked from a scoring system could outlive its revocation.
	if !by.Can(access.Read) {
		return Credential{}, refusal.Forbidden.Errorf("a client cannot issue tokens: ask an admin for one")
	}
	credential := newCredential(user)
	return credential.unless(s.change(ctx, user, func(tx pgx.Tx, to db.Account) error {
		if err := mayIssue(by, to); err != nil {
			return err
		}
		return issue(ctx, tx, by, credential, r, "token.created", audit.Detail{"name": r.Name, "expires_at": r.ExpiresAt})
	}))
}

// ReplaceToken revokes all of a user's tokens and issues a new one.
func (s *Service) ReplaceToken(ctx context.Context, by access.User, user string) (Credential, error) {
	if err := by.Require(access.Administer); err != nil {
		return Credential{}, err
	}
	credential := newCredential(user)
	return credential.unless(s.change(ctx, user, func(tx pgx.Tx, to db.Account) error {
		if err := mayIssue(by, to); err != nil {
			return err
		}
		if err := db.New(tx).RevokeTokens(ctx, user); err != nil {
			return err
		}
		return issue(ctx, tx, by, credential, TokenRequest{Name: DefaultToken}, "token.replaced", audit.Detail{})
	}))
}

// issue stores a token, and audits the change that called for it.
func issue(ctx context.Context, tx pgx.Tx, by access.User, c Credential, r TokenRequest, action string, detail audit.Detail) (err error) {
	// Else whoever held a borrowed token could issue with it one that seemed to be its owner's alone.
	issuers := slices.DeleteFunc(access.Union(by.Issuers, []string{by.Name}), func(name string) bool { return name == c.Name })
	detail["token"], err = db.New(tx).CreateToken(ctx, db.CreateTokenParams{
		UserName: c.Name, Name: r.Name, Hash: hash(c.Token), IssuedBy: by.Name, ExpiresAt: r.ExpiresAt, Issuers: issuers,
		Vouched: by.Vouched && by.Name == c.Name,
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return refusal.Conflict.Errorf("%s already has a token named %q: revoke it, or choose another name", c.Name, r.Name)
	}
	if err != nil {
		return err
	}
	return record(ctx, tx, by.Name, action, c.Name, detail)
}

// Tokens lists a user's tokens by name.
func (s *Service) Tokens(ctx context.Context, by access.User, user string, r page.Request) (page.Of[Token], error) {
	if _, err := s.User(ctx, by, user); err != nil {
		return page.Of[Token]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.TokensRow, error) {
		return s.q.Tokens(ctx, db.TokensParams{UserName: user, After: after, Size: size})
	}, func(row db.TokensRow) (Token, string) { return Token(row), row.Name })
}

// RevokeToken stops one of a user's tokens.
func (s *Service) RevokeToken(ctx context.Context, by access.User, user, name string) error {
	if err := requireOwnerOrAdmin(by, user); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		id, err := db.New(tx).RevokeToken(ctx, db.RevokeTokenParams{UserName: user, Name: name})
		if err != nil {
			return refusal.IfNoRows(err, "%q has no token named %q", user, name)
		}
		return record(ctx, tx, by.Name, "token.revoked", user, audit.Detail{"token": id, "name": name})
	})
}
