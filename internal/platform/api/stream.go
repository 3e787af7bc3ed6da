package api

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Timeout is how long a request or a reply may take to send, and an upload may stall.
const Timeout = 2 * time.Minute

var errUploadTooLarge = newProblem(http.StatusRequestEntityTooLarge, datasets.ErrFileTooLarge.Error())

// Stream is a body that is read as it arrives, on which huma sets no limits.
type Stream struct {
	body io.Reader
	conn *http.ResponseController
	read int64
}

// Resolve is huma's way to hand over the request.
func (s *Stream) Resolve(ctx huma.Context) []error {
	s.body, s.conn = ctx.BodyReader(), connection(ctx.BodyWriter())
	if size, _ := strconv.ParseInt(ctx.Header("Content-Length"), 10, 64); size > datasets.MaxFileBytes {
		return []error{errUploadTooLarge}
	}
	if strings.HasPrefix(ctx.Header("Content-Type"), "multipart/") {
		return []error{huma.Error415UnsupportedMediaType("send the file itself as the body, not a form: with curl, use --data-binary @FILE")}
	}
	return nil
}

// UploadBody returns a request's body under an upload's limits. w is Gin's writer.
func UploadBody(w http.ResponseWriter, r *http.Request) io.ReadCloser {
	return io.NopCloser(&Stream{body: r.Body, conn: connection(w)})
}

func (s *Stream) Read(p []byte) (int, error) {
	// A deadline left standing would end the request while the file is being stored.
	_ = s.conn.SetReadDeadline(time.Now().Add(Timeout))
	n, err := s.body.Read(p)
	_ = s.conn.SetReadDeadline(time.Time{})
	s.read += int64(n)
	if s.read > datasets.MaxFileBytes {
		return n, datasets.ErrFileTooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		// Not wrapped: a reader might take ErrUnexpectedEOF for the end of a short file.
		err = refusal.Invalid.Errorf("the upload broke off after %d bytes (%s): send it again", s.read, err.Error())
	}
	return n, err
}

// connection reaches past Gin's writer, which goes to another request when this
// one ends, while a decompressor may still be reading ahead.
func connection(w io.Writer) *http.ResponseController {
	return http.NewResponseController(w.(interface{ Unwrap() http.ResponseWriter }).Unwrap())
}
