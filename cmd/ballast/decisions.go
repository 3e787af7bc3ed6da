package main

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

type logCmd struct {
	Model    string      `arg:"" help:"A model's name."`
	State    string      `arg:"" optional:"" enum:"on,off," default:"" help:"on or off; by default it stays as it is."`
	Alias    string      `default:"champion" help:"The alias whose scores to log."`
	Shadow   *int        `placeholder:"VERSION" help:"Score this version beside the served one, which turns the log on; 0 for none."`
	KeepDays *int        `placeholder:"N" help:"Delete decisions after so many days."`
	Server   serverFlags `embed:""`
}

func (c *logCmd) Run(ctx context.Context) error {
	path := at("models", c.Model, "aliases", c.Alias, "settings")
	var settings decisions.Settings
	if err := c.Server.call(ctx, http.MethodGet, path, nil, &settings); err != nil {
		return err
	}
	if c.State != "" || c.Shadow != nil || c.KeepDays != nil {
		if err := c.Server.call(ctx, http.MethodPut, path, c.change(settings), &settings); err != nil {
			return err
		}
	}
	say("%s", settings.Summary(c.Alias))
	return nil
}

// change keeps whatever the command does not mention.
func (c *logCmd) change(present decisions.Settings) decisions.Change {
	if c.State == "off" {
		return decisions.Change{Log: new(false), Shadow: c.Shadow, KeepDays: c.KeepDays}
	}
	change := decisions.Change{Shadow: cmp.Or(c.Shadow, present.Shadow), KeepDays: c.KeepDays}
	if c.State == "on" || present.Log {
		change.Log = new(true)
	}
	return change
}

type decisionsCmd struct {
	Model  string      `arg:"" help:"A model's name."`
	ID     string      `arg:"" optional:"" name:"id" help:"An applicant's id; by default, anyone's."`
	Limit  int         `default:"20" help:"Show the latest so many, up to 500."`
	Server serverFlags `embed:""`
}

func (c *decisionsCmd) Run(ctx context.Context) error {
	query := url.Values{"id": {c.ID}, "limit": {strconv.Itoa(c.Limit)}}
	var found page.Of[decisions.Decision]
	if err := c.Server.call(ctx, http.MethodGet, at("models", c.Model, "decisions")+"?"+query.Encode(), nil, &found); err != nil {
		return err
	}
	for _, d := range found.Items {
		say("%s  %s  Version %d answered %s: %s.", words.Moment(d.At), *cmp.Or(d.ID, new("(no id)")), d.Version, d.AskedBy, d.Summary())
		say("  Inputs: %s", strings.Join(d.InputLines(), ", "))
		for i, reason := range d.Reasons {
			say("  Reason %d: %s", i+1, reason.Text)
		}
		if d.Shadow != nil {
			say("  Shadow, version %d: %s.", d.Shadow.Version, d.Shadow.Summary())
		}
	}
	switch {
	case len(found.Items) == 0:
		say("The log has no such decision. Scores are logged only while `ballast log %s` says that it is on.", c.Model)
	case found.Next != nil:
		say("There are earlier ones; raise --limit to see more.")
	}
	return nil
}

type performanceCmd struct {
	Model  string      `arg:"" help:"A model's name."`
	Alias  string      `default:"champion" help:"The alias whose decisions to judge."`
	Server serverFlags `embed:""`
}

func (c *performanceCmd) Run(ctx context.Context) error {
	var p decisions.Performance
	if err := c.Server.call(ctx, http.MethodGet, at("models", c.Model, "aliases", c.Alias, "performance"), nil, &p); err != nil {
		return err
	}
	for _, v := range p.Versions {
		cells := v.Cells()
		say("Version %d, on %s with outcomes: predicted %s, observed %s, %s %s.",
			v.Version, words.Count(v.Rows, "decision"), cells[0], cells[1], strings.ToUpper(v.Metric), cells[2])
	}
	for _, shadow := range p.Shadows {
		say("Version %d, in the shadow of version %d. %s", shadow.Shadow, shadow.Version, strings.Join(shadow.Sentences(), " "))
	}
	if p.Note != "" {
		say("%s", p.Note)
	}
	return nil
}
