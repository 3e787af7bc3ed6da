package pages

import (
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *site) modelRoutes() {
	s.route("GET /models", access.Read, s.models)
	s.route("GET /models/:name", access.Read, s.versions)
	s.route("GET /models/:name/stability", access.Read, s.stability)
	s.route("GET /models/:name/monitoring", access.Read, s.monitoring)
	s.route("GET /models/:name/track-record", access.Read, s.trackRecord)
	s.action("POST /models/:name/monitoring/:id", access.Promote, s.acknowledge, s.monitoring)
	s.route("GET /models/:name/policy", access.Read, s.policy)
	s.action("POST /models/:name/policy", access.Review, s.setPolicy, s.policy)
	s.action("POST /models/:name/policy/:id", access.Review, s.agree, s.policy)
	s.route("GET /models/:name/aliases", access.Read, s.aliases)
	s.action("POST /models/:name/aliases", access.Promote, s.setAlias, s.aliases)
	s.action("POST /models/:name/aliases/:alias/rollback", access.Promote, s.rollBack, s.aliases)
	s.action("POST /models/:name/aliases/:alias/remove", access.Promote, s.removeAlias, s.aliases)
	s.route("GET /models/:name/aliases/:alias", access.Read, s.aliasHistory)

	const version = " /models/:name/versions/:n"
	s.route("GET"+version, access.Read, s.version)
	s.action("POST"+version+"/reviews", access.Review, s.review, s.version)
	s.action("POST"+version+"/reproductions", access.Promote, s.reproduce, s.version)
	s.route("GET"+version+"/exports/:format", access.Read, s.export)
	s.route("GET"+version+"/score", access.Read, s.score)
	s.route("POST"+version+"/score", access.Read, confidential(s.score))
}

// modelView is a model with its latest version and its aliases.
type modelView struct {
	registry.Model
	latest  registry.Version
	aliases []aliasView
}

func (s *site) models(v *visit) error {
	all, err := s.Registry.Models(v.ctx, v.by, v.page(25))
	if err != nil {
		return err
	}
	views := make([]modelView, len(all.Items))
	for i, m := range all.Items {
		views[i].Model = m
		if views[i].latest, err = s.Registry.Version(v.ctx, v.by, registry.Ref{Model: m.Name, Version: m.Version}); err != nil {
			return err
		}
		if views[i].aliases, err = s.serving(v, m.Name); err != nil {
			return err
		}
	}
	return v.show(modelsPage(v, views, all.Next))
}

// serving returns a model's aliases with their versions.
func (s *site) serving(v *visit, model string) ([]aliasView, error) {
	aliases, err := s.aliasesOf(v, model)
	return page.Convert(aliases, err, func(a registry.Alias) (aliasView, error) {
		version, err := s.Registry.Version(v.ctx, v.by, registry.Ref{Model: model, Version: a.Version})
		return aliasView{name: a.Alias, version: version}, err
	})
}

func (s *site) versions(v *visit) error {
	all, err := s.Registry.Versions(v.ctx, v.by, v.name(), v.field("state"), v.page(usualPage))
	if err != nil {
		return err
	}
	return v.show(versionsPage(v, all))
}
