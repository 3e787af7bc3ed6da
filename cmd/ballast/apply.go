package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/web/report"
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
	var earlier, saved experiments.Experiment
	_ = c.Server.call(ctx, http.MethodGet, at("experiments", s.Name), nil, &earlier) // it may be new, and saving meets any other failure
	if err := c.Server.call(ctx, http.MethodPut, at("experiments", s.Name), bytes.NewReader(text), &saved); err != nil {
		return err
	}
	say("%s is at revision %d.", saved.Name, saved.Revision)
	// The earlier one may have been edited on a page, and this file would undo that unseen.
	if was, err := spec.Parse([]byte(earlier.Spec)); err == nil {
		if keys := report.ChangedKeys(was, s); keys != nil {
			say("It differs from revision %d in %s.", earlier.Revision, words.List(keys))
		}
	}
	if saved.ScheduleNote != "" {
		printNotice("schedule", saved.ScheduleNote)
	}
	if saved.NextFiring != nil {
		say("Its next scheduled run is at %s.", words.Moment(*saved.NextFiring))
	}
	return nil
}

type specCmd struct {
	Experiment string      `arg:"" help:"The experiment's name."`
	Server     serverFlags `embed:""`
}

func (c *specCmd) Run(ctx context.Context) error {
	var e experiments.Experiment
	if err := c.Server.call(ctx, http.MethodGet, at("experiments", c.Experiment), nil, &e); err != nil {
		return err
	}
	_, err := fmt.Print(e.Spec)
	return err
}
