package main

import (
	"context"
	"os"

	"github.com/ballast-risk/ballast/internal/engine/model"
)

type exportCmd struct {
	Model  string   `arg:"" help:"A run's model.json."`
	Format string   `required:"" placeholder:"sql|pmml|scorecard" help:"A SELECT, PMML 4.4, or the points table as CSV."`
	SQL    sqlFlags `embed:""`
}

// sqlFlags has the fields of model.SQLOptions.
type sqlFlags struct {
	Dialect string `placeholder:"NAME" help:"For sql: postgres, duckdb, sqlite, mysql, sqlserver or spark. It also adds the reasons, and the model's name and hash."`
	Table   string `placeholder:"NAME" help:"For sql: the table to score, in place of applications."`
}

func (c *exportCmd) Run(context.Context) error {
	m, err := readModel(c.Model)
	if err != nil {
		return err
	}
	return m.ExportWith(os.Stdout, c.Format, model.SQLOptions(c.SQL))
}
