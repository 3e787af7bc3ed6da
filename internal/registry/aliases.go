package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// Champion is the alias whose version each new one is compared with.
const Champion = "champion"

// Alias is a name by which clients reach whichever version is current.
type Alias struct {
	Alias     string     `json:"alias"`
	Version   int        `json:"version"`
	State     string     `json:"state"`
	ExpiresAt *time.Time `json:"expires_at"`
}

// Promotion is an alias, after a request to move it.
type Promotion struct {
	Alias
	ApprovalsNeeded int `json:"approvals_needed,omitempty" doc:"It has not moved: so many more validators must give an override."`
}

func (v Version) asAlias(alias string) Alias { return Alias{alias, v.Version, v.State, v.ExpiresAt} }

// Target is where an alias should point.
type Target struct {
	Version         int    `json:"version" minimum:"1" maximum:"2147483647"`
	AcceptNewInputs bool   `json:"accept_new_inputs,omitempty" doc:"Move it even if clients must send a field that they need not send now."`
	From            int    `json:"from,omitempty" doc:"Refuse unless the alias points at this version now."`
	Override        string `json:"override,omitempty" doc:"A validator's reason for moving it although the version falls short of the one that it replaces."`
}

// Guards are a Target's checks, for a rollback, which finds its own version.
type Guards struct {
	AcceptNewInputs bool `json:"accept_new_inputs,omitempty"`
	From            int  `json:"from,omitempty" doc:"Refuse unless the alias points at this version now, so that a repeated request goes back only once."`
}

// SetAlias points an alias at an approved version that stands comparison with its present one.
func (s *Service) SetAlias(ctx context.Context, by access.User, name, alias string, target Target) (p Promotion, err error) {
	if err := cmp.Or(by.Require(access.Promote), refusal.CheckName("an alias", alias)); err != nil {
		return p, err
	}
	guards := Guards{target.AcceptNewInputs, target.From}
	err = s.changeVersion(ctx, name, target.Version, func(c *change, v Version) error {
		present, err := aliasTarget(ctx, c.Queries, name, alias)
		if err != nil {
			return err
		}
		if v.State != Approved {
			return refusal.Conflict.Errorf("version %d is %s, and an alias can point only at one that is approved", v.Version, v.State)
		}
		p.Alias = v.asAlias(alias)
		if present.Version == v.Version {
			return nil
		}
		if present.Version == 0 {
			if err := c.checkNewAlias(ctx, alias, v); err != nil {
				return err
			}
		}
		if p.ApprovalsNeeded, err = c.agreeToReplace(ctx, by, v, present, target); err != nil {
			return err
		}
		if p.ApprovalsNeeded > 0 {
			p.Alias = present.asAlias(alias)
			return guards.check(alias, v, present)
		}
		return c.move(ctx, by.Name, alias, v, present, guards, false)
	})
	if errors.Is(err, refusal.Forbidden) {
		err = s.noteIfRefused(ctx, by, Subject(name, target.Version), err)
	}
	return p, err
}

// RollBack returns an alias to the last version before its present one that is
// still approved. A second rollback goes further back. It is for emergencies, so
// it makes no comparison, and takes one person.
func (s *Service) RollBack(ctx context.Context, by access.User, name, alias string, guards Guards) (a Alias, err error) {
	if err := by.Require(access.Promote); err != nil {
		return a, err
	}
	err = s.change(ctx, name, func(c *change) error {
		present, err := find(ctx, c.Queries, Ref{Model: name, Alias: alias})
		if err != nil {
			return err
		}
		v, err := fallback(ctx, c.Queries, name, alias)
		if err != nil {
			return err
		}
		if v.Version == 0 {
			return refusal.Conflict.Errorf("%s had no version before %d that is still approved: point it at an approved version instead", alias, present.Version)
		}
		a = v.asAlias(alias)
		return c.move(ctx, by.Name, alias, v, present, guards, true)
	})
	return a, err
}

// Fallback returns the version that a rollback of an alias would serve, or 0 if there is none.
func (s *Service) Fallback(ctx context.Context, by access.User, name, alias string) (int, error) {
	if err := by.Require(access.Read); err != nil {
		return 0, err
	}
	v, err := fallback(ctx, s.q, name, alias)
	return v.Version, err
}

func fallback(ctx context.Context, q *db.Queries, name, alias string) (Version, error) {
	moves, err := aliasMoves(ctx, q, name, alias)
	if err != nil {
		return Version{}, err
	}
	present := moves[len(moves)-1].Version
	for _, number := range slices.Backward(rollbackStack(moves)) {
		v, err := find(ctx, q, Ref{Model: name, Version: number})
		// Release 0.1.0 left the copies of a revoked version approved.
		if err != nil || number != present && v.State == Approved && v.lastDecision.Decision != Revoke {
			return v, err
		}
	}
	return Version{}, nil
}

