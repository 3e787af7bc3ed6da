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
	s.route("POST /alerts/:id/acknowledge", access.Promote, s.acknowledge)
	s.route("GET /models/:name/policy", access.Read, s.policy)
	s.route("POST /models/:name/policy", access.Review, orBack(s.setPolicy, s.policy))
	s.route("GET /models/:name/aliases", access.Read, s.aliases)
	s.route("POST /models/:name/aliases", access.Promote, orBack(s.setAlias, s.aliases))
	s.route("POST /models/:name/aliases/:alias/rollback", access.Promote, orBack(s.rollBack, s.aliases))

	const version = " /models/:name/versions/:n"
	s.route("GET"+version, access.Read, s.version)
	s.route("POST"+version+"/reviews", access.Review, orBack(s.review, s.version))
	s.route("POST"+version+"/reproductions", access.Promote, orBack(s.reproduce, s.version))
	s.route("GET"+version+"/exports/:format", access.Read, s.export)
	s.route("GET"+version+"/score", access.Read, s.score)
	s.route("POST"+version+"/score", access.Read, s.score)
}

// modelView is a model with its latest version and its aliases.
type modelView struct {
	registry.Model
	latest  registry.Version
	aliases []registry.Alias
}

func (s *site) models(v *visit) error {
	all, err := s.Registry.Models(v.ctx, v.by, page.Request{Cursor: v.field("cursor"), Limit: 25})
	if err != nil {
		return err
	}
	views := make([]modelView, len(all.Items))
	for i, m := range all.Items {
		views[i].Model = m
		if views[i].latest, err = s.Registry.Version(v.ctx, v.by, registry.Ref{Model: m.Name, Version: m.Version}); err != nil {
			return err
		}
		if views[i].aliases, err = s.aliasesOf(v, m.Name); err != nil {
			return err
		}
	}
	return v.show(modelsPage(v, views, all.Next))
}

func (s *site) versions(v *visit) error {
	all, err := s.Registry.Versions(v.ctx, v.by, v.name(), v.field("state"), v.page())
	if err != nil {
		return err
	}
	return v.show(versionsPage(v, all))
}
