package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

type inspectCmd struct {
	File string    `arg:"" help:"A ${formats} file, plain or compressed."`
	JSON bool      `help:"Print JSON."`
	Read readFlags `embed:""`
}

// inspection is what `ballast inspect --json` prints.
type inspection struct {
	Rows    int             `json:"rows"`
	Columns []table.Summary `json:"columns"`
	Notes   []notice.Notice `json:"notes,omitempty"`
}

func (c *inspectCmd) Run(ctx context.Context) error {
	t, notes, err := formats.ReadFile(ctx, c.File, c.Read.over(formats.Options{}))
	if err != nil {
		return err
	}
	found := inspection{Rows: t.Rows(), Columns: t.Summarize(), Notes: notes}
	if c.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(found)
	}
	if err := found.print(os.Stdout); err != nil {
		return err
	}
	for _, note := range notes {
		printNotice(note.Code, note.String())
	}
	return nil
}

func (found inspection) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s, %s\n\n", words.Count(found.Rows, "row"), words.Count(len(found.Columns), "column"))
	fmt.Fprintln(w, "column\ttype\tmissing\tdistinct\tmin\tmax\tmean")
	for _, s := range found.Columns {
		if mean, ok := s.Mean.(float64); ok {
			s.Mean, _ = strconv.ParseFloat(strconv.FormatFloat(mean, 'g', 6, 64), 64)
		}
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%s\t%s\t%s\n", shown(s.Name, 60), s.Type, s.Missing, s.Distinct, shown(s.Min, 24), shown(s.Max, 24), shown(s.Mean, 24))
	}
	return w.Flush()
}

// shown fits a value on one line.
func shown(value any, most int) string {
	switch v := value.(type) {
	case float64:
		return table.FormatNumber(v)
	case string:
		if runes := []rune(v); len(runes) > most {
			v = string(runes[:most-1]) + "…"
		}
		return strings.ReplaceAll(printable(v), "\n", " ")
	}
	return ""
}
