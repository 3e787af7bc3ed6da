package pages

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

func (s *site) datasetRoutes() {
	s.route("GET /datasets", access.Read, listOf(s.Datasets.Datasets, datasetsPage))
	s.route("GET /datasets/:name", access.Read, s.dataset)
	s.route("GET /datasets/:name/versions/:n", access.Read, s.dataset)
	s.route("POST /datasets/:name/refresh", access.Develop, orBack(s.refresh, s.dataset))
	s.route("POST /datasets/:name/versions/:n/revert", access.Develop, orBack(s.revert, s.dataset))
	s.route("GET /upload", access.Develop, s.uploadForm)
	s.public("GET /upload/preview", inFrame(s.admit(access.Develop, func(v *visit) error { return v.show(noPreview()) })))
	s.public("POST /upload/preview", inFrame(s.admit(access.Develop, withFile(s.preview))))
	s.public("POST /upload", inFrame(s.admit(access.Develop, withFile(s.upload))))
}

type datasetView struct {
	datasets.Dataset
	shown       datasets.Version // the zero version before the first
	versions    page.Of[datasets.Version]
	source      datasets.Source
	experiments []experiments.Experiment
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
	if d.versions, err = s.Datasets.Versions(v.ctx, v.by, d.Name, page.Request{Cursor: v.field("cursor"), Limit: 12}); err != nil {
		return err
	}
	if d.source, err = s.Datasets.Source(v.ctx, v.by, d.Name); optional(err) != nil {
		return err
	}
	if d.experiments, err = s.experimentsOn(v, d.Name); err != nil {
		return err
	}
	return v.show(datasetPage(v, d))
}

func (s *site) experimentsOn(v *visit, dataset string) ([]experiments.Experiment, error) {
	all, err := s.Experiments.Experiments(v.ctx, v.by, everything)
	return slices.DeleteFunc(all.Items, func(e experiments.Experiment) bool { return e.Dataset != dataset }), err
}

func (v *visit) extract() datasets.Extract {
	return datasets.Extract{AsOf: v.field("as_of"), Confirm: v.checked("confirm")}
}

func (s *site) refresh(v *visit) error {
	asOf, err := v.extract().Month()
	if err != nil {
		return err
	}
	result, err := s.Datasets.Refresh(v.ctx, v.by, v.name(), asOf, v.extract().Confirm)
	if err != nil {
		return err
	}
	return v.done(at("datasets", v.name()), either(result.Changed, "Stored version %d.", "The query's rows are those of version %d, so nothing was stored."), result.Version.Version)
}

func (s *site) revert(v *visit) error {
	result, err := s.Datasets.Revert(v.ctx, v.by, v.name(), v.number("n"))
	if err != nil {
		return err
	}
	const stored, same = "Stored version %d, which is the same as version %d.", "Version %d is the same as version %d, so nothing was stored."
	return v.done(at("datasets", v.name()), either(result.Changed, stored, same), result.Version.Version, v.number("n"))
}
