package secrets

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/secrets/db"
)

// unencrypted is the key id of a secret as the migration that made the table leaves it.
const unencrypted = ""

// ErrKeyNeeded stops a process that could only leave secrets unencrypted.
var ErrKeyNeeded = errors.New("the database holds unencrypted connections or webhooks, and this build needs a key to encrypt them. " +
	"Nothing was changed. Make one with `openssl rand -base64 32`, and " + howToGiveAKey)

// CheckUpgrade comes before the migrations, so that the build that wrote the database can still start if it refuses.
func (s *Service) CheckUpgrade(ctx context.Context) error {
	if len(s.keys) > 0 {
		return nil
	}
	var old, found bool
	err := s.pool.QueryRow(ctx, "SELECT to_regclass('webhooks') IS NOT NULL AND to_regclass('secrets') IS NULL").Scan(&old)
	if err == nil && old {
		err = s.pool.QueryRow(ctx, "SELECT EXISTS (SELECT FROM connections) OR EXISTS (SELECT FROM webhooks)").Scan(&found)
	}
	if found {
		return ErrKeyNeeded
	}
	return err
}

// Encrypt puts every secret that it can read under the first key. That finishes an upgrade, or a rotation.
func (s *Service) Encrypt(ctx context.Context) error {
	q := db.New(s.pool)
	rows, err := q.Secrets(ctx)
	if err != nil {
		return err
	}
	// Most starts find nothing to do, and so take no lock.
	due, err := s.toEncrypt(rows)
	if len(due) > 0 {
		err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return s.rewrite(ctx, tx) })
	}
	if err != nil {
		return err
	}
	if traces, err := q.HasTraces(ctx); err != nil || !traces {
		return err
	}
	if err := s.eraseTraces(ctx); err != nil {
		return fmt.Errorf("erasing the traces of unencrypted secrets: %w", err)
	}
	return q.ForgetTraces(ctx)
}

// toEncrypt returns the plain text, by name, of the readable rows that are not under the first key.
func (s *Service) toEncrypt(rows []db.Secret) (map[string][]byte, error) {
	due := map[string][]byte{}
	for _, row := range rows {
		plain, readable := s.keys.decrypt(row.Name, row.Value)
		switch {
		case row.KeyID == unencrypted && len(s.keys) == 0:
			return nil, ErrKeyNeeded
		case row.KeyID == unencrypted:
			due[row.Name] = row.Value
		case readable && row.KeyID != s.keys[0].id:
			due[row.Name] = plain
		}
	}
	return due, nil
}

// rewrite fills the table afresh, since an UPDATE would leave the old row versions in its file.
func (s *Service) rewrite(ctx context.Context, tx pgx.Tx) error {
	q := db.New(tx)
	if err := q.LockSecrets(ctx); err != nil {
		return err
	}
	rows, err := q.Secrets(ctx)
	if err != nil {
		return err
	}
	due, err := s.toEncrypt(rows)
	if err != nil || len(due) == 0 {
		return err
	}
	if err := q.TruncateSecrets(ctx); err != nil {
		return err
	}
	first := s.keys[0]
	for _, row := range rows {
		if plain, ok := due[row.Name]; ok {
			row = db.Secret{Name: row.Name, KeyID: first.id, Value: first.encrypt(row.Name, plain)}
		}
		if err := q.SaveSecret(ctx, db.SaveSecretParams(row)); err != nil {
			return err
		}
	}
	slog.Info("encrypting secrets", "count", len(due), "key", first.id)
	return audit.Record(ctx, tx, access.Operator, "secrets.encrypted", "secrets", audit.Detail{"count": len(due), "key": first.id})
}

// eraseTraces clears the two other places where Postgres copies values: the
// planner's statistics and, if the role may, the write-ahead log.
func (s *Service) eraseTraces(ctx context.Context) error {
	if _, err := s.pool.Exec(ctx, "ANALYZE secrets"); err != nil {
		return err
	}
	// Postgres skips this with a warning unless the role owns the database.
	if _, err := s.pool.Exec(ctx, "VACUUM FULL pg_catalog.pg_statistic"); err != nil {
		return err
	}
	var superuser bool
	if err := s.pool.QueryRow(ctx, "SELECT current_setting('is_superuser')::boolean").Scan(&superuser); err != nil || !superuser {
		return err
	}
	// A checkpoint only renames old segments for reuse, so each must then be used.
	if err := s.endSegment(ctx); err != nil {
		return err
	}
	if _, err := s.pool.Exec(ctx, "CHECKPOINT"); err != nil {
		return err
	}
	var segments int
	err := s.pool.QueryRow(ctx, "SELECT count(*) FROM pg_ls_waldir()").Scan(&segments)
	for i := 0; i < segments && err == nil; i++ {
		err = s.endSegment(ctx)
	}
	return err
}

// endSegment fills the rest of the log's segment with zeros. Postgres does so only to one that has a record.
func (s *Service) endSegment(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, "UPDATE secret_traces SET noted_at = now(); SELECT pg_switch_wal()")
	return err
}
