package pages

import (
	"context"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

func (s *site) datasetRoutes() {
	s.route("GET /datasets", access.Read, listOf(s.Datasets.Datasets, datasetsPage))
	s.route("GET /datasets/:name", access.Read, s.dataset)
	s.route("GET /datasets/:name/versions/:n", access.Read, s.dataset)
	s.action("POST /datasets/:name/refresh", access.Develop, s.refresh, s.dataset)
	s.action("POST /datasets/:name/versions/:n/revert", access.Develop, s.revert, s.dataset)
	s.route("GET /upload", access.Develop, s.uploadForm)
	s.public("GET /upload/preview", inFrame(s.admit(access.Develop, func(v *visit) error { return v.show(noPreview()) })))
	s.public("POST /upload/preview", inFrame(s.admit(access.Develop, withFile(s.preview))))
	s.public("POST /upload", inFrame(s.admit(access.Develop, withFile(s.once(s.upload)))))
}

const vintagesTimeout = 5 * time.Second

type datasetView struct {
	datasets.Dataset
	shown       datasets.Version // the zero version before the first
	versions    page.Of[datasets.Version]
	source      datasets.Source
	experiments []experiments.Experiment
	months      []datasets.MonthRows
	vintages    experiments.Vintages // by the spec of the first experiment; it has no months if that could not be had
}

func (s *site) dataset(v *visit) (err error) {
	var d datasetView
	if d.Dataset, err = s.Datasets.Dataset(v.ctx, v.by, v.name()); err != nil {
		return err
	}
	if number := either(v.c.Param("n") == "", d.Version, v.number("n")); number != 0 {
		if d.shown, err = s.Datasets.Version(v.ctx, v.by, d.Name, number); err != nil {
			return err
		}
	}
	if d.versions, err = s.Datasets.Versions(v.ctx, v.by, d.Name, v.page(12)); err != nil {
		return err
	}
	if d.source, err = s.Datasets.Source(v.ctx, v.by, d.Name); optional(err) != nil {
		return err
	}
	if d.experiments, err = s.experimentsOn(v, d.Name); err != nil {
		return err
	}
	if d.shown.Version > 0 {
		if d.months, err = s.Datasets.Months(v.ctx, v.by, d.Name, d.shown.Version); err != nil {
			return err
		}
		d.vintages = s.quickVintages(v, d)
	}
	return v.show(datasetPage(v, d))
}

// quickVintages gives up on a spec that does not fit the version, or on a wait behind an upload. The page then counts only rows.
func (s *site) quickVintages(v *visit, d datasetView) (found experiments.Vintages) {
	if len(d.experiments) > 0 {
		ctx, cancel := context.WithTimeout(v.ctx, vintagesTimeout)
		defer cancel()
		found, _ = s.Experiments.Vintages(ctx, v.by, d.experiments[0].Name, d.shown.Version)
	}
	return found
}

func (s *site) experimentsOn(v *visit, dataset string) ([]experiments.Experiment, error) {
	all, err := everyOne(v, s.Experiments.Experiments)
	return slices.DeleteFunc(all, func(e experiments.Experiment) bool { return e.Dataset != dataset }), err
}

func (v *visit) extract() datasets.Extract { return datasets.Extract{AsOf: v.field("as_of")} }

func (s *site) refresh(v *visit) error {
	asOf, err := v.extract().Month()
	if err != nil {
		return err
	}
	var result datasets.Result
	err = v.confirming(func(confirm bool) (err error) {
		result, err = s.Datasets.Refresh(v.ctx, v.by, v.name(), asOf, confirm)
		return err
	})
	if err != nil {
		return err
	}
	return v.done(at("datasets", v.name()), either(result.Changed, "Stored version %d.", "The query's rows are those of version %d, so nothing was stored."), result.Version.Version)
}

func latestField(d datasets.Dataset) field { return hidden("latest", "The latest version", d.Version) }

func (s *site) revert(v *visit) error {
	d, err := s.Datasets.Dataset(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	if err := v.checkAgainst(latestField(d)); err != nil {
		return err
	}
	result, err := s.Datasets.Revert(v.ctx, v.by, v.name(), v.number("n"))
	if err != nil {
		return err
	}
	const stored, same = "Stored version %d, which is the same as version %d.", "Version %d is the same as version %d, so nothing was stored."
	return v.done(at("datasets", v.name()), either(result.Changed, stored, same), result.Version.Version, v.number("n"))
}
