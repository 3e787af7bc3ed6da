// Package auth keeps users and what proves who they are: tokens for the API, and
// passwords, one-time links and sessions for the pages. It stores only hashes of these.
// With single sign-on, an OpenID Connect provider says who people are and which roles they hold.
package auth

import (
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth/db"
	"github.com/ballast-risk/ballast/internal/platform/fresh"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// FirstAdmin is the user that a new server starts with.
const FirstAdmin = "admin"

const unknownUser = "there is no user named %q"

// Operator is whoever holds the database's URL, and so needs no token.
var Operator = access.User{Name: access.Operator, Roles: []string{access.Admin}}

// Service manages users and checks their credentials.
type Service struct {
	pool     *pgxpool.Pool
	q        *db.Queries
	reserved *db.Queries
	owners   *fresh.Cache[string, access.User] // by a token's hash
	keys     secrets.Keys
}

// New returns the service on a database. Tokens are checked through reserved.
func New(pool, reserved *pgxpool.Pool, keys secrets.Keys) *Service {
	return &Service{pool, db.New(pool), db.New(reserved), fresh.NewCache[string, access.User](reserved), keys}
}

// Account is a user as admins see one. None is ever deleted, so that a name in
// the audit log stays one person's.
type Account struct {
	Name        string   `json:"name"`
	Roles       []string `json:"roles" nullable:"false"`
	Disabled    bool     `json:"disabled"`
	HasPassword bool     `json:"has_password"`
	Email       string   `json:"email,omitempty"`

	Kind           string     `json:"kind,omitempty" enum:"person,system,suspended" doc:"Only with single sign-on."`
	Subject        string     `json:"subject,omitempty" doc:"A person's id at the provider."`
	ConfirmedUntil *time.Time `json:"confirmed_until,omitempty" doc:"When a person's access ends, unless the provider vouches for them again."`
}

// The kinds of account under single sign-on. While that is off, every account is Local.
const (
	Local     = ""
	Person    = "person"    // signs in through the provider
	System    = "system"    // has tokens alone
	Suspended = "suspended" // is neither, and so has no way in
)

func accountOf(row db.Account) Account {
	a := Account{Name: row.Name, Roles: row.Roles, Disabled: row.Disabled, HasPassword: row.PasswordHash != nil, Email: row.Email, Kind: row.Kind}
	if a.Kind == Person {
		a.Subject = row.Subject
		a.ConfirmedUntil = row.ConfirmedUntil
	}
	return a
}

// CreateUser adds a user, with a first token.
func (s *Service) CreateUser(ctx context.Context, by access.User, user access.User) (Credential, error) {
	if err := by.Require(access.Administer); err != nil {
		return Credential{}, err
	}
	if err := checkRoles(user.Roles); err != nil {
		return Credential{}, err
	}
	if err := refusal.CheckName("a user", user.Name); err != nil {
		return Credential{}, err
	}
	credential, roles := newCredential(user.Name), access.Union(user.Roles)
	return credential.unless(pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		created, err := db.New(tx).CreateUser(ctx, db.CreateUserParams{Name: user.Name, Roles: roles})
		if err != nil {
			return err
		}
		if created == 0 {
			return refusal.Conflict.Errorf("there is already a user named %q: choose another name", user.Name)
		}
		return issue(ctx, tx, by, credential, TokenRequest{Name: DefaultToken}, "user.created", audit.Detail{"roles": roles})
	}))
}

// User returns an account to its owner or to an admin.
func (s *Service) User(ctx context.Context, by access.User, name string) (Account, error) {
	if err := requireOwnerOrAdmin(by, name); err != nil {
		return Account{}, err
	}
	row, err := s.q.User(ctx, name)
	return accountOf(row), refusal.IfNoRows(err, unknownUser, name)
}

// Users lists the users by name.
func (s *Service) Users(ctx context.Context, by access.User, r page.Request) (page.Of[Account], error) {
	if err := by.Require(access.Administer); err != nil {
		return page.Of[Account]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.Account, error) {
		return s.q.Users(ctx, db.UsersParams{After: after, Size: size})
	}, func(row db.Account) (Account, string) { return accountOf(row), row.Name })
}

