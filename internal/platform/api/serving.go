package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/serving"
	"github.com/ballast-risk/ballast/internal/registry"
)

const csvType = "text/csv"

func (n Numbered) ref() registry.Ref { return registry.Ref{Model: n.Name, Version: n.N} }
func (a Aliased) ref() registry.Ref  { return registry.Ref{Model: a.Name, Alias: a.Alias} }

// Cached is the copy that a caller already has.
type Cached struct {
	IfNoneMatch string `header:"If-None-Match" doc:"The reply is 304 if this holds the current ETag."`
}

// Batch is a body of records. It is decoded here, since huma would round a long id to a float64.
type Batch struct {
	Type    string `header:"Content-Type" hidden:"true"`
	Confirm bool   `query:"confirm" doc:"Score a batch that is unlike the rows that the model was developed on."`
	RawBody []byte
}

// text leaves out the byte order mark that Windows tools write.
func (b Batch) text() []byte { return bytes.TrimPrefix(b.RawBody, []byte("\uFEFF")) }

// Points asks for more columns.
type Points struct {
	Points bool `query:"points" doc:"For CSV: add a column points_NAME for each variable."`
}

// Format is what to export.
type Format struct {
	Format  string `query:"format" required:"true" enum:"sql,pmml,scorecard,json"`
	Dialect string `query:"dialect" enum:"postgres,duckdb,sqlite,mysql,sqlserver,spark" doc:"For sql. It also adds the reasons, and the model's name and hash."`
	Table   string `query:"table" doc:"For sql: the table to score, in place of applications."`
}

func (f Format) sql() model.SQLOptions { return model.SQLOptions{Dialect: f.Dialect, Table: f.Table} }

type fetchReply struct {
	Status int
	ETag   string `header:"ETag"`
	Cache  string `header:"Cache-Control"`
	Body   registry.Fetched
}

func (*fetchReply) document(responses map[string]*huma.Response) {
	responses["304"] = &huma.Response{Description: http.StatusText(http.StatusNotModified)}
}

// Sourced names the version that answered, for replies whose bodies cannot.
type Sourced struct {
	Version string `header:"Ballast-Version"`
	SHA256  string `header:"Ballast-Sha256"`
}

func sourced(s serving.Source) Sourced { return Sourced{strconv.Itoa(s.Version), s.SHA256} }

type servedReply struct {
	Sourced
	Type        string   `header:"Content-Type"`
	Disposition string   `header:"Content-Disposition"`
	Warnings    []string `header:"Ballast-Warning" doc:"For CSV: each kind of warning, with its count of rows."`
	Body        any
}

func download(f serving.File, err error) (*servedReply, error) {
	const maxWarnings = 20 // proxies refuse long headers
	warnings := f.Warnings[:min(len(f.Warnings), maxWarnings)]
	for i, warning := range warnings {
		warnings[i] = mime.QEncoding.Encode("utf-8", warning)
	}
	return &servedReply{sourced(f.Source), f.Type, mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}), warnings, f.Content}, err
}

type scoreRequest struct {
	Records []map[string]any `json:"records" nullable:"false" doc:"Each needs every input of the model; null is a missing value."`
}

func (s *server) servingRoutes() {
	const version, alias = "/models/{name}/versions/{n}", "/models/{name}/aliases/{alias}"
	handle(s, route{pattern: "GET " + version, summary: "Fetch a version", permission: access.Use},
		func(ctx context.Context, by access.User, in *struct {
			Numbered
			Cached
		}) (*fetchReply, error) {
			return s.fetch(ctx, by, in.ref(), in.Cached)
		})
	handle(s, route{pattern: "GET " + alias, summary: "Fetch the version behind an alias", permission: access.Use},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Cached
		}) (*fetchReply, error) {
			return s.fetch(ctx, by, in.ref(), in.Cached)
		})

	scoring := func(pattern, summary string) route {
		return route{
			pattern: pattern, summary: summary, permission: access.Use, scores: true,
			body: &huma.RequestBody{Required: true, Content: content[scoreRequest](s, csvType)}, replies: content[serving.Scores](s, csvType),
		}
	}
	handle(s, scoring("POST "+version+"/score", "Score with a version"), func(ctx context.Context, by access.User, in *struct {
		Numbered
		Batch
		Points
	}) (*servedReply, error) {
		return s.score(ctx, by, in.ref(), in.Batch, in.Points.Points)
	})
	handle(s, scoring("POST "+alias+"/score", "Score with an alias"), func(ctx context.Context, by access.User, in *struct {
		Aliased
		Batch
		Points
	}) (*servedReply, error) {
		return s.score(ctx, by, in.ref(), in.Batch, in.Points.Points)
	})

	exports := files("text/plain", "application/xml", csvType)
	handle(s, route{pattern: "GET " + version + "/export", summary: "Export a version", permission: access.Use, replies: exports},
		func(ctx context.Context, by access.User, in *struct {
			Numbered
			Format
		}) (*servedReply, error) {
			return download(s.Serving.Export(ctx, by, in.ref(), in.Format.Format, in.sql()))
		})
	handle(s, route{pattern: "GET " + alias + "/export", summary: "Export the version behind an alias", permission: access.Use, replies: exports},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Format
		}) (*servedReply, error) {
			return download(s.Serving.Export(ctx, by, in.ref(), in.Format.Format, in.sql()))
		})
	s.mlflowRoutes(alias)
}

func (s *server) fetch(ctx context.Context, by access.User, ref registry.Ref, cached Cached) (*fetchReply, error) {
	v, err := s.Registry.Fetch(ctx, by, ref)
	if err != nil {
		return nil, err
	}
	// The rest of the reply follows from the model, whose hash is in this part.
	record, err := json.Marshal(v.Version)
	if err != nil {
		return nil, err
	}
	tag := fmt.Sprintf(`"%d-%.12x"`, v.Version.Version, sha256.Sum256(record))
	// A copy may be kept, but must be checked before each use: it may have been revoked.
	out := &fetchReply{Status: http.StatusOK, ETag: tag, Cache: "private, no-cache", Body: v}
	if cached.IfNoneMatch == "*" || strings.Contains(cached.IfNoneMatch, tag) {
		out.Status = http.StatusNotModified
	}
	return out, nil
}

func (s *server) score(ctx context.Context, by access.User, ref registry.Ref, in Batch, points bool) (*servedReply, error) {
	done, err := s.batches.turn(ctx, in)
	if err != nil {
		return nil, err
	}
	defer done()
	if strings.HasPrefix(in.Type, csvType) {
		return download(s.Serving.ScoreCSV(ctx, by, ref, in.RawBody, in.Confirm, points))
	}
	if points {
		return nil, refusal.Setting("points", "`points` are given only for CSV: send the rows as text/csv")
	}
	records, err := decodeRecords(in.text())
	if err != nil {
		return nil, err
	}
	scores, err := s.Serving.Score(ctx, by, ref, records, in.Confirm)
	return &servedReply{Sourced: sourced(scores.Source), Type: "application/json", Body: scores}, err
}
