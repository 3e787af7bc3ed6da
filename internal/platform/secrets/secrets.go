// Package secrets keeps the secrets that Ballast must use whole, and so cannot
// hash. They are encrypted with a key that the database never sees.
package secrets

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets/db"
)

// KeyVariable holds a process's keys. It is not a flag, because every user can read a process's arguments.
const KeyVariable = "BALLAST_SECRET_KEY"

// KeyMissing is the code of a refusal for want of the right key.
const KeyMissing usererr.Code = "key_missing"

const howToGiveAKey = "give every api and runner the same key, in " + KeyVariable + " or with --secret-key-file"

// Name says whose secret it is, as the owner's path in the API does.
type Name string

// OfConnection names a connection's URL.
func OfConnection(name string) Name { return Name("connections/" + name) }

// OfWebhook names a webhook's URL and signing secret.
func OfWebhook(name string) Name { return Name("webhooks/" + name) }

// The secrets of which a database has one.
const (
	OfMail   Name = "mail" // the mail server's URL
	OfSignOn Name = "sso"  // Ballast's client secret at the identity provider
)

const people = "users/"

// OfPerson names the refresh token with which the identity provider is asked about a person.
func OfPerson(name string) Name { return Name(people + name) }

// Put encrypts and stores a secret.
func (keys Keys) Put(ctx context.Context, tx pgx.Tx, name Name, plain []byte) error {
	if len(keys) == 0 {
		return refusal.Conflict.Coded(KeyMissing, "",
			"this server has no key to encrypt secrets with: make one with `openssl rand -base64 32`, and %s", howToGiveAKey)
	}
	return db.New(tx).SaveSecret(ctx, db.SaveSecretParams{Name: string(name), KeyID: keys[0].id, Value: keys[0].encrypt(string(name), plain)})
}

// Get returns a secret, pgx.ErrNoRows if there is none, or a refusal if no key decrypts it.
func (keys Keys) Get(ctx context.Context, from db.DBTX, name Name) ([]byte, error) {
	row, err := db.New(from).Secret(ctx, string(name))
	if err != nil {
		return nil, err
	}
	plain, ok := keys.decrypt(row.Name, row.Value)
	if !ok {
		return nil, refusal.Conflict.Coded(KeyMissing, "", "%s", unreadable(row).Detail)
	}
	return plain, nil
}

// Delete forgets a secret.
func Delete(ctx context.Context, tx pgx.Tx, name Name) error {
	return db.New(tx).DeleteSecret(ctx, string(name))
}

// Unreadable is a secret that none of this process's keys decrypts.
type Unreadable struct {
	Name   Name   `json:"name" example:"connections/warehouse"`
	Detail string `json:"detail" doc:"What to do."`
}

func unreadable(row db.Secret) Unreadable {
	if Name(row.Name) == OfSignOn {
		return Unreadable{OfSignOn, fmt.Sprintf("the client secret of single sign-on was encrypted with a key that this process lacks (its id is %s): "+
			"start Ballast with that key, or have the operator run ballast sso on again", row.KeyID)}
	}
	return Unreadable{Name(row.Name), fmt.Sprintf("the URL of %s was encrypted with a key that this process lacks (its id is %s): "+
		"start Ballast with that key, or have an admin enter the URL again with PUT /%[1]s", row.Name, row.KeyID)}
}

// Service looks after all the secrets of a database.
type Service struct {
	pool *pgxpool.Pool
	keys Keys
}

// New returns the service on a database.
func New(pool *pgxpool.Pool, keys Keys) *Service { return &Service{pool, keys} }

// Unreadable lists what must be entered again, as after a restore without the key.
func (s *Service) Unreadable(ctx context.Context, by access.User) ([]Unreadable, error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	rows, err := db.New(s.pool).Secrets(ctx)
	all := []Unreadable{}
	for _, row := range rows {
		if _, ok := s.keys.decrypt(row.Name, row.Value); !ok && !strings.HasPrefix(row.Name, people) { // the next sign-in replaces a person's
			all = append(all, unreadable(row))
		}
	}
	return all, err
}
