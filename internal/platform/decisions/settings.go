package decisions

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/decisions/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	defaultKeepDays = 3 * 365
	maxKeepDays     = 100 * 365
)

// Settings say what is kept of an alias's scores.
type Settings struct {
	Log      bool `json:"log"`
	Shadow   *int `json:"shadow" doc:"The version that is scored beside the served one, and never returned."`
	KeepDays int  `json:"keep_days" doc:"Older decisions are deleted, even once the log is off."`
}

// Change is new Settings.
type Change struct {
	Log      *bool `json:"log,omitempty" doc:"If left out, the log is on only with a shadow."`
	Shadow   *int  `json:"shadow,omitempty" nullable:"true" minimum:"0" maximum:"2147483647" doc:"A version. Null, 0 or left out for none."`
	KeepDays *int  `json:"keep_days,omitempty" doc:"If left out, it stays as it is, which is 1095 at first."`
}

// Settings returns an alias's settings.
func (s *Service) Settings(ctx context.Context, by access.User, name, alias string) (Settings, error) {
	if _, err := s.registry.Version(ctx, by, registry.Ref{Model: name, Alias: alias}); err != nil {
		return Settings{}, err
	}
	return s.InForce(ctx, name, alias)
}

// InForce is Settings for a caller that checks permission. The empty alias stands for a version
// that is asked for by its number, which is logged while any of its model's aliases is.
func (s *Service) InForce(ctx context.Context, name, alias string) (Settings, error) {
	row, err := s.reserved.Settings(ctx, db.SettingsParams{Model: name, Alias: alias})
	if errors.Is(err, pgx.ErrNoRows) {
		return Settings{KeepDays: defaultKeepDays}, nil
	}
	return Settings(row), err
}

// Set replaces an alias's settings. They hold for every request that arrives after it has returned.
func (s *Service) Set(ctx context.Context, by access.User, name, alias string, c Change) (set Settings, err error) {
	if err := cmp.Or(by.Require(access.Review), by.RequireVouched()); err != nil {
		return set, err
	}
	if _, err := s.registry.Version(ctx, by, registry.Ref{Model: name, Alias: alias}); err != nil {
		return set, err
	}
	if c.KeepDays != nil && (*c.KeepDays < 1 || *c.KeepDays > maxKeepDays) {
		return set, refusal.Setting("keep_days", "`keep_days` must be from 1 to %d", maxKeepDays)
	}
	params := db.SaveSettingsParams{Model: name, Alias: alias, Log: c.Log != nil && *c.Log, KeepDays: c.KeepDays, DefaultDays: defaultKeepDays}
	if c.Shadow != nil && *c.Shadow != 0 {
		if err := s.checkShadow(ctx, by, name, c); err != nil {
			return set, err
		}
		params.Log = true
		params.Shadow = c.Shadow
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		row, err := db.New(tx).SaveSettings(ctx, params)
		if err != nil {
			return err
		}
		set = Settings(row)
		return audit.Record(ctx, tx, by.Name, "alias.configured", "models/"+name+"/aliases/"+alias,
			audit.Detail{"log": set.Log, "shadow": set.Shadow, "keep_days": set.KeepDays})
	})
	return set, err
}

func (s *Service) checkShadow(ctx context.Context, by access.User, name string, c Change) error {
	if c.Log != nil && !*c.Log {
		return refusal.Setting("shadow", "a shadow's scores go only to the decision log: turn the log on, or name no shadow")
	}
	_, _, err := s.registry.Open(ctx, by, registry.Ref{Model: name, Version: *c.Shadow})
	if errors.Is(err, refusal.NotFound) || errors.Is(err, refusal.Gone) {
		return refusal.Setting("shadow", "that version cannot be a shadow: %s", err.Error())
	}
	return err
}
