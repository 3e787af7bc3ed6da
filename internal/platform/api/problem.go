package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ballast-risk/ballast/internal/engine/model"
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

// Problem turns an error into an RFC 9457 problem. Only a refusal's words reach
// the caller; anything else goes to the log.
func Problem(ctx context.Context, route string, err error) huma.StatusError {
	if status, ok := errors.AsType[huma.StatusError](err); ok {
		return status
	}
	if r, ok := errors.AsType[*refusal.Error](err); ok {
		return huma.NewError(statuses[r.Kind], err.Error(), faults(err)...)
	}
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok && (pg.Code == badCharacter || pg.Code == badEscape) {
		return huma.Error422UnprocessableEntity("the request holds a NUL character or text that is not UTF-8: take it out")
	}
	if ctx.Err() == nil {
		slog.Error("a request failed", "route", route, "error", err)
	}
	if postgres.Unreachable(err) || errors.Is(err, fresh.ErrUnknown) {
		return huma.Error503ServiceUnavailable("the database cannot be reached: try again shortly")
	}
	return huma.Error500InternalServerError("the server failed, and its log says why")
}

// faults lists each record and field that could not be scored.
func faults(err error) (details []error) {
	if input, ok := errors.AsType[*model.InputError](err); ok {
		for _, f := range input.Faults {
			details = append(details, &huma.ErrorDetail{Location: fmt.Sprintf("body.records[%d].%s", f.Record, f.Field), Message: f.Message})
		}
	}
	return details
}

// reword puts the first fault in the detail of huma's own problems, and takes
// out the values that they quote, which may be secrets.
func reword(_ huma.Context, _ string, body any) (any, error) {
	if p, ok := body.(*huma.ErrorModel); ok && len(p.Errors) > 0 {
		for _, detail := range p.Errors {
			detail.Value = nil
		}
		if p.Detail == "validation failed" {
			p.Detail = strings.TrimPrefix(p.Errors[0].Location+": "+p.Errors[0].Message, ": ")
		}
	}
	return body, nil
}

// writeProblem answers from outside a handler.
func writeProblem(c *gin.Context, err error) {
	p := Problem(c.Request.Context(), c.Request.Method+" "+c.FullPath(), err)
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
