package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ballast-risk/ballast/internal/formats"
	"github.com/ballast-risk/ballast/internal/model"
)

type scoreCmd struct {
	Model string    `arg:"" help:"A run's model.json."`
	Data  string    `required:"" placeholder:"FILE" help:"The rows to score."`
	Read  readFlags `embed:""`
}

func (c *scoreCmd) Run(ctx context.Context) error {
	m, err := readModel(c.Model)
	if err != nil {
		return err
	}
	data, notes, err := formats.ReadFile(ctx, c.Data, c.Read.over(m.ReadOptions()))
	if err != nil {
		return err
	}
	for _, n := range notes {
		notice(n.Code, n.String())
	}
	warnings, err := m.WriteCSV(os.Stdout, data)
	for _, warning := range warnings {
		notice("input", warning)
	}
	return err
}

func readModel(path string) (*model.Model, error) {
	const largest = 256 << 20
	text, err := readUpTo(path, largest)
	if err != nil {
		return nil, err
	}
	m, err := model.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
