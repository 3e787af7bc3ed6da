package main

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/build"
	"github.com/ballast-risk/ballast/migrations"
)

type versionCmd struct{}

func (*versionCmd) Run() error {
	schema, err := migrations.Latest()
	if err != nil {
		return err
	}
	_, err = fmt.Printf(`Ballast %s
Build             %s
Engine revision   %d
Database schema   %d
Dataset encoding  %d
model.json        %d
result.bin        %d
`, build.Release, build.Name(), record.EngineRevision, schema, table.Format, model.Format, results.PackFormat)
	return err
}
