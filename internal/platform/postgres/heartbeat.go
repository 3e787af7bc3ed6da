package postgres

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A process that freezes, or whose machine vanishes, keeps its locks. Postgres's own timeouts do not
// bound that: they miss a session in the middle of a message, cannot tell a busy upload from a frozen
// one, and would start afresh for each of the process's sessions that is queued for the same lock.
// So each process sends a statement every second, and ends all the sessions of one that has stopped.
const (
	beat    = time.Second
	silence = 10 * time.Second
)

const endSilentSessions = `
WITH sessions AS MATERIALIZED (
    SELECT pid, max(query_start) OVER (PARTITION BY application_name) AS heard_at FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user AND application_name ~ '^ballast:[A-Z2-7]{16}')
SELECT pg_terminate_backend(pid) FROM sessions WHERE heard_at < now() - $1::interval`

// nameSessions gives a process's sessions a name that no other's have. It keeps any name in the URL after that.
func nameSessions(c *pgx.ConnConfig) {
	c.RuntimeParams["application_name"] = strings.TrimSpace("ballast:" + rand.Text()[:16] + " " + c.RuntimeParams["application_name"])
}

// keepBeating runs until ctx ends.
func keepBeating(ctx context.Context, pool *pgxpool.Pool) {
	var last time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(beat):
		}
		began := time.Now()
		// After a gap in its own beats the database may be what stalled, so the others get a beat to be heard.
		if beatOnce(ctx, pool, time.Since(last) < silence/2) == nil {
			last = began
		}
	}
}

func beatOnce(ctx context.Context, pool *pgxpool.Pool, judgeOthers bool) error {
	ctx, cancel := context.WithTimeout(ctx, silence/2)
	defer cancel()
	if !judgeOthers {
		return pool.Ping(ctx)
	}
	ended, err := pool.Exec(ctx, endSilentSessions, silence)
	if ended.RowsAffected() > 0 {
		slog.Warn("ended the database sessions of a process that has gone silent", "sessions", ended.RowsAffected())
	}
	return err
}
