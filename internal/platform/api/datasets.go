package api

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
)

type uploadInput struct {
	Named
	Stream
	datasets.Settings
}

func (s *server) datasetRoutes() {
	list(s, route{pattern: "GET /datasets", summary: "List datasets", permission: access.Read}, s.Datasets.Datasets)
	named(s, route{pattern: "GET /datasets/{name}", summary: "Get a dataset", permission: access.Read}, s.Datasets.Dataset)
	listUnder(s, route{pattern: "GET /datasets/{name}/versions", summary: "List a dataset's versions", permission: access.Read}, s.Datasets.Versions)
	answer(s, route{pattern: "GET /datasets/{name}/versions/{n}", summary: "Get a dataset's version", permission: access.Read},
		func(ctx context.Context, by access.User, in *Numbered) (datasets.Version, error) {
			return s.Datasets.Version(ctx, by, in.Name, in.N)
		})
	file := rawBody("The file, in any format that Ballast reads.", "application/octet-stream")
	handle(s, route{
		pattern: "POST /datasets/{name}/versions", summary: "Upload a file; 200 if it changes nothing", permission: access.Develop,
		status: http.StatusCreated, body: file,
	}, func(ctx context.Context, by access.User, in *uploadInput) (*statusReply[datasets.Result], error) {
		upload, err := in.Upload()
		if err != nil {
			return nil, err
		}
		result, err := s.Datasets.Upload(ctx, by, in.Name, upload, &in.Stream)
		return createdIf(result.Changed, result), err
	})
	answer(s, route{
		pattern: "POST /datasets/{name}/preview", summary: "Answer as an upload would, and store nothing", permission: access.Develop,
		body: file,
	}, func(ctx context.Context, by access.User, in *uploadInput) (datasets.Preview, error) {
		upload, err := in.Upload()
		if err != nil {
			return datasets.Preview{}, err
		}
		return s.Datasets.Preview(ctx, by, in.Name, upload, &in.Stream)
	})
	handle(s, route{
		pattern: "POST /datasets/{name}/revert", summary: "Go back to an earlier version, as a new one; 200 if it changes nothing",
		permission: access.Develop, status: http.StatusCreated,
	}, func(ctx context.Context, by access.User, in *struct {
		Named
		Body revertRequest
	}) (*statusReply[datasets.Result], error) {
		result, err := s.Datasets.Revert(ctx, by, in.Name, in.Body.Version)
		return createdIf(result.Changed, result), err
	})
}

type revertRequest struct {
	Version int `json:"version" minimum:"1" maximum:"2147483647"`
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
		datasets.Extract
	}) (*statusReply[datasets.Result], error) {
		asOf, err := in.Month()
		if err != nil {
			return nil, err
		}
		result, err := s.Datasets.Refresh(ctx, by, in.Name, asOf, in.Confirm)
		return createdIf(result.Changed, result), err
	})
}
