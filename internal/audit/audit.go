// Package audit keeps the append-only log of every change. Each entry's hash
// covers the one before, so an entry cannot be altered or removed unnoticed.
package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/audit/db"
	"github.com/ballast-risk/ballast/internal/page"
)

// Entry is one change.
type Entry struct {
	Seq     int64           `json:"seq"`
	At      time.Time       `json:"at"`
	Actor   string          `json:"actor"`
	Action  string          `json:"action"`
	Subject string          `json:"subject"`
	Detail  json.RawMessage `json:"detail"`
	Hash    string          `json:"hash"`
}

// Detail is what an entry records beside who did what to which subject.
type Detail map[string]any

// Record adds an entry in the transaction that makes the change. It locks the
// log until tx ends, so call it after taking every other lock.
func Record(ctx context.Context, tx pgx.Tx, actor, action, subject string, detail Detail) error {
	text, err := json.Marshal(detail)
	if err != nil {
		return err
	}
	q := db.New(tx)
	if err := q.LockChain(ctx); err != nil {
		return err
	}
	head, err := q.Head(ctx)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	// Postgres keeps microseconds.
	e := Entry{Seq: head.Seq + 1, At: time.Now().Truncate(time.Microsecond), Actor: actor, Action: action, Subject: subject, Detail: text}
	e.Hash = e.hashAfter(head.Hash)
	return q.CreateEntry(ctx, db.CreateEntryParams(e))
}

func (e Entry) hashAfter(previous string) string {
	hash := sha256.New()
	for _, field := range []string{
		previous, strconv.FormatInt(e.Seq, 10), strconv.FormatInt(e.At.UnixMicro(), 10), e.Actor, e.Action, e.Subject, string(e.Detail),
	} {
		fmt.Fprintf(hash, "%d:%s", len(field), field)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Service reads the log.
type Service struct{ q *db.Queries }

// New returns the service on a database.
func New(pool *pgxpool.Pool) *Service { return &Service{db.New(pool)} }

// Entries lists the log, newest first.
func (s *Service) Entries(ctx context.Context, by access.User, r page.Request) (page.Of[Entry], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Entry]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.AuditLog, error) {
		return s.q.EntriesBefore(ctx, db.EntriesBeforeParams{Before: before, Size: size})
	}, func(row db.AuditLog) (Entry, int64) { return Entry(row), row.Seq })
}

// Verdict is the result of checking the chain.
type Verdict struct {
	OK       bool   `json:"ok"`
	Entries  int64  `json:"entries" doc:"How many entries were found sound."`
	Head     string `json:"head" doc:"The last sound entry's hash. Keep a copy elsewhere: only that shows a log cut short or rewritten whole."`
	BrokenAt int64  `json:"broken_at,omitempty" doc:"The first entry that is missing or altered."`
}

// Verify recomputes every hash.
func (s *Service) Verify(ctx context.Context, by access.User) (Verdict, error) {
	if err := by.Require(access.Read); err != nil {
		return Verdict{}, err
	}
	var v Verdict
	for {
		rows, err := s.q.EntriesAfter(ctx, db.EntriesAfterParams{After: v.Entries, Size: 1000})
		if err != nil || len(rows) == 0 {
			v.OK = err == nil
			return v, err
		}
		for _, row := range rows {
			if row.Seq != v.Entries+1 || row.Hash != Entry(row).hashAfter(v.Head) {
				v.BrokenAt = v.Entries + 1
				return v, nil
			}
			v.Entries, v.Head = row.Seq, row.Hash
		}
	}
}
