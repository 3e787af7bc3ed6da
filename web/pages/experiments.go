package pages

import (
	"context"
	"errors"
	"strconv"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/datasets"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/suggest"
)

func (s *site) experimentRoutes() {
	s.route("GET /datasets/:name/draft", access.Develop, s.draftForm)
	s.route("POST /datasets/:name/draft", access.Develop, orBack(s.draft, s.draftForm))
	s.route("GET /experiments", access.Read, listOf(s.Experiments.Experiments, experimentsPage))
	s.route("GET /experiments/:name", access.Read, s.experiment)
	s.route("GET /experiments/:name/vintages", access.Read, s.vintages)
	s.route("GET /experiments/:name/revisions", access.Read, s.revisions)
	s.route("GET /experiments/:name/spec", access.Develop, s.editSpec)
	s.route("POST /experiments/:name/spec", access.Develop, orBack(s.saveSpec, s.editSpec))
	s.route("POST /experiments/:name/check", access.Develop, orBack(s.checkSpec, s.editSpec))
	s.route("POST /experiments/:name/runs", access.Develop, orBack(starting(s.Experiments.Start), s.experiment))
	s.route("POST /experiments/:name/updates", access.Develop, orBack(starting(s.Experiments.StartUpdate), s.experiment))
	s.route("POST /experiments/:name/paused", access.Develop, orBack(s.setPaused, s.experiment))
}

func (s *site) draftForm(v *visit) error {
	latest, err := s.Datasets.Version(v.ctx, v.by, v.name(), datasets.Latest)
	if err != nil {
		return err
	}
	return v.show(draftPage(v, latest))
}

// draft opens the editor on a suggested spec. It saves nothing.
func (s *site) draft(v *visit) (err error) {
	r := suggest.Request{Name: v.field("experiment"), Outcome: v.form().Get("outcome"), Time: v.form().Get("time"), Bad: v.lines("bad"), Good: v.lines("good")}
	if err := refusal.CheckName("an experiment", r.Name); err != nil {
		return err
	}
	if _, err := s.Experiments.Experiment(v.ctx, v.by, r.Name); !errors.Is(err, refusal.NotFound) {
		return either(err != nil, err, refusal.Conflict.Errorf("there is already an experiment named %q: choose another name, or edit that one's spec", r.Name))
	}
	if months, err := strconv.Atoi(v.field("known_after_months")); err == nil {
		r.KnownAfterMonths = &months
	}
	if r.AsOf, err = v.extract().Month(); err != nil {
		return err
	}
	text, err := s.Datasets.Suggest(v.ctx, v.by, v.name(), r)
	if err != nil {
		return err
	}
	return v.show(editorPage(v, editor{name: r.Name, text: string(text)}))
}

// editor is a spec while it is being written.
type editor struct {
	name, text string
	revision   int        // that the text began as; 0 for a new experiment
	checked    *spec.Spec // if it has just been found sound
}

func (s *site) openEditor(v *visit) (editor, error) {
	saved, err := s.Experiments.Experiment(v.ctx, v.by, v.name())
	if v.form().Has("spec") {
		err = optional(err)
	}
	e := editor{name: v.name(), text: v.kept("spec", saved.Spec), revision: saved.Revision}
	return e, err
}

func (s *site) editSpec(v *visit) error {
	e, err := s.openEditor(v)
	if err != nil {
		return err
	}
	return v.show(editorPage(v, e))
}

func (s *site) checkSpec(v *visit) error {
	e, err := s.openEditor(v)
	if err != nil {
		return err
	}
	if e.checked, err = s.Experiments.Check(v.ctx, v.by, e.name, []byte(e.text)); err != nil {
		return err
	}
	return v.show(editorPage(v, e))
}

func (s *site) saveSpec(v *visit) error {
	e, err := s.openEditor(v)
	if err != nil {
		return err
	}
	// The editor that comes back carries the newer revision, so saving again goes ahead.
	if began := v.field("revision"); began != strconv.Itoa(e.revision) {
		return refusal.Conflict.Errorf("revision %d was saved while you were writing, so yours was not: look at it under Revisions, and save again to replace it", e.revision)
	}
	saved, _, err := s.Experiments.Save(v.ctx, v.by, e.name, []byte(e.text))
	switch {
	case err != nil:
		return err
	case v.checked("run"):
		return starting(s.Experiments.Start)(v)
	}
	return v.done(at("experiments", e.name), either(saved.Revision > e.revision, "Saved revision %d.", "The spec is the same as revision %d."), saved.Revision)
}

// faultyLine is the line of the spec that a refusal is about, or 0.
func faultyLine(err error) int {
	if fault, ok := errors.AsType[*spec.Error](err); ok {
		return fault.Line
	}
	return 0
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
	runs, err := s.Experiments.Runs(v.ctx, v.by, e.Name, v.field("state"), v.page())
	if err != nil {
		return err
	}
	champion, err := s.Registry.Version(v.ctx, v.by, registry.Ref{Model: e.Name, Alias: registry.Champion})
	if optional(err) != nil {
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
	all, err := s.Experiments.Revisions(v.ctx, v.by, e.Name, v.page())
	if err != nil {
		return err
	}
	return v.show(revisionsPage(v, e, all))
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
