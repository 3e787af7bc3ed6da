// Package decisions keeps the log of what an alias has scored, scores its shadow, and judges
// both on the outcomes that come later. docs/guides/decisions.md has the rules.
package decisions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/decisions/db"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/together"
	"github.com/ballast-risk/ballast/internal/registry"
)

// Service writes and reads the decision log.
type Service struct {
	pool       *pgxpool.Pool
	q          *db.Queries
	reserved   *db.Queries
	registry   *registry.Service
	monitoring *monitoring.Service
	now        func() time.Time

	numbers   atomic.Int64 // the last that a decision was given
	openMonth atomic.Int64 // one whose partitions are known to exist
	commits   together.Calls[row, int64]
	shadows   shadowQueue
}

// New returns the service on a database. What a score waits for goes through reserved.
func New(pool, reserved *pgxpool.Pool, models *registry.Service, watch *monitoring.Service) *Service {
	s := &Service{pool: pool, q: db.New(pool), reserved: db.New(reserved), registry: models, monitoring: watch, now: time.Now}
	s.numbers.Store(rand.Int64N(1 << 62)) // so that two processes do not share a key
	s.commits.Call = s.commit
	return s
}

// Decision is one record that was scored.
type Decision struct {
	ID         *string         `json:"id" doc:"As text. Null if the record had none."`
	At         time.Time       `json:"at"`
	AskedBy    string          `json:"asked_by"`
	Alias      string          `json:"alias" doc:"Empty if the version was asked for by its number."`
	Version    int             `json:"version"`
	SHA256     string          `json:"sha256"`
	Inputs     json.RawMessage `json:"inputs" doc:"The fields that the version reads, as they were sent."`
	Prediction float64         `json:"prediction"`
	Score      *float64        `json:"score"`
	Grade      string          `json:"grade"`
	Reasons    []model.Reason  `json:"reasons" nullable:"false"`
	Shadow     *ShadowScore    `json:"shadow,omitempty"`

	number int64
}

// ShadowScore is what a shadow made of a decision's record.
type ShadowScore struct {
	Version    int            `json:"version"`
	Prediction *float64       `json:"prediction" doc:"Null if it could not score the record."`
	Score      *float64       `json:"score"`
	Grade      string         `json:"grade"`
	Reasons    []model.Reason `json:"reasons" nullable:"false"`
	Error      string         `json:"error,omitempty"`
}

// key orders the log.
type key struct {
	At     time.Time
	Number int64
}

var afterAll = key{time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), math.MaxInt64}

// Decisions lists a model's decisions on one id or, if that is empty, on all, newest first.
func (s *Service) Decisions(ctx context.Context, by access.User, name, id string, r page.Request) (found page.Of[Decision], err error) {
	if err := by.Require(access.Promote); err != nil {
		return found, err
	}
	if _, err := s.registry.Model(ctx, by, name); err != nil {
		return found, err
	}
	found, err = page.ByKey(r, afterAll, func(before key, size int) ([]Decision, error) {
		rows, err := s.find(ctx, name, id, before, size)
		return page.Convert(rows, err, decisionOf)
	}, func(d Decision) (Decision, key) { return d, key{d.At, d.number} })
	if err != nil {
		return found, err
	}
	// The audit log is permanent, so it names the decisions by their times and never by an id.
	detail := audit.Detail{"by_id": id != "", "count": len(found.Items)}
	if n := len(found.Items); n > 0 {
		detail["newest"] = found.Items[0].At
		detail["oldest"] = found.Items[n-1].At
	}
	return found, audit.Note(ctx, s.pool, by.Name, "decisions.read", "models/"+name+"/decisions", detail)
}

func (s *Service) find(ctx context.Context, name, id string, before key, size int) (rows []db.ShownDecision, err error) {
	if id != "" {
		return s.q.DecisionsOfID(ctx, db.DecisionsOfIDParams{Model: name, ID: IDText(id), At: before.At, Number: before.Number, Size: size})
	}
	aliases, err := s.q.LoggedAliases(ctx, name)
	if err != nil {
		return nil, err
	}
	// The log's index is in order within each alias.
	for _, alias := range aliases {
		own, err := s.q.DecisionsOfAlias(ctx, db.DecisionsOfAliasParams{Model: name, Alias: alias, At: before.At, Number: before.Number, Size: size})
		if err != nil {
			return nil, err
		}
		rows = append(rows, own...)
	}
	slices.SortFunc(rows, func(a, b db.ShownDecision) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.Number, a.Number)) })
	return rows[:min(size, len(rows))], nil
}

func decisionOf(r db.ShownDecision) (Decision, error) {
	d := Decision{
		ID: r.ID, At: r.At, AskedBy: r.AskedBy, Alias: r.Alias, Version: r.Version, SHA256: r.SHA256,
		Inputs: r.Inputs, Prediction: r.Prediction, Score: r.Score, Grade: r.Grade, number: r.Number,
	}
	err := json.Unmarshal(r.Reasons, &d.Reasons)
	if r.Shadow != nil {
		err = errors.Join(err, json.Unmarshal(r.Shadow, &d.Shadow))
	}
	return d, err
}

// Erase deletes the decisions on some ids, and counts them. With a dataset, it
// does so only for the models that were fitted to it. The caller checks permission.
func Erase(ctx context.Context, tx pgx.Tx, ids []string, dataset string) (int, error) {
	return db.New(tx).EraseDecisions(ctx, db.EraseDecisionsParams{Ids: ids, Dataset: dataset})
}
