// Package serving scores with the registry's models, and exports them. It stores
// a record only where a validator has turned the decision log on.
package serving

import (
	"bytes"
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/fresh"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// The most that one request may score.
const (
	MaxRecords = 10_000
	MaxRows    = 100_000 // of a CSV file
)

// ErrTooManyRecords refuses more than MaxRecords.
var ErrTooManyRecords = refusal.TooLarge.Errorf("one request may hold %d records: send them in batches", MaxRecords)

// Observer sees what each alias scores. It is called before the reply is sent,
// from many requests at once.
type Observer interface {
	Observe(ctx context.Context, name, alias string, version int, records []map[string]any, results []model.Result)
	ObserveTable(ctx context.Context, name, alias string, version int, t *table.Table)
}

// Service scores and exports.
type Service struct {
	registry  *registry.Service
	observer  Observer
	log       *audit.Service
	decisions *decisions.Service
	opened    *fresh.Cache[request, served]
}

// request holds all that the registry's answer depends on.
type request struct {
	ref   registry.Ref
	staff bool
}

type served struct {
	Source
	model    *model.Model
	settings decisions.Settings
}

// New returns the service on a database. log should have another pool, so that scoring never waits for it.
func New(pool *pgxpool.Pool, r *registry.Service, observer Observer, log *audit.Service, d *decisions.Service) *Service {
	return &Service{r, observer, log, d, fresh.NewCache[request, served](pool)}
}

// Source is the version that answered.
type Source struct {
	Version int    `json:"version"`
	SHA256  string `json:"sha256"`
}

// Scores are the results for a request's records, in their order.
type Scores struct {
	Source
	Results []model.Result `json:"results"`
}

// File is a reply that is not JSON.
type File struct {
	Source
	Name, Type string
	Content    []byte
	Warnings   []string
}

const csvType = "text/csv; charset=utf-8"

func (s *Service) open(ctx context.Context, by access.User, ref registry.Ref) (served, error) {
	if err := by.Require(access.Use); err != nil {
		return served{}, err
	}
	return s.opened.Get(ctx, request{ref, by.Can(access.Read)}, func() (served, *time.Time, error) {
		v, m, err := s.registry.Open(ctx, by, ref)
		opened := served{Source: Source{v.Version, v.SHA256}, model: m}
		// A version that is not approved can only be on trial, by staff.
		if err == nil && v.State == registry.Approved {
			opened.settings, err = s.decisions.InForce(ctx, ref.Model, ref.Alias)
		}
		return opened, v.ExpiresAt, err
	})
}

// Ready returns the version that would score a request now.
func (s *Service) Ready(ctx context.Context, by access.User, ref registry.Ref) (Source, error) {
	v, err := s.open(ctx, by, ref)
	return v.Source, err
}

// Score scores records whose numbers are json.Number. A refusal of their fields
// wraps a *model.InputError. A batch that is unlike development needs confirm.
func (s *Service) Score(ctx context.Context, by access.User, ref registry.Ref, records []map[string]any, confirm bool) (Scores, error) {
	v, err := s.open(ctx, by, ref)
	if err != nil {
		return Scores{}, err
	}
	return s.score(ctx, by, ref, v, records, nil, confirm)
}

// score scores records, which came in file unless that is nil.
func (s *Service) score(ctx context.Context, by access.User, ref registry.Ref, v served, records []map[string]any, file []byte, confirm bool) (Scores, error) {
	if len(records) > MaxRecords {
		return Scores{}, ErrTooManyRecords
	}
	results, err := v.model.ScoreRecords(records)
	if err != nil {
		return Scores{}, refusal.Invalid.Wrap(err)
	}
	if !confirm {
		if err := v.model.CheckRecords(records); err != nil {
			return Scores{}, batchRefusal(err)
		}
	}
	if err := s.logDecisions(ctx, by, ref, v, records, results, file); err != nil {
		return Scores{}, err
	}
	if ref.Alias != "" {
		s.observer.Observe(ctx, ref.Model, ref.Alias, v.Version, records, results)
	}
	return Scores{v.Source, results}, nil
}

// ScoreCSV gives for a CSV file what `ballast score` does.
func (s *Service) ScoreCSV(ctx context.Context, by access.User, ref registry.Ref, text []byte, confirm, points bool) (File, error) {
	v, err := s.open(ctx, by, ref)
	if err != nil {
		return File{}, err
	}
	t, err := readCSV(ctx, v.model, text, confirm)
	if err != nil {
		return File{}, err
	}
	var scores bytes.Buffer
	warnings, err := v.model.WriteScores(&scores, t, points)
	if err != nil {
		return File{}, refusal.Invalid.Wrap(err)
	}
	if err := s.logTable(ctx, by, ref, v, t, text); err != nil {
		return File{}, err
	}
	if ref.Alias != "" {
		s.observer.ObserveTable(ctx, ref.Model, ref.Alias, v.Version, t)
	}
	return File{v.Source, "scores.csv", csvType, scores.Bytes(), warnings}, nil
}

func readCSV(ctx context.Context, m *model.Model, text []byte, confirm bool) (*table.Table, error) {
	// The reader would unpack an archive, far past the limit on a request's size.
	if formats.IsPacked(text) {
		return nil, refusal.Invalid.Errorf("the body is not plain CSV: unpack it, or score other formats with `ballast score`")
	}
	options := m.ReadOptions()
	options.Sheet, options.HeaderRow = "", nil // they described one file, not its kind
	t, _, err := formats.Read(ctx, bytes.NewReader(text), options)
	if err != nil {
		return nil, refusal.Invalid.Wrap(err)
	}
	if t.Rows() > MaxRows {
		return nil, refusal.TooLarge.Errorf("there are %d rows, and one request may hold %d: send them in batches", t.Rows(), MaxRows)
	}
	if confirm {
		return t, nil
	}
	return t, batchRefusal(m.CheckBatch(t))
}

func batchRefusal(err error) error {
	if code, _ := usererr.CodeAndField(err); code == usererr.NeedsConfirmation {
		return refusal.Conflict.Wrap(err)
	}
	return refusal.Invalid.Wrap(err)
}

// ScoreRows reads a CSV file as ScoreCSV does, and answers as Score does.
func (s *Service) ScoreRows(ctx context.Context, by access.User, ref registry.Ref, text []byte, confirm bool) (Scores, error) {
	v, err := s.open(ctx, by, ref)
	if err != nil {
		return Scores{}, err
	}
	t, err := readCSV(ctx, v.model, text, true)
	if err != nil {
		return Scores{}, err
	}
	if t.Rows() > MaxRecords {
		return Scores{}, ErrTooManyRecords
	}
	return s.score(ctx, by, ref, v, recordsOf(t), text, confirm)
}

func recordsOf(t *table.Table) []map[string]any {
	records := make([]map[string]any, t.Rows())
	for row := range records {
		records[row] = make(map[string]any, len(t.Columns))
		for _, c := range t.Columns {
			switch {
			case c.Missing(row):
				records[row][c.Name] = nil
			case c.Type == table.Number:
				records[row][c.Name] = c.Float(row)
			default:
				records[row][c.Name] = c.String(row)
			}
		}
	}
	return records
}
