package pages

import (
	"strconv"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *site) decisionRoutes() {
	s.route("GET /models/:name/decisions", access.Read, s.decisions)
	// An id is posted, which keeps it out of the browser's history and a proxy's log.
	s.route("POST /models/:name/decisions", access.Promote, s.decisions)
	s.route("POST /models/:name/decisions/:alias", access.Review, orBack(s.setLog, s.decisions))
	s.route("GET /models/:name/decisions/:alias", access.Read, s.performance)
}

type decisionsView struct {
	aliases  []registry.Alias
	settings map[string]decisions.Settings
	found    *page.Of[decisions.Decision] // nil before a search
}

func (s *site) decisions(v *visit) (err error) {
	d := decisionsView{settings: map[string]decisions.Settings{}}
	if d.aliases, err = s.aliasesOf(v, v.name()); err != nil {
		return err
	}
	for _, a := range d.aliases {
		if d.settings[a.Alias], err = s.Decisions.Settings(v.ctx, v.by, v.name(), a.Alias); err != nil {
			return err
		}
	}
	if v.posted() && v.refused == nil {
		found, err := s.Decisions.Decisions(v.ctx, v.by, v.name(), v.field("id"), v.page())
		if err != nil {
			return err
		}
		d.found = &found
	}
	return v.show(decisionsPage(v, d))
}

// aliasField names a field of one alias's form, since the page has a form for each.
func aliasField(name, alias string) string { return name + "." + alias }

func (s *site) setLog(v *visit) error {
	alias := v.c.Param("alias")
	change := decisions.Change{Log: new(v.field(aliasField("log", alias)) == "on"), KeepDays: new(whole(v.field(aliasField("keep_days", alias))))}
	if shadow := v.field(aliasField("shadow", alias)); shadow != "" {
		change.Shadow = new(whole(shadow))
	}
	set, err := s.Decisions.Set(v.ctx, v.by, v.name(), alias, change)
	if err != nil {
		return err
	}
	return v.done(at("models", v.name(), "decisions"), "%s", set.Summary(alias))
}

func (s *site) performance(v *visit) error {
	p, err := s.Decisions.Performance(v.ctx, v.by, v.name(), v.c.Param("alias"))
	if optional(err) != nil {
		return err
	}
	if err != nil {
		if _, err := s.Registry.Model(v.ctx, v.by, v.name()); err != nil {
			return err
		}
		p.Note = "The model has no alias named " + strconv.Quote(p.Alias) + "."
	}
	return v.show(performancePage(v, p))
}
