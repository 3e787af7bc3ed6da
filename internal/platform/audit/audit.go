// Package audit keeps the append-only log of every change. Each entry's hash
// covers the one before, so an entry cannot be altered or removed unnoticed.
package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Entry is one change, or one Note.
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
	text, err := encode(ctx, actor, detail)
	if err != nil {
		return err
	}
	q := db.New(tx)
	head, err := q.LockHead(ctx)
	if err != nil {
		return err
	}
	// Postgres keeps microseconds.
	e := Entry{Seq: head.Seq + 1, At: time.Now().Truncate(time.Microsecond), Actor: actor, Action: action, Subject: subject, Detail: text}
	e.Hash = e.hashAfter(head.Hash)
	return q.CreateEntry(ctx, db.CreateEntryParams(e))
}

// encode adds the actor's credential to a detail. An admin can issue anyone's, so an entry says whose issue was used.
func encode(ctx context.Context, actor string, detail Detail) ([]byte, error) {
	if by := access.FromContext(ctx); by.Name == actor && by.Credential != "" {
		with := Detail{"credential": by.Credential}
		maps.Copy(with, detail)
		detail = with
	}
	return json.Marshal(detail)
}

func (e Entry) hashAfter(previous string) string {
	text := make([]byte, 0, 512)
	for _, field := range []string{
		previous, strconv.FormatInt(e.Seq, 10), strconv.FormatInt(e.At.UnixMicro(), 10), e.Actor, e.Action, e.Subject, string(e.Detail),
	} {
		text = append(append(strconv.AppendInt(text, int64(len(field)), 10), ':'), field...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Service reads the log.
type Service struct {
	pool    *pgxpool.Pool
	records []Records
}

// New returns the service on a database, which holds the given sealed records.
func New(pool *pgxpool.Pool, records ...Records) *Service { return &Service{pool, records} }

// Filter picks entries. An empty field picks any.
type Filter struct {
	Actor   string `query:"actor"`
	Action  string `query:"action"`
	Subject string `query:"subject" doc:"And all under it: models/pd covers that model's versions, policies and aliases."`
	Words   string `query:"q" doc:"Words that must each be in the actor, the action or the subject, whatever their capitals and endings."`
	From    string `query:"from" doc:"The first date, in UTC."`
	To      string `query:"to" doc:"The last date, in UTC."`
}

// dayStart returns the start of the day that is some days after a date, or nil for no date.
func dayStart(field, date string, after int) (*time.Time, error) {
	if date == "" {
		return nil, nil
	}
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return nil, refusal.Setting(field, "`%s` must be a date, written as 2030-12-31", field)
	}
	return new(day.AddDate(0, 0, after)), nil
}

// Search lists the entries that pass a filter, newest first.
func (s *Service) Search(ctx context.Context, by access.User, f Filter, r page.Request) (page.Of[Entry], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Entry]{}, err
	}
	since, sinceErr := dayStart("from", f.From, 0)
	until, untilErr := dayStart("to", f.To, 1)
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return page.Of[Entry]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.AuditLog, error) {
		return db.New(s.pool).EntriesBefore(ctx, db.EntriesBeforeParams{
			Before: before, Actor: f.Actor, Action: f.Action, Subject: strings.TrimSuffix(f.Subject, "/"), Size: size,
			Words: strings.Fields(strings.ToLower(f.Words)), Since: since, Until: until,
		})
	}, func(row db.AuditLog) (Entry, int64) { return Entry(row), row.Seq })
}
