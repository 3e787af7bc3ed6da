package main

import (
	"context"
	"os"
)

type exportCmd struct {
	Model  string `arg:"" help:"A run's model.json."`
	Format string `required:"" placeholder:"sql|pmml|scorecard" help:"A Postgres SELECT, PMML 4.4, or the points table as CSV."`
}

func (c *exportCmd) Run(context.Context) error {
	m, err := readModel(c.Model)
	if err != nil {
		return err
	}
	return m.Export(os.Stdout, c.Format)
}
