package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

type scoreCmd struct {
	Model   string    `arg:"" help:"A run's model.json."`
	Data    string    `required:"" placeholder:"FILE" help:"The rows to score."`
	Confirm bool      `help:"Score rows that are unlike those that the model was developed on."`
	Panel   bool      `help:"The file holds each entity's earlier months too: compute from them the inputs that need its past."`
	Points  bool      `help:"Add a column points_NAME for each variable."`
	Read    readFlags `embed:""`
}

func (c *scoreCmd) Run(ctx context.Context) error {
	m, err := readModel(c.Model)
	if err != nil {
		return err
	}
	data, notes, err := c.readData(ctx, m)
	if err != nil && m.Past != nil && !c.Panel {
		return fmt.Errorf("%w\n  If the file holds each %s's earlier months, --panel computes the inputs that come from them", err, m.Past.Entity)
	}
	if err != nil {
		return err
	}
	for _, n := range notes {
		printNotice(n.Code, n.String())
	}
	if !c.Confirm {
		if err := m.CheckBatch(data); err != nil {
			return err
		}
	}
	warnings, err := m.WriteScores(os.Stdout, data, c.Points)
	for _, warning := range warnings {
		printNotice("input", warning)
	}
	return err
}

// readData reads the file as the development data was read or, where that does
// not give the model's inputs, as a file of its own kind.
func (c *scoreCmd) readData(ctx context.Context, m *model.Model) (*table.Table, []notice.Notice, error) {
	read := func(o formats.Options) (*table.Table, []notice.Notice, error) {
		data, notes, err := formats.ReadFile(ctx, c.Data, c.Read.over(o))
		if err == nil && c.Panel {
			data, err = m.WithPast(data)
		}
		if err == nil {
			err = m.Check(data)
		}
		return data, notes, err
	}
	o := m.ReadOptions()
	if c.Panel {
		o = m.PanelReadOptions()
	}
	data, notes, err := read(o)
	if err == nil || o.Delimiter == "" && o.Decimal == "" && o.HeaderRow == nil {
		return data, notes, err
	}
	o.Delimiter, o.Decimal, o.HeaderRow = "", "", nil
	data, notes, again := read(o)
	if again != nil {
		return nil, nil, fmt.Errorf("%w\n  Without the model's delimiter, decimal mark and header row: %w", err, again)
	}
	return data, append(notes, notice.Notice{Code: "layout", Message: "The model's `delimiter`, `decimal` or `header_row` does not fit this file, so it was read without them."}), nil
}
