package datasets

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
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
	if _, err = q.conn.Exec(ctx, begin(q.conn.Config())); err == nil {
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

// begin starts a transaction in which values are written alike, whatever the role's settings.
// A timestamptz does not keep the zone that it was written in, so its day is that in UTC, unless
// the connection's URL names a zone.
func begin(config *pgx.ConnConfig) string {
	const statements = "BEGIN READ ONLY; SET LOCAL extra_float_digits = 3"
	for name := range config.RuntimeParams {
		if strings.EqualFold(name, "timezone") {
			return statements
		}
	}
	return statements + "; SET LOCAL TimeZone = 'UTC'"
}

func isDate(oid uint32) bool {
	return oid == pgtype.DateOID || oid == pgtype.TimestampOID || oid == pgtype.TimestamptzOID
}

// types returns the types of the columns that are not numbers. Those are left to the
// reader, which keeps a whole number as text if it is too long to hold exactly.
func (q *query) types(timeColumn string) map[string]table.Type {
	const moneyOID = 790
	types := map[string]table.Type{}
	for _, field := range q.statement.Fields {
		name := strings.Join(strings.Fields(reading.Clean(field.Name)), " ") // as the reader names it
		switch oid := field.DataTypeOID; oid {
		case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID, moneyOID:
		default:
			types[name] = table.Text
			if isDate(oid) {
				types[name] = table.Date
			}
		}
		if name == timeColumn {
			types[name] = table.Date
		}
	}
	return types
}

// forQuery sets the options that read a query's rows. Where they join a version, text that the
// version holds as numbers or dates is still converted, so that a column keeps one type.
func forQuery(o formats.Options, types map[string]table.Type, joined Version) formats.Options {
	o.Query = true
	o.Decimal = "."
	hints := maps.Clone(types)
	for _, c := range joined.Columns {
		if t, ok := types[c.Name]; ok && t == table.Text && !c.Blank {
			hints[c.Name] = c.Type
		}
	}
	maps.Copy(hints, o.Hints)
	o.Hints = hints
	return o
}

// writeCSV runs the query, and writes its rows for the reader of files.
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
			if isDate(q.statement.Fields[j].DataTypeOID) {
				value = dayOf(value)
			}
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

// dayOf drops a timestamp's time. An infinite date, which stands for "never" or "not yet", is missing.
func dayOf(timestamp []byte) []byte {
	if bytes.HasSuffix(timestamp, []byte("infinity")) {
		return nil
	}
	day, _, _ := bytes.Cut(timestamp, []byte(" "))
	return day
}

func queryFailed(err error) error { return refusal.Invalid.Errorf("the query failed: %v", err.Error()) }
