package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/datasets"
	"github.com/ballast-risk/ballast/internal/formats"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/table"
)

// Extract is what an upload and a refresh both say of their rows.
type Extract struct {
	AsOf    string `query:"as_of" doc:"YYYY-MM: when the outcomes were observed."`
	Confirm bool   `query:"confirm" doc:"Accept fewer rows in a month, or a change of columns."`
}

// asOf parses the month here, because huma would take a table.Month for an integer.
func (e Extract) asOf() (month table.Month, err error) {
	if err := month.UnmarshalText([]byte(e.AsOf)); err != nil {
		return 0, refusal.Invalid.Errorf("as_of: %w", err)
	}
	return month, nil
}

type uploadInput struct {
	Named
	Extract
	Stream
	Mode string `query:"mode" enum:"replace,append,update" default:"replace"`
	Time string `query:"time" doc:"The column that gives each row's month."`
	ID   string `query:"id" doc:"The column that gives each row's id."`

	Encoding  string   `query:"encoding"`
	Delimiter string   `query:"delimiter"`
	Decimal   string   `query:"decimal"`
	DateOrder string   `query:"date_order"`
	Sheet     string   `query:"sheet"`
	HeaderRow string   `query:"header_row" pattern:"^[0-9]{1,9}$" patternDescription:"a row's number, or 0 for no header"`
	Types     []string `query:"types,explode" doc:"COLUMN:TYPE, once for each column."`
	Missing   []string `query:"missing,explode" doc:"A value that means no value, once for each."`
}

func (in *uploadInput) upload() (datasets.Upload, error) {
	read := formats.Options{
		Encoding: in.Encoding, Delimiter: in.Delimiter, Decimal: in.Decimal, DateOrder: in.DateOrder, Sheet: in.Sheet,
		Missing: in.Missing, Types: map[string]table.Type{},
	}
	if row, err := strconv.Atoi(in.HeaderRow); err == nil {
		read.HeaderRow = &row
	}
	for _, entry := range in.Types {
		var t table.Type
		colon := strings.LastIndexByte(entry, ':')
		if colon < 0 || t.UnmarshalText([]byte(entry[colon+1:])) != nil {
			return datasets.Upload{}, refusal.Invalid.Errorf("types=%s must be a column, a colon, and number, date or text", entry)
		}
		read.Types[entry[:colon]] = t
	}
	asOf, err := in.asOf()
	return datasets.Upload{Mode: in.Mode, Time: in.Time, ID: in.ID, AsOf: asOf, Confirm: in.Confirm, Read: read}, err
}

func (s *server) datasetRoutes() {
	list(s, route{pattern: "GET /datasets", summary: "List datasets", permission: access.Read}, s.Datasets.Datasets)
	named(s, route{pattern: "GET /datasets/{name}", summary: "Get a dataset", permission: access.Read}, s.Datasets.Dataset)
	listUnder(s, route{pattern: "GET /datasets/{name}/versions", summary: "List a dataset's versions", permission: access.Read}, s.Datasets.Versions)
	answer(s, route{pattern: "GET /datasets/{name}/versions/{n}", summary: "Get a dataset's version", permission: access.Read},
		func(ctx context.Context, by access.User, in *Numbered) (datasets.Version, error) {
			return s.Datasets.Version(ctx, by, in.Name, in.N)
		})
	handle(s, route{
		pattern: "POST /datasets/{name}/versions", summary: "Upload a file; 200 if it changes nothing", permission: access.Develop,
		status: http.StatusCreated, body: rawBody("The file, in any format that Ballast reads.", "application/octet-stream"),
	}, func(ctx context.Context, by access.User, in *uploadInput) (*statusReply[datasets.Result], error) {
		upload, err := in.upload()
		if err != nil {
			return nil, err
		}
		result, err := s.Datasets.Upload(ctx, by, in.Name, upload, &in.Stream)
		return createdIf(result.Changed, result), err
	})
}

type connectionRequest struct {
	URL string `json:"url" doc:"postgres://USER:PASSWORD@HOST:5432/DATABASE. Use a role that can only read."`
}

func (s *server) sourceRoutes() {
	list(s, route{pattern: "GET /connections", summary: "List connections", permission: access.Read}, s.Datasets.Connections)
	answer(s, route{pattern: "PUT /connections/{name}", summary: "Name a Postgres connection", permission: access.Administer},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Body connectionRequest
		}) (datasets.Connection, error) {
			return s.Datasets.SaveConnection(ctx, by, in.Name, in.Body.URL)
		})
	remove(s, route{pattern: "DELETE /connections/{name}", summary: "Forget a connection", permission: access.Administer}, s.Datasets.DeleteConnection)

	named(s, route{pattern: "GET /datasets/{name}/source", summary: "Get a dataset's query", permission: access.Read}, s.Datasets.Source)
	answer(s, route{pattern: "PUT /datasets/{name}/source", summary: "Set a dataset's query", permission: access.Develop},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Body datasets.Source
		}) (datasets.Source, error) {
			return s.Datasets.SaveSource(ctx, by, in.Name, in.Body)
		})
	remove(s, route{pattern: "DELETE /datasets/{name}/source", summary: "Stop refreshing a dataset", permission: access.Develop}, s.Datasets.DeleteSource)
	handle(s, route{
		pattern: "POST /datasets/{name}/refresh", summary: "Run a dataset's query now; 200 if it changes nothing",
		permission: access.Develop, status: http.StatusCreated,
	}, func(ctx context.Context, by access.User, in *struct {
		Named
		Extract
	}) (*statusReply[datasets.Result], error) {
		asOf, err := in.asOf()
		if err != nil {
			return nil, err
		}
		result, err := s.Datasets.Refresh(ctx, by, in.Name, asOf, in.Confirm)
		return createdIf(result.Changed, result), err
	})
}
