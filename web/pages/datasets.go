package pages

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/api"
	"github.com/ballast-risk/ballast/internal/datasets"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/refusal"
)

// uploadMemory is how much of a file is held in memory; the rest waits on disk.
const uploadMemory = 32 << 20

func (s *site) datasetRoutes() {
	s.route("GET /datasets", access.Read, listOf(s.Datasets.Datasets, datasetsPage))
	s.route("GET /datasets/:name", access.Read, s.dataset)
	s.route("GET /datasets/:name/versions/:n", access.Read, s.dataset)
	s.route("POST /datasets/:name/refresh", access.Develop, orBack(s.refresh, s.dataset))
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

// uploadForm starts from the settings of the dataset's last upload.
func (s *site) uploadForm(v *visit) error {
	last, err := s.Datasets.Version(v.ctx, v.by, v.field("dataset"), datasets.Latest)
	if optional(err) != nil {
		return err
	}
	known, err := s.Datasets.Datasets(v.ctx, v.by, page.Request{Limit: 12})
	if err != nil {
		return err
	}
	return v.show(uploadPage(v, last, known.Items))
}

// inFrame answers in the upload page's frame. That leaves the form as it is,
// with its file still chosen, so the server keeps nothing between a preview
// and the upload.
func inFrame(h handler) handler {
	return func(v *visit) error {
		v.framed = true
		v.c.Header(policyHeader, contentPolicy+"'self'")
		return h(v)
	}
}

// withFile reads the upload form.
func withFile(h func(*visit, datasets.Upload, io.Reader) error) handler {
	return orBack(func(v *visit) error {
		r := v.c.Request
		r.Body = api.Patient(v.c.Writer, r)
		err := r.ParseMultipartForm(uploadMemory)
		if _, ours := errors.AsType[*fs.PathError](err); err != nil {
			return either(ours, err, refusal.Invalid.Errorf("the form cannot be read: %w", err))
		}
		defer r.MultipartForm.RemoveAll() //nolint:errcheck // only a stray temporary file is at stake
		file, _, err := r.FormFile("file")
		if err != nil {
			return refusal.Invalid.Errorf("the form holds no file: choose one")
		}
		defer file.Close()
		upload, err := datasets.Settings{
			Extract: v.extract(), Mode: v.field("mode"), Time: v.field("time"), ID: v.field("id"),
			Encoding: v.field("encoding"), Delimiter: v.field("delimiter"), Decimal: v.field("decimal"), DateOrder: v.field("date_order"),
			Sheet: v.field("sheet"), HeaderRow: v.field("header_row"), Types: v.lines("types"), Missing: v.lines("missing"),
		}.Upload()
		if err != nil {
			return err
		}
		return h(v, upload, file)
	}, func(v *visit) error { return v.show(refusedFrame(v)) })
}

func (s *site) preview(v *visit, upload datasets.Upload, file io.Reader) error {
	found, err := s.Datasets.Preview(v.ctx, v.by, v.field("dataset"), upload, file)
	if err != nil {
		return err
	}
	return v.show(previewFrame(found))
}

func (s *site) upload(v *visit, upload datasets.Upload, file io.Reader) error {
	result, err := s.Datasets.Upload(v.ctx, v.by, v.field("dataset"), upload, file)
	if err != nil {
		return err
	}
	users, err := s.experimentsOn(v, result.Dataset)
	if err != nil {
		return err
	}
	return v.show(storedFrame(result, users))
}
