package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
)

type trackRecordCmd struct {
	Model  string      `arg:"" help:"A model's name."`
	Alias  string      `default:"champion" help:"The alias whose record to show."`
	Server serverFlags `embed:""`
}

func (c *trackRecordCmd) Run(ctx context.Context) error {
	var record monitoring.TrackRecord
	if err := c.Server.call(ctx, http.MethodGet, at("models", c.Model, "aliases", c.Alias, "track-record"), nil, &record); err != nil {
		return err
	}
	if record.Note != "" {
		say("%s", record.Note)
	}
	if len(record.Months) == 0 {
		return nil
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Month\tVersion\tRows\tVerdict\tPSI\tPredicted\tObserved\t"+strings.ToUpper(record.Metric()))
	for _, m := range record.Months {
		psi := words.Undefined
		if m.PSI != nil {
			psi = words.Metric(*m.PSI)
		}
		outcomes := make([]string, 3)
		if m.Outcomes != nil {
			outcomes = m.Outcomes.Cells()
		}
		cells := []string{m.Month.String(), strconv.Itoa(m.Version), words.Whole(m.Rows), printable(words.Spaced(string(m.Level))), psi}
		fmt.Fprintln(w, strings.Join(append(cells, outcomes...), "\t"))
	}
	return w.Flush()
}
