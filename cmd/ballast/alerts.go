package main

import (
	"context"
	"net/http"
	"net/url"

	"github.com/ballast-risk/ballast/internal/platform/monitoring"
)

type alertsCmd struct {
	Model  string      `arg:"" optional:"" help:"A model's name; by default, every model."`
	All    bool        `help:"Include the alerts that have ended and wait for no one."`
	Server serverFlags `embed:""`
}

func (c *alertsCmd) Run(ctx context.Context) error {
	query := url.Values{"model": {c.Model}, "order": {monitoring.ByHarm}}
	shown := 0
	if err := eachOf(ctx, c.Server, "/alerts", query, func(a monitoring.Alert) {
		if c.All || a.Ongoing || a.Waiting {
			sayAlert(a)
			shown++
		}
	}); err != nil {
		return err
	}
	if shown == 0 {
		which := "that are ongoing or wait to be acknowledged; --all lists any others"
		if c.All {
			which = "so far"
		}
		say("There are no alerts %s. A new month or a newly promoted version takes a few seconds to check.", which)
	}
	return nil
}

type acknowledgeCmd struct {
	ID      int64       `arg:"" name:"alert" help:"The alert's number."`
	Comment string      `placeholder:"TEXT" help:"What you found."`
	Server  serverFlags `embed:""`
}

func (c *acknowledgeCmd) Run(ctx context.Context) error {
	var a monitoring.Alert
	if err := c.Server.call(ctx, http.MethodPost, at("alerts", c.ID, "acknowledge"), monitoring.Acknowledgement{Comment: c.Comment}, &a); err != nil {
		return err
	}
	sayAlert(a)
	return nil
}

func sayAlert(a monitoring.Alert) {
	var standing string
	if !a.Ongoing {
		standing = ", ended"
	}
	if a.AcknowledgedBy != "" {
		standing += ", acknowledged by " + a.AcknowledgedBy
	} else if a.Waiting && a.Level == monitoring.Red {
		standing += ", waits for an independent validator"
	}
	say("Alert %d (%s, not green since %s%s) on version %d of %s: %s", a.ID, a.Level, a.Since, standing, a.Version, a.Model, a.Message)
	for _, c := range a.Comments {
		if c.Comment != "" {
			say("  %s: %s", c.Author, c.Comment)
		}
	}
}
