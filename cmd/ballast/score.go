package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"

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
	data, err := c.open(ctx, m)
	if err != nil && m.Past != nil && !c.Panel {
		return fmt.Errorf("%w\n  If the file holds each %s's earlier months, --panel computes the inputs that come from them", err, m.Past.Entity)
	}
	if err != nil {
		return err
	}
	defer data.close()
	for _, n := range data.notes {
		printNotice(n.Code, n.String())
	}
	if err := m.CheckBlocks(data.blocks, data.rows, c.Confirm); err != nil {
		return err
	}
	out := &watchedWriter{Writer: os.Stdout}
	warnings, err := m.WriteBlocks(out, data.blocks, c.Points)
	if err != nil && out.used {
		return fmt.Errorf("the scores are incomplete, so discard them: %w", err)
	}
	for _, warning := range warnings {
		printNotice("input", warning)
	}
	return err
}

// watchedWriter notes whether anything has been written.
type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.used = true
	return w.Writer.Write(p)
}

// scoreData is a file that has the model's inputs.
type scoreData struct {
	blocks model.Blocks
	rows   int
	notes  []notice.Notice
	close  func()
}

// open reads the file as the development data was read or, where that does
// not give the model's inputs, as a file of its own kind.
func (c *scoreCmd) open(ctx context.Context, m *model.Model) (scoreData, error) {
	o, read := m.ReadOptions(), c.stream
	if c.Panel {
		o, read = m.PanelReadOptions(), c.readPanel
	}
	data, err := read(ctx, m, c.Read.over(o))
	if err == nil || o.Delimiter == "" && o.Decimal == "" && o.HeaderRow == nil {
		return data, err
	}
	o.Delimiter, o.Decimal, o.HeaderRow = "", "", nil
	data, again := read(ctx, m, c.Read.over(o))
	if again != nil {
		return data, fmt.Errorf("%w\n  Without the model's delimiter, decimal mark and header row: %w", err, again)
	}
	data.notes = append(data.notes, notice.Notice{
		Code:    "layout",
		Message: "The model's `delimiter`, `decimal` or `header_row` does not fit this file, so it was read without them.",
	})
	return data, nil
}

func (c *scoreCmd) stream(ctx context.Context, m *model.Model, o formats.Options) (scoreData, error) {
	debug.SetGCPercent(25) // each block is garbage once it is scored, and is quick to collect
	s, err := formats.OpenStream(ctx, c.Data, o)
	if err != nil {
		return scoreData{}, err
	}
	if err := m.Check(s.First); err != nil {
		s.Close()
		return scoreData{}, err
	}
	blocks := func(visit func(*table.Table) error) error { return s.Each(ctx, visit) }
	return scoreData{blocks: blocks, rows: s.Rows(), notes: s.Notes, close: s.Close}, nil
}

// readPanel holds the whole file, since an entity's earlier months may be anywhere in it.
func (c *scoreCmd) readPanel(ctx context.Context, m *model.Model, o formats.Options) (scoreData, error) {
	t, notes, err := formats.ReadFile(ctx, c.Data, o)
	if err != nil {
		return scoreData{}, err
	}
	t, err = m.WithPast(t)
	if err != nil {
		return scoreData{}, err
	}
	return scoreData{blocks: model.OneBlock(t), rows: t.Rows(), notes: notes, close: func() {}}, m.Check(t)
}
