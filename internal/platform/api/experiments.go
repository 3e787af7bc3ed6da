package api

import (
	"context"
	"net/http"
	"path"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/web/runview"
)

func (s *server) experimentRoutes() {
	list(s, route{pattern: "GET /experiments", summary: "List experiments", permission: access.Read}, s.Experiments.Experiments)
	named(s, route{pattern: "GET /experiments/{name}", summary: "Get an experiment and its spec", permission: access.Read}, s.Experiments.Experiment)
	listUnder(s, route{pattern: "GET /experiments/{name}/revisions", summary: "List a spec's revisions", permission: access.Read}, s.Experiments.Revisions)
	text := rawBody("The spec, as YAML or JSON.", "application/yaml")
	handle(s, route{
		pattern: "PUT /experiments/{name}", summary: "Save a spec; 201 if the experiment is new", permission: access.Develop,
		maxBody: spec.MaxBytes + 1, body: text,
	}, func(ctx context.Context, by access.User, in *struct {
		Named
		RawBody []byte
	}) (*statusReply[experiments.Experiment], error) {
		saved, created, err := s.Experiments.Save(ctx, by, in.Name, in.RawBody)
		return createdIf(created, saved), err
	})
	handle(s, route{
		pattern: "POST /experiments/{name}/check", summary: "Find what a run of a spec would refuse, and save nothing",
		permission: access.Develop, maxBody: spec.MaxBytes + 1, body: text,
	}, func(ctx context.Context, by access.User, in *struct {
		Named
		RawBody []byte
	}) (*struct{}, error) {
		_, err := s.Experiments.Check(ctx, by, in.Name, in.RawBody)
		return nil, err
	})
	named(s, route{pattern: "POST /experiments/{name}/pause", summary: "Pause an experiment's schedule", permission: access.Develop}, s.Experiments.Pause)
	named(s, route{pattern: "POST /experiments/{name}/resume", summary: "Resume an experiment's schedule", permission: access.Develop}, s.Experiments.Resume)
	answer(s, route{pattern: "GET /experiments/{name}/vintages", summary: "Get rows, bad rate and maturity by month", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Named
			Version int `query:"dataset_version" minimum:"1" maximum:"2147483647" doc:"The latest if not given."`
		}) (experiments.Vintages, error) {
			return s.Experiments.Vintages(ctx, by, in.Name, in.Version)
		})
}

// RunID is the {id} of a path.
type RunID struct {
	ID int64 `path:"id"`
}

// RunFilter narrows a list of runs.
type RunFilter struct {
	page.Request
	State string `query:"state" enum:"queued,running,succeeded,failed,cancelled"`
}

type fileReply struct {
	Type   string `header:"Content-Type"`
	Policy string `header:"Content-Security-Policy"`
	Length int64  `header:"Content-Length"`
	Body   func(huma.Context)
}

var fileTypes = map[string]string{".csv": "text/csv; charset=utf-8", ".json": "application/json", ".html": "text/html; charset=utf-8"}

func (s *server) runRoutes() {
	s.binRoutes()
	named(s, route{pattern: "POST /experiments/{name}/runs", summary: "Start a run", permission: access.Develop, status: http.StatusAccepted}, s.Experiments.Start)
	named(s, route{
		pattern: "POST /experiments/{name}/updates", summary: "Start an online update of the champion", permission: access.Develop, status: http.StatusAccepted,
	}, s.Experiments.StartUpdate)
	named(s, route{
		pattern: "POST /experiments/{name}/recalibrations", summary: "Start a recalibration of the champion", permission: access.Develop, status: http.StatusAccepted,
	}, s.Experiments.StartRecalibration)
	answer(s, route{pattern: "GET /experiments/{name}/runs", summary: "List an experiment's runs", permission: access.Read},
		func(ctx context.Context, by access.User, in *struct {
			Named
			RunFilter
		}) (page.Of[experiments.Run], error) {
			return s.Experiments.Runs(ctx, by, in.Name, in.State, in.Request)
		})
	answer(s, route{pattern: "GET /runs", summary: "List every experiment's runs", permission: access.Read},
		func(ctx context.Context, by access.User, in *RunFilter) (page.Of[experiments.Run], error) {
			return s.Experiments.Runs(ctx, by, "", in.State, in.Request)
		})
	answer(s, route{pattern: "GET /runs/{id}", summary: "Get a run", permission: access.Read},
		func(ctx context.Context, by access.User, in *RunID) (experiments.Run, error) {
			return s.Experiments.Run(ctx, by, in.ID)
		})
	answer(s, route{pattern: "POST /runs/{id}/cancel", summary: "Cancel a run", permission: access.Develop},
		func(ctx context.Context, by access.User, in *RunID) (experiments.Run, error) {
			return s.Experiments.Cancel(ctx, by, in.ID)
		})
	handle(s, route{
		pattern: "GET /runs/{id}/files/{file}", summary: "Get one of a run's files", permission: access.Read,
		replies: files(csvType, "text/html"),
	},
		func(ctx context.Context, by access.User, in *struct {
			RunID
			File string `path:"file" doc:"fits.csv, coefficients.csv, summary.json, model.json, report.html, or for a modeller or a validator predictions.csv."`
		}) (*fileReply, error) {
			file, err := runview.File(ctx, s.Experiments, by, in.ID, in.File)
			send := func(c huma.Context) { _ = file.Send(c.BodyWriter()) } // the length shows a failure
			// The sandbox keeps a report, which quotes users' text, out of this origin.
			return &fileReply{Type: fileTypes[path.Ext(in.File)], Policy: "sandbox", Length: file.Size, Body: send}, err
		})
}
