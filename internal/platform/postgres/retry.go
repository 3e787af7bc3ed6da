package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Unreachable reports whether an error came from losing the database, as in a
// restart, so that the same request may well succeed later.
func Unreachable(err error) bool {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection exceptions, shutdowns and start-ups, too many connections, and a session ended for idling.
		return strings.HasPrefix(pg.Code, "08") || strings.HasPrefix(pg.Code, "57P0") || pg.Code == "53300" || pg.Code == "25P03"
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// Retry calls f, and calls it again while the database is unreachable, until ctx
// ends or the timeout passes. f must be safe to repeat: a commit that was cut off may have happened.
func Retry(ctx context.Context, timeout time.Duration, f func() error) error {
	for start := time.Now(); ; {
		err := f()
		if !Unreachable(err) || time.Since(start) > timeout {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(250 * time.Millisecond):
		}
	}
}
