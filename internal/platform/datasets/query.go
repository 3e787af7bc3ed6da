package datasets

import (
	"context"
	"encoding/csv"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

const (
	connectTimeout = 10 * time.Second
	queryTimeout   = time.Hour
)

func (s *Service) connect(ctx context.Context, name, url string) (*pgx.Conn, error) {
	config, err := postgres.ParseForeign(url)
	if err != nil {
		return nil, refusal.Invalid.Errorf("the URL of connection %q is not valid: %w", name, err)
	}
	config.ConnectTimeout = connectTimeout
	config.RuntimeParams["application_name"] = "ballast"
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["DateStyle"] = "ISO"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, refusal.Invalid.Errorf("connection %q does not work: %w", name, err)
	}
	switch own, err := postgres.IsOwn(ctx, s.pool, conn); {
	case err != nil:
		conn.Close(ctx)
		return nil, refusal.Invalid.Errorf("connection %q could not be told apart from Ballast's own database: %w", name, err)
	case own:
		conn.Close(ctx)
		return nil, refusal.Invalid.Errorf("connection %q leads to Ballast's own database, which queries may not read: name another", name)
	}
	return conn, nil
}

// query is a statement that has been checked, in a read-only transaction.
type query struct {
	conn      *pgx.Conn
	statement *pgconn.StatementDescription
}

// prepare connects and checks a source's query. The caller closes the
// connection, which rolls the transaction back.
func (s *Service) prepare(ctx context.Context, source Source) (*query, error) {
	url, err := s.keys.Get(ctx, s.pool, secrets.OfConnection(source.Connection))
	if err != nil {
		return nil, refusal.IfNoRows(err, noConnection, source.Connection)
	}
	q := &query{}
	if q.conn, err = s.connect(ctx, source.Connection, string(url)); err != nil {
		return nil, err
	}
	// Preparing admits one statement only, so the query cannot end the transaction and go on.
	if _, err = q.conn.Exec(ctx, "BEGIN READ ONLY"); err == nil {
		q.statement, err = q.conn.Prepare(ctx, "source", source.Query)
	}
	switch {
	case err != nil:
		err = queryFailed(err)
	case len(q.statement.Fields) == 0 || len(q.statement.ParamOIDs) > 0:
		err = refusal.Invalid.Errorf("the query must be one SELECT, with no parameters")
	default:
		return q, nil
	}
	q.conn.Close(ctx)
	return nil, err
}

// writeCSV runs the query. Its rows go through the reader of files, so that
// they get the types that an export of them would.
func (q *query) writeCSV(ctx context.Context, to io.Writer) error {
	w := csv.NewWriter(to)
	record := make([]string, len(q.statement.Fields))
	for j, field := range q.statement.Fields {
		record[j] = field.Name
	}
	if err := w.Write(record); err != nil {
		return err
	}
	rows := q.conn.PgConn().ExecPrepared(ctx, q.statement.Name, nil, nil, nil)
	for rows.NextRow() {
		for j, value := range rows.Values() {
			record[j] = string(value)
		}
		if err := w.Write(record); err != nil {
			return err
		}
	}
	if _, err := rows.Close(); err != nil {
		return queryFailed(err)
	}
	w.Flush()
	return w.Error()
}

func queryFailed(err error) error { return refusal.Invalid.Errorf("the query failed: %v", err.Error()) }
