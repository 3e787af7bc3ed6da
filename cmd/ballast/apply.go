package main

import (
	"bytes"
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments"
)

type applyCmd struct {
	Spec   string      `arg:"" help:"The experiment, in YAML or JSON."`
	Check  bool        `help:"Find what a run would refuse, and save nothing."`
	Server serverFlags `embed:""`
}

func (c *applyCmd) Run(ctx context.Context) error {
	s, text, err := readSpec(c.Spec)
	if err != nil {
		return err
	}
	if c.Check {
		_, _, err := c.Server.send(ctx, http.MethodPost, at("experiments", s.Name, "check"), bytes.NewReader(text))
		if err == nil {
			say("The spec is sound. It is not saved.")
		}
		return err
	}
	var saved experiments.Experiment
	if err := c.Server.call(ctx, http.MethodPut, at("experiments", s.Name), bytes.NewReader(text), &saved); err != nil {
		return err
	}
	say("%s is at revision %d.", saved.Name, saved.Revision)
	if saved.ScheduleNote != "" {
		printNotice("schedule", saved.ScheduleNote)
	}
	if saved.NextFiring != nil {
		say("Its next scheduled run is at %s.", words.Moment(*saved.NextFiring))
	}
	return nil
}
