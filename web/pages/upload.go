package pages

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/web/report"
)

// uploadMemory is how much of a file is held in memory; the rest waits on disk.
const uploadMemory = 32 << 20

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
		if _, ours := errors.AsType[*fs.PathError](err); ours {
			return err
		}
		if err != nil {
			return refusal.Invalid.Errorf("the form cannot be read: %w", err)
		}
		defer r.MultipartForm.RemoveAll() //nolint:errcheck // only a stray temporary file is at stake
		file, _, err := r.FormFile("file")
		if err != nil {
			return refusal.Invalid.Errorf("the form holds no file: choose one")
		}
		defer file.Close()
		upload, err := datasets.Settings{
			Extract: v.extract(), Mode: v.field("mode"), Time: v.field("time"), ID: v.field("id"), Rename: v.lines("rename"),
			Encoding: v.field("encoding"), Delimiter: v.field("delimiter"), Decimal: v.field("decimal"), DateOrder: v.field("date_order"),
			Sheet: v.field("sheet"), HeaderRow: v.field("header_row"), Types: v.lines("types"), Missing: v.lines("missing"),
		}.Upload()
		if err != nil {
			return err
		}
		upload.New = v.form().Has("opened_on") && v.field("opened_on") != v.field("dataset")
		return h(v, upload, file)
	}, func(v *visit) error { return v.show(refusedFrame(v)) })
}

func (s *site) preview(v *visit, upload datasets.Upload, file io.Reader) error {
	found, err := s.Datasets.Preview(v.ctx, v.by, v.field("dataset"), upload, file)
	if err != nil && (found.Rows == 0 || !isRefusal(err)) {
		return err
	}
	v.refused = err
	return v.show(previewFrame(v, found))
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

// notes shows what reading a file skipped or converted.
func notes(all []notice.Notice) templ.Component {
	notices := make([]notice.Notice, len(all))
	for i, n := range all {
		message := withLabels(n.String())
		if slices.Contains(datasets.AsOfNotices, n.Code) {
			message += " The upload form calls as_of “" + asOfField.label + "”."
		}
		notices[i] = notice.Notice{Code: n.Code, Message: message}
	}
	return report.NoticeList(notices)
}
