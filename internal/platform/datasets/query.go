package datasets

import (
	"context"
	"encoding/csv"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const (
	connectTimeout = 10 * time.Second
	queryTimeout   = time.Hour
)

func connect(ctx context.Context, name, url string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(url)
	// The parser's message may quote the password, and it would take an empty URL for this machine.
	if err != nil || postgres.Misread(config) || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, refusal.Invalid.Errorf("the URL of connection %q is not valid: %s", name, postgres.URLHint)
	}
	config.ConnectTimeout = connectTimeout
	config.RuntimeParams["application_name"] = "ballast"
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["DateStyle"] = "ISO"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, refusal.Invalid.Errorf("connection %q does not work: %w", name, err)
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
	url, err := s.q.ConnectionURL(ctx, source.Connection)
	if err != nil {
		return nil, refusal.IfNoRows(err, noConnection, source.Connection)
	}
	q := &query{}
	if q.conn, err = connect(ctx, source.Connection, url); err != nil {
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
