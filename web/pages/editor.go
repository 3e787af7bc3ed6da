package pages

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/suggest"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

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
	switch r.Time {
	case "":
		return refusal.Invalid.Errorf("choose the time column, or None to split the rows at random")
	case undated:
		r.Time = ""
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

func revisionField(revision int) field { return hidden("revision", "The spec's revision", revision) }

// openEditor starts from the text that was sent, or else from the saved spec.
func (s *site) openEditor(v *visit) (editor, error) {
	saved, err := s.Experiments.Experiment(v.ctx, v.by, v.name())
	e := editor{name: v.name(), text: saved.Spec, revision: saved.Revision}
	if v.form().Has("spec") {
		e.text, err = v.text("spec"), optional(err)
	}
	return e, err
}

// sentSpec is openEditor, unless someone has saved the spec since the text began.
func (s *site) sentSpec(v *visit) (editor, error) {
	e, err := s.openEditor(v)
	if err != nil {
		return e, err
	}
	if err := v.checkAgainst(revisionField(e.revision)); err != nil {
		return e, fmt.Errorf("%w. Your text would replace that revision whole, so first see under Revisions what it changed", err)
	}
	return e, nil
}

func (s *site) editSpec(v *visit) error {
	e, err := s.openEditor(v)
	if err != nil {
		return err
	}
	return v.show(editorPage(v, e))
}

func (s *site) checkSpec(v *visit) error {
	e, err := s.sentSpec(v)
	if err != nil {
		return err
	}
	if e.checked, err = s.Experiments.Check(v.ctx, v.by, e.name, []byte(e.text)); err != nil {
		return err
	}
	return v.show(editorPage(v, e))
}

func (s *site) saveSpec(v *visit) error {
	e, err := s.sentSpec(v)
	if err != nil {
		return err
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
