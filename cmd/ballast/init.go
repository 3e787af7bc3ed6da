package main

import (
	"context"
	"os"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/suggest"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

type initCmd struct {
	File             string      `arg:"" help:"The data to write a spec for."`
	Outcome          string      `required:"" placeholder:"COLUMN" help:"The column to predict."`
	Bad              []string    `placeholder:"VALUE" sep:"none" help:"A bad outcome, where that is not plain from the values. Repeatable."`
	Good             []string    `placeholder:"VALUE" sep:"none" help:"A good outcome; values that are neither are unknown. Repeatable."`
	Time             string      `placeholder:"COLUMN" help:"The date of each row, to test on later months."`
	KnownAfterMonths *int        `placeholder:"N" help:"The months until an outcome is known; needed with --time."`
	AsOf             table.Month `placeholder:"YYYY-MM" help:"When the outcomes were observed, if later than the file's last month."`
	Read             readFlags   `embed:""`
}

func (c *initCmd) Run(ctx context.Context) error {
	read := c.Read.over(formats.Options{})
	t, notes, err := formats.ReadFile(ctx, c.File, read)
	if err != nil {
		return err
	}
	for _, note := range notes {
		printNotice(note.Code, note.String())
	}
	text, err := suggest.Spec(ctx, t, suggest.Request{
		File: c.File, Read: read, Outcome: c.Outcome, Bad: c.Bad, Good: c.Good,
		Time: c.Time, KnownAfterMonths: c.KnownAfterMonths, AsOf: c.AsOf,
	})
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(text)
	return err
}
