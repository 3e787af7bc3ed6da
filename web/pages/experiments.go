package pages

import (
	"context"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

func (s *site) experimentRoutes() {
	s.route("GET /datasets/:name/draft", access.Develop, s.draftForm)
	s.route("POST /datasets/:name/draft", access.Develop, orBack(s.draft, s.draftForm))
	s.route("GET /experiments", access.Read, listOf(s.Experiments.Experiments, experimentsPage))
	s.route("GET /experiments/:name", access.Read, s.experiment)
	s.route("GET /experiments/:name/vintages", access.Read, s.vintages)
	s.route("GET /experiments/:name/revisions", access.Read, s.revisions)
	s.route("GET /experiments/:name/spec", access.Develop, s.editSpec)
	s.action("POST /experiments/:name/spec", access.Develop, s.saveSpec, s.editSpec)
	s.route("POST /experiments/:name/check", access.Develop, orBack(s.checkSpec, s.editSpec))
	s.action("POST /experiments/:name/runs", access.Develop, starting(s.Experiments.Start), s.experiment)
	s.action("POST /experiments/:name/updates", access.Develop, starting(s.Experiments.StartUpdate), s.experiment)
	s.action("POST /experiments/:name/recalibrations", access.Develop, starting(s.Experiments.StartRecalibration), s.experiment)
	s.action("POST /experiments/:name/paused", access.Develop, s.setPaused, s.experiment)
}

// starting queues a run of some kind, and leads to its page.
func starting(start func(context.Context, access.User, string) (experiments.Run, error)) handler {
	return func(v *visit) error {
		run, err := start(v.ctx, v.by, v.name())
		if err != nil {
			return err
		}
		return v.redirect(at("runs", run.ID))
	}
}

func (s *site) setPaused(v *visit) error {
	paused := v.checked("paused")
	if _, err := either(paused, s.Experiments.Pause, s.Experiments.Resume)(v.ctx, v.by, v.name()); err != nil {
		return err
	}
	return v.done(at("experiments", v.name()), "%s the schedule.", either(paused, "Paused", "Resumed"))
}

func (s *site) experiment(v *visit) error {
	e, err := s.Experiments.Experiment(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	runs, err := s.Experiments.Runs(v.ctx, v.by, e.Name, v.field("state"), v.page(usualPage))
	if err != nil {
		return err
	}
	champion, err := s.behind(v, registry.Champion)
	if err != nil {
		return err
	}
	sp, _ := spec.Parse([]byte(e.Spec)) // one that this build refuses can still be edited
	return v.show(experimentPage(v, e, sp, runs, champion.Version > 0))
}

func (s *site) revisions(v *visit) error {
	e, err := s.Experiments.Experiment(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	all, extended, err := withNext(v.page(usualPage), func(r page.Request) (page.Of[experiments.Revision], error) {
		return s.Experiments.Revisions(v.ctx, v.by, e.Name, r)
	})
	if err != nil {
		return err
	}
	specs := map[int]*spec.Spec{}
	for _, r := range extended {
		specs[r.Revision], _ = spec.Parse([]byte(r.Spec)) // one that this build refuses is shown as text alone
	}
	return v.show(revisionsPage(v, e, all, specs))
}

func (s *site) vintages(v *visit) error {
	e, err := s.Experiments.Experiment(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	found, err := s.Experiments.Vintages(v.ctx, v.by, e.Name, datasets.Latest)
	if err != nil {
		return err
	}
	sp, err := spec.Parse([]byte(e.Spec))
	if err != nil {
		return err
	}
	return v.show(vintagesPage(v, e, sp, found))
}
