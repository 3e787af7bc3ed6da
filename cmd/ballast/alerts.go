package main

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

type alertsCmd struct {
	Model  string      `arg:"" optional:"" help:"A model's name; by default, every model."`
	All    bool        `help:"Include the alerts that have ended."`
	Server serverFlags `embed:""`
}

func (c *alertsCmd) Run(ctx context.Context) error {
	query := url.Values{"model": {c.Model}, "ongoing": {strconv.FormatBool(!c.All)}}
	for {
		var alerts page.Of[monitoring.Alert]
		if err := c.Server.call(ctx, http.MethodGet, "/alerts?"+query.Encode(), nil, &alerts); err != nil {
			return err
		}
		if len(alerts.Items) == 0 && !query.Has("cursor") {
			say("There are no alerts so far. A new month or a newly promoted version takes a few seconds to check.")
		}
		for _, a := range alerts.Items {
			sayAlert(a)
		}
		if alerts.Next == nil {
			return nil
		}
		query.Set("cursor", *alerts.Next)
	}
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
	}
	say("Alert %d (%s, not green since %s%s) on version %d of %s: %s", a.ID, a.Level, a.Since, standing, a.Version, a.Model, a.Message)
}
