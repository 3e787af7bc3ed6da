package registry

import (
	"context"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// Move is one change of an alias.
type Move struct {
	ID       int64     `json:"id"`
	Version  int       `json:"version"`
	Rollback bool      `json:"rollback"`
	Removed  bool      `json:"removed,omitempty" doc:"The alias was removed, while it pointed at this version."`
	MovedBy  string    `json:"moved_by"`
	MovedAt  time.Time `json:"moved_at"`
}

// History lists an alias's moves, newest first. Given a time it starts there.
func (s *Service) History(ctx context.Context, by access.User, name, alias string, at time.Time, r page.Request) (page.Of[Move], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Move]{}, err
	}
	if _, err := aliasMoves(ctx, s.q, name, alias); err != nil {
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

// Spell is a time during which an alias served one version.
type Spell struct {
	Version int        `json:"version"`
	SHA256  string     `json:"sha256"`
	MovedBy string     `json:"moved_by"`
	From    time.Time  `json:"from"`
	Until   *time.Time `json:"until" doc:"The first moment that it was not served; null if no end is set."`
	EndedBy string     `json:"ended_by,omitempty" enum:"move,removal,revocation,expiry"`
}

// Live returns what an alias served, oldest first, on a date (2024-03-31, in
// UTC) or at a moment (RFC 3339). It is empty if the alias served nothing.
func (s *Service) Live(ctx context.Context, by access.User, name, alias, when string) ([]Spell, error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	first, last, err := ParseWhen(when)
	if err != nil {
		return nil, err
	}
	moves, err := aliasMoves(ctx, s.q, name, alias)
	spells := []Spell{}
	for i, m := range moves {
		spell := Spell{Version: m.Version, SHA256: m.SHA256, MovedBy: m.MovedBy, From: m.MovedAt}
		spell.endAt(m.ExpiresAt, "expiry")
		spell.endAt(m.RevokedAt, "revocation")
		switch {
		case m.Removed:
			continue
		case i+1 < len(moves) && moves[i+1].Removed:
			spell.endAt(&moves[i+1].MovedAt, "removal")
		case i+1 < len(moves):
			spell.endAt(&moves[i+1].MovedAt, "move")
		}
		if !spell.From.After(last) && (spell.Until == nil || spell.Until.After(first)) {
			spells = append(spells, spell)
		}
	}
	return spells, err
}

func (s *Spell) endAt(at *time.Time, cause string) {
	if earliest(s.Until, at) != s.Until {
		s.Until, s.EndedBy = at, cause
	}
}

// ParseWhen returns the first and last moments of a date, in UTC, or an RFC 3339 time twice.
func ParseWhen(when string) (first, last time.Time, err error) {
	when = strings.ReplaceAll(when, " ", "+") // as the + of an offset arrives in a query
	if first, err = time.Parse(time.DateOnly, when); err == nil {
		return first, first.Add(day - 1), nil
	}
	if first, err = time.Parse(time.RFC3339, when); err != nil {
		err = refusal.Invalid.Errorf("%.40q is not a date or a time: write 2024-03-31, or 2024-03-31T09:30:00Z", when)
	}
	return first, first, err
}

// aliasMoves returns an alias's moves, oldest first. There is at least one.
func aliasMoves(ctx context.Context, q *db.Queries, name, alias string) ([]db.TimelineRow, error) {
	moves, err := q.Timeline(ctx, db.TimelineParams{Model: name, Alias: alias})
	if err == nil && len(moves) == 0 {
		err = refusal.NotFound.Errorf(noAlias, name, alias)
	}
	return moves, err
}
