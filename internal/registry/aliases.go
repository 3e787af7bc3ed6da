package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/audit"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// Alias is a name by which clients reach whichever version is current.
type Alias struct {
	Alias   string `json:"alias"`
	Version int    `json:"version"`
	State   string `json:"state"`
}

// Target is where an alias should point.
type Target struct {
	Version         int  `json:"version" minimum:"1" maximum:"2147483647"`
	AcceptNewInputs bool `json:"accept_new_inputs,omitempty" doc:"Move it even if clients must send a field that they need not send now."`
}

// Move is one change of an alias.
type Move struct {
	ID      int64     `json:"id"`
	Version int       `json:"version"`
	MovedBy string    `json:"moved_by"`
	MovedAt time.Time `json:"moved_at"`
}

// SetAlias points an alias at an approved version.
func (s *Service) SetAlias(ctx context.Context, by access.User, name, alias string, target Target) (Alias, error) {
	if err := cmp.Or(by.Require(access.Promote), refusal.CheckName("an alias", alias)); err != nil {
		return Alias{}, err
	}
	return Alias{alias, target.Version, Approved}, s.change(ctx, name, target.Version, func(tx pgx.Tx, v Version) error {
		if v.State != Approved {
			return refusal.Conflict.Errorf("version %d is %s, and an alias can point only at one that a validator has approved", v.Version, v.State)
		}
		q := db.New(tx)
		present, err := find(ctx, q, Ref{Model: name, Alias: alias})
		switch {
		case errors.Is(err, refusal.NotFound):
		case err != nil || present.Version == v.Version:
			return err
		case !target.AcceptNewInputs:
			if err := s.checkInputs(ctx, q, present, v); err != nil {
				return err
			}
		}
		if err := q.SetAlias(ctx, db.SetAliasParams{Model: name, Alias: alias, Version: v.Version}); err != nil {
			return err
		}
		if err := q.CreateMove(ctx, db.CreateMoveParams{Model: name, Alias: alias, Version: v.Version, MovedBy: by.Name}); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "alias.moved", "models/"+name+"/aliases/"+alias,
			audit.Detail{"from": present.Version, "to": v.Version, "accept_new_inputs": target.AcceptNewInputs})
	})
}

// checkInputs refuses a move that would break the requests that clients send now.
func (s *Service) checkInputs(ctx context.Context, q *db.Queries, present, next Version) error {
	from, fromErr := s.parse(ctx, q, present)
	to, toErr := s.parse(ctx, q, next)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	var added []string
	sent := from.Inputs()
	for _, input := range to.Inputs() {
		if !slices.Contains(sent, input) {
			added = append(added, fmt.Sprintf("%q (%s)", input.Name, input.Type))
		}
	}
	if len(added) == 0 {
		return nil
	}
	return refusal.Conflict.Errorf("version %d needs %s, which version %d does not; once clients send that, move the alias with accept_new_inputs",
		next.Version, strings.Join(added, ", "), present.Version)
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

// History lists an alias's moves, newest first. Given a time it starts there,
// so that the first item is where the alias pointed then.
func (s *Service) History(ctx context.Context, by access.User, name, alias string, at time.Time, r page.Request) (page.Of[Move], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Move]{}, err
	}
	if _, err := find(ctx, s.q, Ref{Model: name, Alias: alias}); err != nil {
		return page.Of[Move]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.MovesRow, error) {
		params := db.MovesParams{Model: name, Alias: alias, Before: before, Size: size}
		if !at.IsZero() {
			params.At = &at
		}
		return s.q.Moves(ctx, params)
	}, func(row db.MovesRow) (Move, int64) { return Move(row), row.ID })
}