// Change is what to alter in an account. A nil field stays as it is.
type Change struct {
	Roles    []string `json:"roles,omitempty" doc:"They replace the present ones."`
	Disabled *bool    `json:"disabled,omitempty" doc:"Disabling also revokes every token, session, link and password."`
	Email    *string  `json:"email,omitempty" doc:"Where the user's mail goes; empty for nowhere."`
}

// UpdateUser changes a user's roles or address, or disables or enables the user.
func (s *Service) UpdateUser(ctx context.Context, by access.User, name string, change Change) (now Account, err error) {
	if err := by.Require(access.Administer); err != nil {
		return now, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		admins, err := q.LockAdmins(ctx)
		if err != nil {
			return err
		}
		row, err := lock(ctx, q, name)
		if err != nil {
			return err
		}
		was := accountOf(row)
		now = change.applyTo(was)
		if err := change.check(); err != nil {
			return err
		}
		switch {
		case now.Disabled == was.Disabled && slices.Equal(now.Roles, was.Roles) && now.Email == was.Email:
			return nil
		case was.Kind == Person && !slices.Equal(now.Roles, was.Roles):
			return refusal.Conflict.Errorf("the roles of %s follow their groups: change those at the identity provider", name)
		case slices.Equal(admins, []string{name}) && (now.Disabled || !slices.Contains(now.Roles, access.Admin)):
			return refusal.Conflict.Errorf("%s is the only admin: give that role to someone else first", name)
		case now.Disabled:
			if err := revokeAll(ctx, q, name); err != nil {
				return err
			}
		}
		if err := q.UpdateUser(ctx, db.UpdateUserParams{Name: name, Roles: now.Roles, Disabled: now.Disabled, Email: now.Email}); err != nil {
			return err
		}
		return record(ctx, tx, by.Name, "user.changed", name, audit.Detail{"from": was, "to": now})
	})
	return now, err
}

func (c Change) check() error {
	if c.Email != nil && *c.Email != "" {
		if err := refusal.CheckEmail("email", *c.Email); err != nil {
			return err
		}
	}
	if c.Roles == nil {
		return nil
	}
	return checkRoles(c.Roles)
}

func (c Change) applyTo(a Account) Account {
	if c.Email != nil {
		a.Email = *c.Email
	}
	if c.Roles != nil {
		a.Roles = access.Union(c.Roles)
	}
	if c.Disabled != nil {
		a.Disabled = *c.Disabled
		a.HasPassword = a.HasPassword && !*c.Disabled
	}
	return a
}

// revokeAll leaves nothing that would work again if the user were enabled.
func revokeAll(ctx context.Context, q *db.Queries, name string) error {
	if err := q.RevokeTokens(ctx, name); err != nil {
		return err
	}
	if err := q.SetPassword(ctx, db.SetPasswordParams{Name: name}); err != nil {
		return err
	}
	return q.EndSessionsAndLinks(ctx, db.EndSessionsAndLinksParams{UserName: name})
}

// lock returns an account, which no one else can change until the transaction ends.
func lock(ctx context.Context, q *db.Queries, name string) (db.Account, error) {
	if err := q.LockUser(ctx, name); err != nil {
		return db.Account{}, err
	}
	row, err := q.User(ctx, name)
	return row, refusal.IfNoRows(err, unknownUser, name)
}

// change calls f while an enabled user is locked.
func (s *Service) change(ctx context.Context, name string, f func(pgx.Tx, db.Account) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		user, err := lock(ctx, db.New(tx), name)
		if err != nil {
			return err
		}
		if user.Disabled {
			return refusal.Conflict.Errorf("%s is disabled: an admin must enable that user first", name)
		}
		return f(tx, user)
	})
}

func record(ctx context.Context, tx pgx.Tx, actor, action, user string, detail audit.Detail) error {
	return audit.Record(ctx, tx, actor, action, "users/"+user, detail)
}

func requireOwnerOrAdmin(by access.User, owner string) error {
	if by.Name == owner {
		return by.Require(access.Use)
	}
	return by.Require(access.Administer)
}

// hash can be a fast one, since a secret of ours holds 128 random bits.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func checkRoles(roles []string) error {
	if len(roles) == 0 {
		return refusal.Setting("roles", "`roles` is empty: give %s", access.Permission(access.Roles))
	}
	for _, role := range roles {
		if !slices.Contains(access.Roles, role) {
			return refusal.Setting("roles", "%q is not a role: did you mean %q?", role, nearest.Name(role, access.Roles))
		}
	}
	return nil
}
