package pages

import (
	"time"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *site) aliasesOf(v *visit, model string) ([]registry.Alias, error) {
	all, err := s.Registry.Aliases(v.ctx, v.by, model, everything)
	return all.Items, err
}

type aliasesView struct {
	aliases  []registry.Alias
	moves    map[string][]registry.Move // the latest of each alias
	approved []registry.Version
	served   map[string][]registry.Spell // on the date that was asked about
}

func (s *site) aliases(v *visit) (err error) {
	a := aliasesView{moves: map[string][]registry.Move{}, served: map[string][]registry.Spell{}}
	if a.aliases, err = s.aliasesOf(v, v.name()); err != nil {
		return err
	}
	for _, alias := range a.aliases {
		moves, err := s.Registry.History(v.ctx, v.by, v.name(), alias.Alias, time.Time{}, page.Request{Limit: 12})
		if a.moves[alias.Alias] = moves.Items; err == nil && v.checked("on") {
			a.served[alias.Alias], err = s.Registry.Live(v.ctx, v.by, v.name(), alias.Alias, v.field("on"))
		}
		if err != nil {
			return err
		}
	}
	approved, err := s.Registry.Versions(v.ctx, v.by, v.name(), registry.Approved, page.Request{})
	if err != nil {
		return err
	}
	a.approved = approved.Items
	return v.show(aliasesPage(v, a))
}

// fromField names the hidden field that holds the version which the page showed behind an alias.
func fromField(alias string) string { return "from." + alias }

func (s *site) setAlias(v *visit) error {
	alias := v.field("alias")
	p, err := s.Registry.SetAlias(v.ctx, v.by, v.name(), alias, registry.Target{
		Version: whole(v.field("version")), AcceptNewInputs: v.checked("accept_new_inputs"),
		Override: v.text("override"), From: max(whole(v.field(fromField(alias))), 0),
	})
	if err == nil && p.ApprovalsNeeded > 0 {
		return v.done(at("models", v.name(), "aliases"), "Recorded your override. The alias moves with that of %s.",
			words.Count(p.ApprovalsNeeded, "more validator"))
	}
	return v.moved(p.Alias, err)
}

func (s *site) rollBack(v *visit) error {
	guards := registry.Guards{From: whole(v.field("from")), AcceptNewInputs: v.checked("accept_old_inputs")}
	return v.moved(s.Registry.RollBack(v.ctx, v.by, v.name(), v.c.Param("alias"), guards))
}

func (v *visit) moved(a registry.Alias, err error) error {
	if err != nil {
		return err
	}
	return v.done(at("models", v.name(), "aliases"), "The alias %s now serves version %d.", a.Alias, a.Version)
}
