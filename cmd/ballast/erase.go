package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/erasures"
)

type eraseCmd struct {
	IDs     []string    `arg:"" optional:"" name:"id" sep:"none" help:"The ids of the people to erase."`
	IDFile  string      `name:"id-file" placeholder:"FILE" help:"A file with an id on each line, which keeps them out of your shell's history."`
	Reason  string      `required:"" placeholder:"TEXT" help:"The request's reference. It stays in the audit log, so name no person."`
	Dataset string      `placeholder:"NAME" help:"Erase only from this dataset, its runs and its models' decisions."`
	NoWait  bool        `help:"Return once the request is recorded."`
	Server  serverFlags `embed:""`
}

func (c *eraseCmd) Run(ctx context.Context) error {
	request := erasures.Request{IDs: append([]string{}, c.IDs...), Reason: c.Reason, Dataset: c.Dataset}
	if c.IDFile != "" {
		text, err := readUpTo(c.IDFile, 4<<20)
		if err != nil {
			return fmt.Errorf("--id-file: %w", err)
		}
		isLineEnd := func(r rune) bool { return r == '\n' || r == '\r' }
		request.IDs = append(request.IDs, strings.FieldsFunc(strings.TrimPrefix(string(text), "\uFEFF"), isLineEnd)...)
	}
	var e erasures.Erasure
	if err := c.Server.call(ctx, http.MethodPost, "/erasures", request, &e); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Erasure %d is recorded. A runner carries it out, whether or not this command waits.\n", e.ID)
	if c.NoWait {
		return nil
	}
	for e.State != erasures.Done {
		time.Sleep(250 * time.Millisecond)
		if err := c.Server.call(ctx, http.MethodGet, at("erasures", e.ID), nil, &e); err != nil {
			return err
		}
	}
	say("Erasure %d is done. %s", e.ID, e.Summary())
	return nil
}

type deleteDatasetCmd struct {
	Dataset string      `arg:"" help:"The dataset's name."`
	Confirm bool        `help:"Needed, since this cannot be undone."`
	Server  serverFlags `embed:""`
}

func (c *deleteDatasetCmd) Run(ctx context.Context) error {
	if !c.Confirm {
		return errors.New("this deletes the rows of every version for good, and its models can then be neither reproduced nor monitored: add --confirm")
	}
	if _, _, err := c.Server.send(ctx, http.MethodDelete, at("datasets", c.Dataset), nil); err != nil {
		return err
	}
	say("Deleted dataset %s.", c.Dataset)
	return nil
}
