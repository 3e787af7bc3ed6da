package api

import (
	"context"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
)

type binChange struct {
	RunID
	Body experiments.BinChange
}

func (s *server) binRoutes() {
	answer(s, route{pattern: "GET /runs/{id}/bins", summary: "Get a run's bins, in the form in which they can be changed", permission: access.Develop},
		func(ctx context.Context, by access.User, in *RunID) (experiments.Card, error) {
			return s.Experiments.Card(ctx, by, in.ID)
		})
	answer(s, route{pattern: "POST /runs/{id}/bins/preview", summary: "See what other bins would do to a run's model, and save nothing", permission: access.Develop},
		func(ctx context.Context, by access.User, in *binChange) (experiments.BinEffect, error) {
			return s.Experiments.TryBins(ctx, by, in.ID, in.Body)
		})
	answer(s, route{pattern: "POST /runs/{id}/bins", summary: "Save a variable's bins as the spec's next revision", permission: access.Develop},
		func(ctx context.Context, by access.User, in *binChange) (experiments.Experiment, error) {
			return s.Experiments.SaveBins(ctx, by, in.ID, in.Body)
		})
}
