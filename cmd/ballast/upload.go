package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

type uploadCmd struct {
	Dataset string      `arg:"" help:"The dataset's name."`
	File    string      `arg:"" help:"A ${formats} file, plain or compressed."`
	Mode    string      `enum:",replace,append,update" default:"" placeholder:"MODE" help:"replace the dataset (the default), append or restate months, or update rows by id."`
	Time    string      `placeholder:"COLUMN" help:"The column that gives each row's month."`
	ID      string      `placeholder:"COLUMN" help:"The column that gives each row's id."`
	AsOf    string      `placeholder:"YYYY-MM" help:"When the file's outcomes were observed."`
	Confirm bool        `help:"Accept a file that breaks the dataset's contract."`
	Rename  []string    `placeholder:"IN_FILE:IN_DATASET" sep:"none" help:"Give a column of the file the dataset's name for it. Repeatable."`
	Preview bool        `help:"Answer as an upload would, and store nothing."`
	Read    readFlags   `embed:""`
	Server  serverFlags `embed:""`
}

func (c *uploadCmd) Run(ctx context.Context) error {
	if err := refusal.CheckName("a dataset", c.Dataset); err != nil {
		return err // the server would take a file's path, given first by mistake, for a route
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name a file in it", c.File)
	}
	if c.Preview {
		return c.preview(ctx, file)
	}
	var result datasets.Result
	if err := c.Server.call(ctx, http.MethodPost, at("datasets", c.Dataset, "versions")+"?"+c.query().Encode(), file, &result); err != nil {
		return err
	}
	printResult(result)
	return nil
}

func (c *uploadCmd) preview(ctx context.Context, file io.Reader) error {
	var found datasets.Preview
	if err := c.Server.call(ctx, http.MethodPost, at("datasets", c.Dataset, "preview")+"?"+c.query().Encode(), file, &found); err != nil {
		return err
	}
	for _, n := range found.Notes {
		printNotice(n.Code, n.String())
	}
	if !found.Changed {
		say("The file would change nothing in %s.", c.Dataset)
		return nil
	}
	say("The file, of %s, would make a version of %s. Nothing was stored.", words.Count(found.Rows, "row"), c.Dataset)
	printMonths(found.Months)
	return nil
}

func printResult(r datasets.Result) {
	for _, n := range r.Notices {
		printNotice(n.Code, n.String())
	}
	if !r.Changed {
		say("Nothing changed: %s stays at version %d.", r.Dataset, r.Version.Version)
		return
	}
	say("Version %d of %s has %s.", r.Version.Version, r.Dataset, words.Count(r.Rows, "row"))
	printMonths(r.Months)
}

func printMonths(months datasets.MonthChanges) {
	if text := months.String(); text != "" {
		say("It %s.", text)
	}
}

func (c *uploadCmd) query() url.Values {
	query := url.Values{"missing": c.Read.Missing, "rename": c.Rename}
	for name, value := range map[string]string{
		"mode": c.Mode, "time": c.Time, "id": c.ID, "as_of": c.AsOf, "confirm": strconv.FormatBool(c.Confirm),
		"encoding": c.Read.Encoding, "delimiter": c.Read.Delimiter, "decimal": c.Read.Decimal, "date_order": c.Read.DateOrder, "sheet": c.Read.Sheet,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if c.Read.HeaderRow != nil {
		query.Set("header_row", strconv.Itoa(*c.Read.HeaderRow))
	}
	for _, t := range c.Read.Types {
		query.Add("types", t.column+":"+t.String())
	}
	return query
}
