package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const maxScoreBody = 32 << 20

func (n Numbered) ref() registry.Ref { return registry.Ref{Model: n.Name, Version: n.N} }
func (a Aliased) ref() registry.Ref  { return registry.Ref{Model: a.Name, Alias: a.Alias} }

// Cached is the copy that a caller already has.
type Cached struct {
	IfNoneMatch string `header:"If-None-Match" doc:"The reply is 304 if this holds the current ETag."`
}

type fetchReply struct {
	Status int
	ETag   string `header:"ETag"`
	Cache  string `header:"Cache-Control"`
	Body   registry.Fetched
}

type scoreRequest struct {
	Records []map[string]any `json:"records" nullable:"false" doc:"Each needs every input of the model; null is a missing value."`
}

func (s *server) servingRoutes() {
	handle(s, route{pattern: "GET /models/{name}/versions/{n}", summary: "Fetch a version", permission: access.Use},
		func(ctx context.Context, by access.User, in *struct {
			Numbered
			Cached
		}) (*fetchReply, error) {
			return s.fetch(ctx, by, in.ref(), in.Cached)
		})
	handle(s, route{pattern: "GET /models/{name}/aliases/{alias}", summary: "Fetch the version behind an alias", permission: access.Use},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Cached
		}) (*fetchReply, error) {
			return s.fetch(ctx, by, in.ref(), in.Cached)
		})

	schema := s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[scoreRequest](), true, "")
	records := &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	answer(s, route{pattern: "POST /models/{name}/versions/{n}/score", summary: "Score with a version", permission: access.Use, maxBody: maxScoreBody, body: records},
		func(ctx context.Context, by access.User, in *struct {
			Numbered
			RawBody []byte
		}) (registry.Scores, error) {
			return s.score(ctx, by, in.ref(), in.RawBody)
		})
	answer(s, route{pattern: "POST /models/{name}/aliases/{alias}/score", summary: "Score with an alias", permission: access.Use, maxBody: maxScoreBody, body: records},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			RawBody []byte
		}) (registry.Scores, error) {
			return s.score(ctx, by, in.ref(), in.RawBody)
		})
}

func (s *server) fetch(ctx context.Context, by access.User, ref registry.Ref, cached Cached) (*fetchReply, error) {
	v, err := s.Registry.Fetch(ctx, by, ref)
	if err != nil {
		return nil, err
	}
	tag := fmt.Sprintf(`"%d-%s-%.16s"`, v.Version.Version, v.State, v.SHA256)
	// A copy may be kept, but must be checked before each use: it may have been revoked.
	out := &fetchReply{Status: http.StatusOK, ETag: tag, Cache: "private, no-cache", Body: v}
	if cached.IfNoneMatch == "*" || strings.Contains(cached.IfNoneMatch, tag) {
		out.Status = http.StatusNotModified
	}
	return out, nil
}

// score decodes the body itself, because huma would round a long id to a float64.
func (s *server) score(ctx context.Context, by access.User, ref registry.Ref, body []byte) (registry.Scores, error) {
	var request scoreRequest
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	err := decoder.Decode(&request)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return registry.Scores{}, refusal.Invalid.Errorf("the body is not JSON at byte %d (%w); write a missing value as null", syntax.Offset, err)
	}
	if err != nil || request.Records == nil || decoder.More() {
		return registry.Scores{}, refusal.Invalid.Errorf(`the body must be one JSON object, {"records": [{...}, ...]}`)
	}
	return s.Registry.Score(ctx, by, ref, request.Records)
}
