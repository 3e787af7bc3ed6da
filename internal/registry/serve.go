package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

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

// Fetch returns a version, and notes in the audit log who took it. Staff can
// still read a revoked or expired one by its number.
func (s *Service) Fetch(ctx context.Context, by access.User, ref Ref) (Fetched, error) {
	v, err := s.Read(ctx, by, ref)
	if err != nil {
		return v, err
	}
	return v, audit.Note(ctx, s.pool, by.Name, "version.fetched", v.subject(), audit.Detail{"sha256": v.SHA256})
}

// Read is Fetch, for a caller that does not hand the model over, or makes its own note.
func (s *Service) Read(ctx context.Context, by access.User, ref Ref) (Fetched, error) {
	staff := by.Can(access.Read)
	v, m, err := s.open(ctx, by, ref, staff && ref.Alias == "")
	if err != nil {
		return Fetched{}, err
	}
	if !staff {
		v.ForStaff = ForStaff{}
	}
	return Fetched{Version: v, Inputs: m.Inputs(), Explanation: m.Explanation, Model: m.document, Parsed: m.Model}, nil
}

// Open returns a version to score with, if by may do so now.
func (s *Service) Open(ctx context.Context, by access.User, ref Ref) (Version, *model.Model, error) {
	v, m, err := s.open(ctx, by, ref, false)
	if err != nil {
		return v, nil, err
	}
	return v, m.Model, nil
}

// AsApproved returns a version's model, and the thresholds that were fixed at
// its approval. The caller checks permission.
func (s *Service) AsApproved(ctx context.Context, name string, number int) (*model.Model, gates.Thresholds, error) {
	v, err := find(ctx, s.q, Ref{Model: name, Version: number})
	if err != nil {
		return nil, gates.Thresholds{}, err
	}
	m, err := s.parse(ctx, v)
	if err != nil {
		return nil, gates.Thresholds{}, err
	}
	return m.Model, v.Policy.Monitoring, nil
}

// open is the one gate through which a model reaches a user.
func (s *Service) open(ctx context.Context, by access.User, ref Ref, evenWithdrawn bool) (Version, *parsedModel, error) {
	if err := by.Require(access.Use); err != nil {
		return Version{}, nil, err
	}
	v, err := find(ctx, s.q, ref)
	switch {
	case err != nil:
		return v, nil, err
	case v.State == Revoked && !evenWithdrawn:
		return v, nil, refusal.Gone.Errorf("version %d of %q has been revoked: stop using it, and any copy of it", v.Version, v.Name)
	case v.State == Expired && !evenWithdrawn:
		return v, nil, refusal.Gone.Errorf("the approval of version %d of %q expired at %s: stop using it, and any copy of it",
			v.Version, v.Name, v.ExpiresAt.UTC().Format(time.RFC3339))
	case v.State != Approved && !by.Can(access.Read):
		return v, nil, refusal.Forbidden.Errorf("version %d of %q is not approved, and a client may use only one that is", v.Version, v.Name)
	}
	m, err := s.parse(ctx, v)
	return v, m, err
}

func (s *Service) parse(ctx context.Context, v Version) (*parsedModel, error) {
	if m, ok := s.parsed.Get(v.SHA256); ok {
		return m, nil
	}
	document, err := s.q.Document(ctx, db.DocumentParams{Model: v.Name, Version: v.Version})
	if err != nil {
		return nil, err
	}
	m := &parsedModel{document: document}
	if m.Model, err = v.decode(document); err != nil {
		return nil, err
	}
	s.parsed.Add(v.SHA256, m)
	return m, nil
}

func (v Version) decode(document []byte) (*model.Model, error) {
	if hash(document) != v.SHA256 {
		return nil, fmt.Errorf("%s does not match its hash; restore the database from a backup", v.subject())
	}
	m, err := model.Parse(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.subject(), err)
	}
	return m, nil
}
