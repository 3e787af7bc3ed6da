package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/experiments"
)

type startCmd struct {
	Experiment  string    `arg:"" help:"The name in its spec."`
	Update      bool      `xor:"kind" help:"Update the champion from the new months alone, in place of a full retrain."`
	Recalibrate bool      `xor:"kind" help:"Keep the champion's ranking and fit only its PDs, in place of a full retrain."`
	NoWait      bool      `xor:"wait" help:"Print the run's id, and return at once."`
	Wait        waitFlags `embed:""`
}

type waitCmd struct {
	ID   int64     `arg:"" name:"run" help:"The run's id."`
	Wait waitFlags `embed:""`
}

type waitFlags struct {
	Out    string      `xor:"wait" placeholder:"DIR" help:"Save the run's five files in this folder."`
	Server serverFlags `embed:""`
}

func (c *startCmd) Run(ctx context.Context) error {
	kind := "runs"
	if c.Update {
		kind = "updates"
	} else if c.Recalibrate {
		kind = "recalibrations"
	}
	var run experiments.Run
	if err := c.Wait.Server.call(ctx, http.MethodPost, at("experiments", c.Experiment, kind), nil, &run); err != nil {
		return err
	}
	if c.NoWait {
		say("%d", run.ID)
		return nil
	}
	fmt.Fprintf(os.Stderr, "Run %d is queued. It goes on if this command stops, and `ballast wait %[1]d` picks it up.\n", run.ID)
	return c.Wait.follow(ctx, run.ID)
}

func (c *waitCmd) Run(ctx context.Context) error { return c.Wait.follow(ctx, c.ID) }

func (f *waitFlags) follow(ctx context.Context, id int64) error {
	run, err := f.await(ctx, id)
	switch {
	case err != nil:
		return err
	case run.State == experiments.Cancelled:
		return fmt.Errorf("run %d was cancelled", id)
	case run.State == experiments.Failed:
		return fmt.Errorf("run %d failed: %s", id, *run.Error)
	}
	if err := f.Server.download(ctx, id, f.Out); err != nil {
		return err
	}
	if run.ModelVersion == nil {
		say("Run %d found nothing new since the last, and made no version.", id)
		return nil
	}
	return f.Server.describe(ctx, run.Experiment, *run.ModelVersion, "")
}

// await polls until a run ends, and outlasts a restart of the server.
func (f *waitFlags) await(ctx context.Context, id int64) (run experiments.Run, err error) {
	const steps, longestOutage = 1000, 2 * time.Minute
	progress, done := progressBar()
	defer done()
	var lastReply time.Time
	for began := time.Now(); ; {
		switch err := f.Server.call(ctx, http.MethodGet, at("runs", id), nil, &run); {
		case errors.Is(err, errUnavailable) && time.Since(lastReply) < longestOutage:
		case err != nil || run.FinishedAt != nil:
			return run, err
		default:
			lastReply = time.Now()
			if progress != nil {
				progress(int(run.Progress*steps), steps)
			}
		}
		select {
		case <-ctx.Done():
			return run, ctx.Err()
		case <-time.After(min(10*time.Millisecond+time.Since(began)/50, time.Second)):
		}
	}
}

// download saves a run's files, if a folder is named.
func (f *serverFlags) download(ctx context.Context, id int64, dir string) (err error) {
	if dir == "" {
		return nil
	}
	files := map[string][]byte{}
	for _, name := range results.Names {
		if files[name], _, err = f.send(ctx, http.MethodGet, at("runs", id, "files", name), nil); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("--out must name a folder that can be written: %w", err)
	}
	return results.Write(dir, files)
}
