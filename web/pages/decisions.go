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
	s.route("POST /models/:name/decisions", access.Promote, confidential(s.decisions))
	s.action("POST /models/:name/decisions/:alias", access.Review, s.setLog, s.decisions)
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
		found, err := s.Decisions.Decisions(v.ctx, v.by, v.name(), v.field("id"), v.page(usualPage))
		if err != nil {
			return err
		}
		d.found = &found
	}
	return v.show(decisionsPage(v, d))
}

func logFields(s decisions.Settings) []field {
	return []field{
		{name: "log", label: "Log", initial: either(s.Log, "on", "off"), options: options("off", "on")},
		{name: "shadow", label: "Shadow version", kind: "number", initial: blankIfNil(s.Shadow), hint: "Scored and logged, and never returned."},
		{
			name: "keep_days", label: "Days to keep", kind: "number", initial: strconv.Itoa(s.KeepDays), required: true,
			hint: "Older decisions are deleted for good.",
		},
	}
}

func (s *site) setLog(v *visit) error {
	alias := v.c.Param("alias")
	stored, err := s.Decisions.Settings(v.ctx, v.by, v.name(), alias)
	if err != nil {
		return err
	}
	if err := v.checkAgainst(logFields(stored)...); err != nil {
		return err
	}
	change := decisions.Change{Log: new(v.field("log") == "on"), KeepDays: new(whole(v.field("keep_days")))}
	if v.checked("shadow") {
		change.Shadow = new(whole(v.field("shadow")))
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