// rollbackStack returns the versions that an alias has pointed at, less those that it was rolled back from.
func rollbackStack(moves []db.TimelineRow) (versions []int) {
	for _, m := range moves {
		if m.Removed {
			versions = nil
		} else if !m.Rollback {
			versions = append(versions, m.Version)
		}
		for len(versions) > 0 && versions[len(versions)-1] != m.Version {
			versions = versions[:len(versions)-1]
		}
	}
	return versions
}

func (guards Guards) check(alias string, v, present Version) error {
	switch added := newInputs(present.Evidence, v.Evidence); {
	case guards.From != 0 && guards.From != present.Version:
		return refusal.Conflict.Errorf("%s does not point at version %d: look at its history before moving it", alias, guards.From)
	case present.Version != 0 && len(added) > 0 && !guards.AcceptNewInputs:
		return refusal.Conflict.Coded(usererr.NewInputs, "accept_new_inputs",
			"version %d needs %s, which version %d does not; once clients send that, move the alias with `accept_new_inputs=true`",
			v.Version, words.List(added), present.Version)
	}
	return nil
}

func (c *change) move(ctx context.Context, actor, alias string, v, present Version, guards Guards, rollback bool) error {
	if err := guards.check(alias, v, present); err != nil {
		return err
	}
	if err := c.SetAlias(ctx, db.SetAliasParams{Model: v.Name, Alias: alias, Version: v.Version}); err != nil {
		return err
	}
	id, err := c.CreateMove(ctx, db.CreateMoveParams{Model: v.Name, Alias: alias, Version: v.Version, Rollback: rollback, MovedBy: actor})
	e := v.event(actor, webhooks.AliasMoved, audit.Detail{
		"alias": alias, "from": present.Version, "moved_by": actor, "rollback": rollback, "accept_new_inputs": guards.AcceptNewInputs,
	})
	e.webhook = webhooks.AliasMoved
	c.add(aliasEvent(e, v.Name, alias, id))
	return err
}

// aliasEvent makes an alias the subject of an event, which seals it and its move.
func aliasEvent(e event, name, alias string, move int64) event {
	e.subject = "models/" + name + "/aliases/" + alias
	e.wrote = []string{e.subject, fmt.Sprint(e.subject, "/moves/", move)}
	return e
}

// newInputs describes what clients of one version would have to begin sending to the next.
func newInputs(present, next gates.Evidence) (added []string) {
	sent := map[model.Input]bool{}
	for _, input := range present.Inputs() {
		sent[input] = true
	}
	for _, input := range next.Inputs() {
		if !sent[input] {
			added = append(added, fmt.Sprintf("%q (%s)", input.Name, input.Type))
		}
	}
	return added
}

// Aliases lists a model's aliases by name.
func (s *Service) Aliases(ctx context.Context, by access.User, name string, r page.Request) (page.Of[Alias], error) {
	if _, err := s.Model(ctx, by, name); err != nil {
		return page.Of[Alias]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.AliasesRow, error) {
		return s.q.Aliases(ctx, db.AliasesParams{Model: name, After: after, Size: size})
	}, func(row db.AliasesRow) (Alias, string) { return Alias(row), row.Alias })
}

// Endpoint is an alias as a client needs to know it.
type Endpoint struct {
	Model string `json:"model"`
	Alias
	Inputs []model.Input `json:"inputs" doc:"The fields of a record."`
	ID     string        `json:"id,omitempty" doc:"The field that names a record. Without it, a logged decision cannot be looked up or erased."`
}

// Endpoints lists the aliases of every model.
func (s *Service) Endpoints(ctx context.Context, by access.User, r page.Request) (page.Of[Endpoint], error) {
	if err := by.Require(access.Use); err != nil {
		return page.Of[Endpoint]{}, err
	}
	return page.ByKey(r, [2]string{}, func(after [2]string, size int) ([]Endpoint, error) {
		rows, err := s.q.Endpoints(ctx, db.EndpointsParams{Model: after[0], Alias: after[1], Size: size})
		return page.Convert(rows, err, func(row db.EndpointsRow) (Endpoint, error) {
			v, err := versionOf(row.Standing)
			if err != nil {
				return Endpoint{}, err
			}
			m, err := s.parse(ctx, v)
			if err != nil {
				return Endpoint{}, err
			}
			return Endpoint{v.Name, v.asAlias(row.Alias), v.Evidence.Inputs(), m.ID}, nil
		})
	}, func(e Endpoint) (Endpoint, [2]string) { return e, [2]string{e.Model, e.Alias.Alias} })
}
