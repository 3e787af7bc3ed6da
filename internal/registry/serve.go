package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/model"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// MaxRecords is the most that one request may score.
const MaxRecords = 10_000

type parsedModel struct {
	*model.Model
	document []byte
}

// Fetched is a version with all that is needed to use it.
type Fetched struct {
	Version
	Inputs      []model.Input       `json:"inputs"`
	Explanation []model.Explanation `json:"explanation"`
	Model       json.RawMessage     `json:"model" doc:"The content of model.json."`
	Parsed      *model.Model        `json:"-"`
}

// Scores are the results for a request's records, in their order.
type Scores struct {
	Version int            `json:"version"`
	SHA256  string         `json:"sha256"`
	Results []model.Result `json:"results"`
}

// Fetch returns a version. Staff can still read a revoked one by its number.
func (s *Service) Fetch(ctx context.Context, by access.User, ref Ref) (Fetched, error) {
	staff := by.Can(access.Read)
	v, m, err := s.open(ctx, by, ref, staff && ref.Alias == "")
	if err != nil {
		return Fetched{}, err
	}
	if !staff {
		v.Contributors = nil
	}
	return Fetched{Version: v, Inputs: m.Inputs(), Explanation: m.Explanation, Model: m.document, Parsed: m.Model}, nil
}

// Score scores records whose numbers are json.Number. A refusal of their fields
// wraps a *model.InputError.
func (s *Service) Score(ctx context.Context, by access.User, ref Ref, records []map[string]any) (Scores, error) {
	v, m, err := s.open(ctx, by, ref, false)
	if err != nil {
		return Scores{}, err
	}
	if len(records) > MaxRecords {
		return Scores{}, refusal.TooLarge.Errorf("there are %d records, and one request may hold %d: send them in batches", len(records), MaxRecords)
	}
	results, err := m.ScoreRecords(records)
	return Scores{Version: v.Version, SHA256: v.SHA256, Results: results}, refusal.Invalid.Wrap(err)
}

// Open returns a version to score with, if by may do so now.
func (s *Service) Open(ctx context.Context, by access.User, ref Ref) (Version, *model.Model, error) {
	v, m, err := s.open(ctx, by, ref, false)
	if err != nil {
		return v, nil, err
	}
	return v, m.Model, nil
}

// open is the one gate through which a model leaves the registry.
func (s *Service) open(ctx context.Context, by access.User, ref Ref, evenRevoked bool) (Version, *parsedModel, error) {
	if err := by.Require(access.Use); err != nil {
		return Version{}, nil, err
	}
	v, err := find(ctx, s.q, ref)
	switch {
	case err != nil:
		return v, nil, err
	case v.State == Revoked && !evenRevoked:
		return v, nil, refusal.Gone.Errorf("version %d of %q has been revoked: stop using it, and any copy of it", v.Version, v.Name)
	case v.State != Approved && !by.Can(access.Read):
		return v, nil, refusal.Forbidden.Errorf("version %d of %q is not approved, and a client may use only one that is", v.Version, v.Name)
	}
	m, err := s.parse(ctx, s.q, v)
	return v, m, err
}

func (s *Service) parse(ctx context.Context, q *db.Queries, v Version) (*parsedModel, error) {
	if m, ok := s.parsed.Get(v.SHA256); ok {
		return m, nil
	}
	document, err := q.Document(ctx, db.DocumentParams{Model: v.Name, Version: v.Version})
	if err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(document)) != v.SHA256 {
		return nil, fmt.Errorf("%s does not match its hash; restore the database from a backup", v.subject())
	}
	m := &parsedModel{document: document}
	if m.Model, err = model.Parse(document); err != nil {
		return nil, fmt.Errorf("%s: %w", v.subject(), err)
	}
	s.parsed.Add(v.SHA256, m)
	return m, nil
}
