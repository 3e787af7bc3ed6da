package datasets

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// Connection is a Postgres database that an admin has opened to modellers' queries.
type Connection struct {
	Name      string    `json:"name"`
	Address   string    `json:"address" doc:"The user, host and database. The URL itself is never shown."`
	UpdatedBy string    `json:"updated_by"`
	UpdatedAt time.Time `json:"updated_at"`
}

// SaveConnection names a connection, once it has been seen to work.
func (s *Service) SaveConnection(ctx context.Context, by access.User, name, url string) (saved Connection, err error) {
	if err := by.Require(access.Administer); err != nil {
		return saved, err
	}
	if err := refusal.CheckName("a connection", name); err != nil {
		return saved, err
	}
	conn, err := s.connect(ctx, name, url)
	if err != nil {
		return saved, err
	}
	c := conn.Config()
	conn.Close(ctx)
	address := fmt.Sprintf("%s@%s:%d/%s", c.User, c.Host, c.Port, c.Database)
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		row, err := db.New(tx).SaveConnection(ctx, db.SaveConnectionParams{Name: name, Address: address, UpdatedBy: by.Name})
		if err != nil {
			return err
		}
		if err := s.keys.Put(ctx, tx, secrets.OfConnection(name), []byte(url)); err != nil {
			return err
		}
		saved = Connection(row)
		return audit.Record(ctx, tx, by.Name, "connection.saved", "connections/"+name, audit.Detail{"address": address})
	})
	return saved, err
}

// Connections lists the connections by name.
func (s *Service) Connections(ctx context.Context, by access.User, r page.Request) (page.Of[Connection], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Connection]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.Connection, error) {
		return s.q.Connections(ctx, db.ConnectionsParams{After: after, Size: size})
	}, func(row db.Connection) (Connection, string) { return Connection(row), row.Name })
}

// DeleteConnection forgets a connection that no dataset uses.
func (s *Service) DeleteConnection(ctx context.Context, by access.User, name string) error {
	if err := by.Require(access.Administer); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		users, err := q.ConnectionUsers(ctx, name)
		if err != nil {
			return err
		}
		if len(users) > 0 {
			return refusal.Conflict.Errorf("connection %q is the source of %s: delete those sources first",
				name, firstFew(users, ", "))
		}
		if _, err := q.DeleteConnection(ctx, name); err != nil {
			return refusal.IfNoRows(err, noConnection, name)
		}
		if err := secrets.Delete(ctx, tx, secrets.OfConnection(name)); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "connection.deleted", "connections/"+name, audit.Detail{})
	})
}

const noConnection = "there is no connection named %q: an admin names one with PUT /connections/%[1]s"
