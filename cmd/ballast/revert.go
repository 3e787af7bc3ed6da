package main

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/datasets"
)

type revertCmd struct {
	Dataset string      `arg:"" help:"The dataset's name."`
	Version int         `arg:"" help:"The version to go back to."`
	Server  serverFlags `embed:""`
}

func (c *revertCmd) Run(ctx context.Context) error {
	var result datasets.Result
	err := c.Server.call(ctx, http.MethodPost, at("datasets", c.Dataset, "revert"), map[string]int{"version": c.Version}, &result)
	if err == nil {
		printResult(result)
	}
	return err
}
