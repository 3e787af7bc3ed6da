package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"syscall"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/fresh"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

var statuses = map[refusal.Kind]int{
	refusal.Unauthenticated: http.StatusUnauthorized,
	refusal.Forbidden:       http.StatusForbidden,
	refusal.NotFound:        http.StatusNotFound,
	refusal.Conflict:        http.StatusConflict,
	refusal.Gone:            http.StatusGone,
	refusal.TooLarge:        http.StatusRequestEntityTooLarge,
	refusal.Invalid:         http.StatusUnprocessableEntity,
	refusal.Throttled:       http.StatusTooManyRequests,
}

// Postgres's codes for a NUL or bytes that are not UTF-8 in text, and for a NUL in JSON.
const badCharacter, badEscape = "22021", "22P05"

// Problem is the body of every error: an RFC 9457 problem, with members of our own.
type Problem struct {
	huma.ErrorModel
	Code     usererr.Code      `json:"code" example:"needs_confirmation" doc:"What went wrong, for programs."`
	Field    string            `json:"field,omitempty" example:"confirm" doc:"The parameter, field or spec key at fault."`
	Settings []usererr.Setting `json:"settings,omitempty" doc:"The settings that the detail refers to."`
}

// statusCodes are the codes of problems that have no more specific one.
var statusCodes = map[int]usererr.Code{
	http.StatusUnauthorized:          "unauthenticated",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "not_found",
	http.StatusConflict:              "conflict",
	http.StatusGone:                  "gone",
	http.StatusRequestEntityTooLarge: "too_large",
	http.StatusTooManyRequests:       "throttled",
	http.StatusInternalServerError:   "internal",
	http.StatusServiceUnavailable:    "unavailable",
	http.StatusInsufficientStorage:   "disk_full",
}

// Huma builds its own errors, and their schema in the OpenAPI document, with NewError.
func init() {
	huma.NewError = func(status int, detail string, errs ...error) huma.StatusError {
		return newProblem(status, detail, errs...)
	}
}

// newProblem blames the field of the first of errs. It leaves out the values that they quote, which may be secrets.
func newProblem(status int, detail string, errs ...error) *Problem {
	p := &Problem{
		ErrorModel: huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail},
		Code:       cmp.Or(statusCodes[status], "invalid"),
	}
	for _, err := range errs {
		if err != nil {
			p.Add(err)
		}
	}
	for _, e := range p.Errors {
		e.Value = nil
	}
	if len(p.Errors) == 0 {
		return p
	}
	first := p.Errors[0]
	_, p.Field, _ = strings.Cut(first.Location, ".") // after body, query or path
	if detail == "validation failed" {
		p.Detail = strings.TrimPrefix(first.Location+": "+first.Message, ": ")
	}
	return p
}

// ProblemOf describes an error to a caller. Only a refusal's words reach the
// caller; anything else goes to the log.
func ProblemOf(ctx context.Context, route string, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	// First, because a reader of files takes any failure for a fault of the file.
	if disk := fullDisk(err); disk != "" {
		slog.Error("a disk is full", "route", route, "error", err)
		return newProblem(http.StatusInsufficientStorage, disk+" is full, so nothing was stored: have its operator make room, and try again")
	}
	if r, ok := errors.AsType[*refusal.Error](err); ok {
		return refusalProblem(r.Kind, err)
	}
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok && (pg.Code == badCharacter || pg.Code == badEscape) {
		return newProblem(http.StatusUnprocessableEntity,
			"the request holds a NUL character or text that is not UTF-8: take it out")
	}
	if ctx.Err() == nil {
		slog.Error("a request failed", "route", route, "error", err)
	}
	if postgres.Unreachable(err) || errors.Is(err, fresh.ErrUnknown) {
		return newProblem(http.StatusServiceUnavailable, "the database cannot be reached: try again shortly")
	}
	return newProblem(http.StatusInternalServerError, "the server failed, and its log says why")
}

// fullDisk names the disk whose lack of space caused an error, if one did.
func fullDisk(err error) string {
	switch {
	case postgres.DiskFull(err):
		return "the database's disk"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "the disk on which the server keeps uploads while it reads them (TMPDIR)"
	}
	return ""
}

func refusalProblem(kind refusal.Kind, err error) *Problem {
	p := newProblem(statuses[kind], err.Error(), faults(err)...)
	p.Settings = usererr.Settings(p.Detail)
	if len(p.Errors) > 0 {
		p.Code = usererr.InvalidRecords
	}
	if code, field := usererr.CodeAndField(err); code != "" {
		p.Code = code
		p.Field = field
	}
	return p
}

// faults lists each record and field that could not be scored.
func faults(err error) (details []error) {
	if input, ok := errors.AsType[*model.InputError](err); ok {
		for _, f := range input.Faults {
			location := fmt.Sprintf("body.records[%d].%s", f.Record, f.Field)
			details = append(details, &huma.ErrorDetail{Location: location, Message: f.Message})
		}
	}
	return details
}

// writeProblem answers from outside a handler.
func writeProblem(c *gin.Context, err error) {
	p := ProblemOf(c.Request.Context(), c.Request.Method+" "+c.FullPath(), err)
	if p.GetStatus() == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.Header("Content-Type", "application/problem+json")
	c.Abort()
	c.PureJSON(p.GetStatus(), p)
}

// strictJSON panics before it writes a reply that cannot be encoded, such as
// one with a NaN, so that guard answers 500. Huma would send 200 and a broken body.
var strictJSON = huma.Format{
	Unmarshal: json.Unmarshal,
	Marshal: func(w io.Writer, v any) error {
		var body bytes.Buffer
		if err := huma.DefaultJSONFormat.Marshal(&body, v); err != nil {
			panic(err)
		}
		_, err := body.WriteTo(w)
		return err
	},
}
