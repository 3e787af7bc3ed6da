package registry

import (
	"context"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

// Retrain is one version, beside the one before it.
type Retrain struct {
	Version   int              `json:"version"`
	State     string           `json:"state"`
	CreatedAt time.Time        `json:"created_at"`
	Holdout   *gates.Holdout   `json:"holdout,omitempty"`
	Variables []gates.Variable `json:"variables"`
	Change    *Turnover        `json:"change,omitempty" doc:"Absent for the first version."`
	Record    Version          `json:"-"`
}

// Turnover is how a version's variables differ from those of the version before.
type Turnover struct {
	Jaccard   float64  `json:"jaccard" doc:"The share of their variables that both use."`
	Added     []string `json:"added"`
	Removed   []string `json:"removed"`
	SignFlips []string `json:"sign_flips"`
}

// Retrains shows how stable a model has been from version to version, newest first.
func (s *Service) Retrains(ctx context.Context, by access.User, name string, r page.Request) (page.Of[Retrain], error) {
	listed, err := s.Versions(ctx, by, name, "", r)
	versions := listed.Items
	if err == nil && listed.Next != nil {
		var before Version
		before, err = find(ctx, s.q, Ref{Model: name, Version: versions[len(versions)-1].Version - 1})
		versions = append(versions, before)
	}
	found := page.Of[Retrain]{Items: make([]Retrain, len(listed.Items)), Next: listed.Next}
	for i, v := range listed.Items {
		found.Items[i] = Retrain{
			Version: v.Version, State: v.State, CreatedAt: v.CreatedAt, Holdout: v.Evidence.Holdout, Variables: v.Evidence.Variables, Record: v,
		}
		if i+1 < len(versions) {
			found.Items[i].Change = turnover(versions[i+1].Evidence.Variables, v.Evidence.Variables)
		}
	}
	return found, err
}

func turnover(before, after []gates.Variable) *Turnover {
	c := &Turnover{Jaccard: 1}
	c.Added, c.Removed, c.SignFlips = gates.Changes(before, after)
	if either := len(before) + len(c.Added); either > 0 {
		c.Jaccard = float64(len(before)-len(c.Removed)) / float64(either)
	}
	return c
}
