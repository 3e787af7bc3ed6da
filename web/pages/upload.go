package pages

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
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
	known, err := everyOne(v, s.Datasets.Datasets)
	if err != nil {
		return err
	}
	return v.show(uploadPage(v, last, known))
}

// inFrame answers in the upload page's frame. That leaves the form as it is,
// with its file still chosen, so the server keeps nothing between a preview
// and the upload.
func inFrame(h handler) handler {
	return func(v *visit) error {
		v.framed, v.confidential = true, true
		v.c.Header(policyHeader, contentPolicy+"'self'")
		return h(v)
	}
}

// withFile reads the upload form. The file's hash becomes its field, so that the form is the same only with the same file.
func withFile(h handler) handler {
	return orBack(func(v *visit) error {
		r := v.c.Request
		r.Body = api.UploadBody(v.c.Writer, r)
		err := r.ParseMultipartForm(uploadMemory)
		if _, ours := errors.AsType[*fs.PathError](err); ours {
			return err
		}
		if err != nil {
			return refusal.Invalid.Errorf("the form cannot be read: %w", err)
		}
		defer r.MultipartForm.RemoveAll() //nolint:errcheck // only a stray temporary file is at stake
		sum := sha256.New()
		err = v.readFile(func(file io.Reader) error {
			_, err := io.Copy(sum, file)
			return err
		})
		if err != nil {
			return err
		}
		v.form().Set("file", hex.EncodeToString(sum.Sum(nil)))
		return h(v)
	}, func(v *visit) error { return v.show(refusedFrame(v)) })
}

func (v *visit) readFile(read func(io.Reader) error) error {
	file, _, err := v.c.Request.FormFile("file")
	if err != nil {
		return refusal.Invalid.Errorf("the form holds no file: choose one")
	}
	defer file.Close()
	return read(file)
}

// sendFile hands the form's file and settings to a method of the datasets.
func sendFile[T any](v *visit, method func(context.Context, access.User, string, datasets.Upload, io.Reader) (T, error)) (result T, err error) {
	upload, err := datasets.Settings{
		Extract: v.extract(), Mode: v.field("mode"), Time: v.field("time"), ID: v.field("id"), Rename: v.lines("rename"),
		Encoding: v.field("encoding"), Delimiter: v.field("delimiter"), Decimal: v.field("decimal"), DateOrder: v.field("date_order"),
		Sheet: v.field("sheet"), HeaderRow: v.field("header_row"), Types: v.lines("types"), Missing: v.lines("missing"),
	}.Upload()
	if err != nil {
		return result, err
	}
	upload.New = v.form().Has("opened_on") && v.field("opened_on") != v.field("dataset")
	err = v.confirming(func(confirm bool) error {
		upload.Confirm = confirm
		return v.readFile(func(file io.Reader) (err error) {
			result, err = method(v.ctx, v.by, v.field("dataset"), upload, file)
			return err
		})
	})
	return result, err
}

func (s *site) preview(v *visit) error {
	found, err := sendFile(v, s.Datasets.Preview)
	if err != nil && (found.Rows == 0 || !isRefusal(err)) {
		return err
	}
	v.refused = err
	return v.show(previewFrame(v, found))
}

func (s *site) upload(v *visit) error {
	result, err := sendFile(v, s.Datasets.Upload)
	if err != nil {
		return err
	}
	users, err := s.experimentsOn(v, result.Dataset)
	if err != nil {
		return err
	}
	return v.show(storedFrame(v, result, users))
}

// notes shows what reading a file skipped or converted.
func notes(all []notice.Notice) templ.Component {
	notices := make([]notice.Notice, len(all))
	for i, n := range all {
		message := withLabels(n.String(), nil)
		if slices.Contains(datasets.AsOfNotices, n.Code) {
			message += " The upload form calls as_of “" + asOfField.label + "”."
		}
		notices[i] = notice.Notice{Code: n.Code, Message: message}
	}
	return report.NoticeList(notices)
}
