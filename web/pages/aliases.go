package pages

import (
	"cmp"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// latestMoves is how many of an alias's moves are shown beside the other aliases.
const latestMoves = 5

func (s *site) aliasesOf(v *visit, model string) ([]registry.Alias, error) {
	return page.All(func(r page.Request) (page.Of[registry.Alias], error) {
		return s.Registry.Aliases(v.ctx, v.by, model, r)
	})
}

// aliasView is an alias with its version, which is the zero version once it has been removed.
type aliasView struct {
	name     string
	version  registry.Version
	idField  string // of the version's records
	fallback int    // the version that a rollback would serve, or 0
	moves    page.Of[registry.Move]
	day      []period // on the date that was asked about
}

type aliasesView struct {
	aliases  []aliasView
	approved []registry.Version
}

func (s *site) aliases(v *visit) error {
	var a aliasesView
	names, err := s.Registry.AliasNames(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	for _, name := range names {
		alias, err := s.openAlias(v, name, page.Request{Limit: latestMoves})
		if err != nil {
			return err
		}
		if v.checked("on") && v.refused == nil {
			alias.day, v.refused = s.servedOn(v, name, v.field("on"))
		}
		if v.refused != nil && !isRefusal(v.refused) {
			return v.refused
		}
		a.aliases = append(a.aliases, alias)
	}
	a.approved, err = page.All(func(r page.Request) (page.Of[registry.Version], error) {
		return s.Registry.Versions(v.ctx, v.by, v.name(), registry.Approved, r)
	})
	if err != nil {
		return err
	}
	return v.show(aliasesPage(v, a))
}

func (s *site) openAlias(v *visit, name string, moves page.Request) (a aliasView, err error) {
	a.name = name
	if a.moves, err = s.Registry.History(v.ctx, v.by, v.name(), name, time.Time{}, moves); err != nil {
		return a, err
	}
	if a.version, err = s.behind(v, name); err != nil {
		return a, err
	}
	if a.version.Version > 0 {
		served, err := s.Registry.Read(v.ctx, v.by, registry.Ref{Model: v.name(), Version: a.version.Version})
		if err != nil {
			return a, err
		}
		a.idField = served.Parsed.ID
	}
	a.fallback, err = s.Registry.Fallback(v.ctx, v.by, v.name(), name)
	return a, err
}

// behind returns the version behind one of the model's aliases, or the zero version if there is no such alias.
func (s *site) behind(v *visit, alias string) (registry.Version, error) {
	version, err := s.Registry.Version(v.ctx, v.by, registry.Ref{Model: v.name(), Alias: alias})
	return version, optional(err)
}

func (s *site) aliasHistory(v *visit) error {
	a, err := s.openAlias(v, v.c.Param("alias"), v.page(usualPage))
	if err != nil {
		return err
	}
	return v.show(historyPage(v, a))
}

// period is a part of a day in which an alias served one version, or nothing if that is 0.
type period struct {
	version     int
	from, until time.Time
	why         string // how the spell before an empty period ended
}

// servedOn divides a day, as far as it has come, among what an alias served.
func (s *site) servedOn(v *visit, alias, date string) (day []period, err error) {
	start, err := time.Parse(time.DateOnly, date)
	if err != nil || start.After(time.Now()) {
		return nil, refusal.Invalid.Errorf("%.40q is not a date that has come: give today's in UTC, or an earlier one", date)
	}
	spells, err := s.Registry.Live(v.ctx, v.by, v.name(), alias, date)
	end := earlier(start.AddDate(0, 0, 1), time.Now())
	next := period{from: start}
	reach := func(until time.Time) {
		if next.until = earlier(until, end); next.until.After(next.from) {
			day = append(day, next)
			next.from = next.until
		}
	}
	for _, spell := range spells {
		reach(spell.From)
		next.version = spell.Version
		reach(*cmp.Or(spell.Until, &end))
		next.version, next.why = 0, spell.EndedBy
	}
	reach(end)
	return day, err
}

func earlier(a, b time.Time) time.Time { return either(a.Before(b), a, b) }

// fromField holds the version behind an alias, or 0 if there is no such alias.
func fromField(alias string, version int) field {
	return hidden("from."+alias, "The version behind "+alias, version)
}

func (a aliasesView) fields() (fields []field) {
	for _, alias := range a.aliases {
		fields = append(fields, fromField(alias.name, alias.version.Version))
	}
	return fields
}

func (a aliasView) rollbackFields() []field {
	return []field{fromField(a.name, a.version.Version), hidden("to", "The version to go back to", a.fallback)}
}

func (s *site) setAlias(v *visit) error {
	alias := v.field("alias")
	present, err := s.behind(v, alias)
	if err != nil {
		return err
	}
	if err := v.checkAgainst(fromField(alias, present.Version)); err != nil {
		return err
	}
	p, err := s.Registry.SetAlias(v.ctx, v.by, v.name(), alias, registry.Target{
		Version: whole(v.field("version")), AcceptNewInputs: v.checked("accept_new_inputs"), Override: v.text("override"), From: present.Version,
	})
	if err == nil && p.ApprovalsNeeded > 0 {
		return v.done(at("models", v.name(), "aliases"), "Recorded your override. The alias moves with that of %s.",
			words.Count(p.ApprovalsNeeded, "more validator"))
	}
	return v.moved(p.Alias, err)
}

func (s *site) rollBack(v *visit) error {
	a, err := s.openAlias(v, v.c.Param("alias"), page.Request{Limit: 1})
	if err != nil {
		return err
	}
	if err := v.checkAgainst(a.rollbackFields()...); err != nil {
		return err
	}
	guards := registry.Guards{From: a.version.Version, AcceptNewInputs: v.checked("accept_new_inputs")}
	return v.moved(s.Registry.RollBack(v.ctx, v.by, v.name(), a.name, guards))
}

func (v *visit) moved(a registry.Alias, err error) error {
	if err != nil {
		return err
	}
	return v.done(at("models", v.name(), "aliases"), "The alias %s now serves version %d.", a.Alias, a.Version)
}

func (s *site) removeAlias(v *visit) error {
	alias := v.c.Param("alias")
	if err := s.Registry.RemoveAlias(v.ctx, v.by, v.name(), alias); err != nil {
		return err
	}
	return v.done(at("models", v.name(), "aliases"), "Removed the alias %s. Its history stays.", alias)
}
