// Package auth keeps users and their tokens.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/audit"
	"github.com/ballast-risk/ballast/internal/auth/db"
	"github.com/ballast-risk/ballast/internal/nearest"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/refusal"
)

// FirstAdmin is the user that a new server starts with.
const FirstAdmin = "admin"

// Operator is whoever holds the database's URL, and so needs no token.
var Operator = access.User{Name: access.Operator, Roles: []string{access.Admin}}

// Service manages users and checks tokens.
type Service struct {
	pool *pgxpool.Pool
	q    *db.Queries
}

// New returns the service on a database.
func New(pool *pgxpool.Pool) *Service { return &Service{pool, db.New(pool)} }

// Credential is a user's new token. Only its hash is kept, so it is shown once.
type Credential struct {
	Name  string `json:"name"`
	Token string `json:"token"`
}

// Authenticate returns the owner of a token.
func (s *Service) Authenticate(ctx context.Context, token string) (access.User, error) {
	row, err := s.q.TokenOwner(ctx, hash(token))
	if errors.Is(err, pgx.ErrNoRows) {
		err = refusal.Unauthenticated.Errorf("the token is unknown or has been replaced: ask an admin for a new one")
	}
	return access.User{Name: row.Name, Roles: row.Roles}, err
}

// CreateUser adds a user, with a first token.
func (s *Service) CreateUser(ctx context.Context, by access.User, user access.User) (Credential, error) {
	if err := by.Require(access.Administer); err != nil {
		return Credential{}, err
	}
	if err := check(user); err != nil {
		return Credential{}, err
	}
	return s.issue(ctx, user.Name, func(tx pgx.Tx) error {
		roles := access.Union(user.Roles)
		created, err := db.New(tx).CreateUser(ctx, db.CreateUserParams{Name: user.Name, Roles: roles})
		if err != nil {
			return err
		}
		if created == 0 {
			return refusal.Conflict.Errorf("there is already a user named %q: choose another name", user.Name)
		}
		return audit.Record(ctx, tx, by.Name, "user.created", "users/"+user.Name, audit.Detail{"roles": roles})
	})
}

// ReplaceToken revokes a user's tokens and issues a new one.
func (s *Service) ReplaceToken(ctx context.Context, by access.User, name string) (Credential, error) {
	if err := by.Require(access.Administer); err != nil {
		return Credential{}, err
	}
	return s.issue(ctx, name, func(tx pgx.Tx) error {
		q := db.New(tx)
		if _, err := q.LockUser(ctx, name); err != nil {
			return refusal.IfNoRows(err, "there is no user named %q", name)
		}
		if err := q.RevokeTokens(ctx, name); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "token.replaced", "users/"+name, audit.Detail{})
	})
}

// Users lists the users by name.
func (s *Service) Users(ctx context.Context, by access.User, r page.Request) (page.Of[access.User], error) {
	if err := by.Require(access.Administer); err != nil {
		return page.Of[access.User]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.User, error) {
		return s.q.Users(ctx, db.UsersParams{After: after, Size: size})
	}, func(row db.User) (access.User, string) {
		return access.User{Name: row.Name, Roles: row.Roles}, row.Name
	})
}

// issue gives a user a token, in one transaction with the change that calls for it.
func (s *Service) issue(ctx context.Context, name string, change func(pgx.Tx) error) (Credential, error) {
	token := "ballast_" + rand.Text()
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return db.New(tx).CreateToken(ctx, db.CreateTokenParams{UserName: name, Hash: hash(token)})
	})
	if err != nil {
		return Credential{}, err
	}
	return Credential{name, token}, nil
}

// hash can be a fast one, since a token holds 128 random bits.
func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func check(user access.User) error {
	if len(user.Roles) == 0 {
		return refusal.Invalid.Errorf("roles is empty: give %s", access.Permission(access.Roles))
	}
	for _, role := range user.Roles {
		if !slices.Contains(access.Roles, role) {
			return refusal.Invalid.Errorf("%q is not a role: did you mean %q?", role, nearest.Name(role, access.Roles))
		}
	}
	return refusal.CheckName("a user", user.Name)
}
