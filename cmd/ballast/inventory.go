package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/registry"
)

// eachOf calls visit with every item of a list, page after page.
func eachOf[T any](ctx context.Context, server serverFlags, path string, query url.Values, visit func(T)) error {
	for {
		var list page.Of[T]
		if err := server.call(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &list); err != nil {
			return err
		}
		for _, item := range list.Items {
			visit(item)
		}
		if list.Next == nil {
			return nil
		}
		query.Set("cursor", *list.Next)
	}
}

type inventoryCmd struct {
	Model   string      `arg:"" optional:"" help:"A model's name; by default, every model."`
	Owner   *string     `placeholder:"NAME" help:"Set who answers for the model."`
	Purpose *string     `placeholder:"TEXT" help:"Set the decisions that it is for."`
	Tier    *int        `placeholder:"1-4" help:"Set how much it matters; 1 is the most."`
	Limits  *string     `placeholder:"TEXT" help:"Set what it must not be used for."`
	Server  serverFlags `embed:""`
}

func (c *inventoryCmd) Run(ctx context.Context) (err error) {
	change := registry.Description{Owner: c.Owner, Purpose: c.Purpose, Tier: c.Tier, Limits: c.Limits}
	reads := change == registry.Description{}
	var m registry.Model
	switch {
	case c.Model == "" && reads:
		return eachOf(ctx, c.Server, "/models", url.Values{}, sayModel)
	case c.Model == "":
		return errNoModelNamed
	case reads:
		err = c.Server.call(ctx, http.MethodGet, at("models", c.Model), nil, &m)
	default:
		err = c.Server.call(ctx, http.MethodPut, at("models", c.Model, "inventory"), change, &m)
	}
	if err == nil {
		sayModel(m)
	}
	return err
}

var errNoModelNamed = errors.New("name the model to change, as in `ballast inventory consumer-pd --tier 1`")

func sayModel(m registry.Model) {
	const none = "not given"
	tier := none
	if m.Tier > 0 {
		tier = strconv.Itoa(m.Tier)
	}
	say("%s has %s and %s.", m.Name, words.Count(m.Version, "version"), words.Count(m.OpenFindings, "open finding"))
	say("  Owner: %s", cmp.Or(m.Owner, none))
	say("  Tier: %s", tier)
	say("  Purpose: %s", cmp.Or(m.Purpose, none))
	say("  Limits of use: %s", cmp.Or(m.Limits, none))
}

type findingsCmd struct {
	Model  string      `arg:"" help:"The model's name."`
	All    bool        `help:"Include the closed ones."`
	Server serverFlags `embed:""`
}

func (c *findingsCmd) Run(ctx context.Context) error {
	query := url.Values{"state": {registry.Open}}
	none := "%s has no open finding; --all lists any closed ones."
	if c.All {
		query, none = url.Values{}, "%s has had no finding."
	}
	shown := 0
	err := eachOf(ctx, c.Server, at("models", c.Model, "findings"), query, func(f registry.Finding) {
		sayFinding(f)
		shown++
	})
	if err == nil && shown == 0 {
		say(none, c.Model)
	}
	return err
}

type raiseCmd struct {
	Model    string      `arg:"" help:"The model's name."`
	Title    string      `arg:"" help:"What you found, in a line."`
	Severity string      `required:"" enum:"low,medium,high" placeholder:"LEVEL" help:"low, medium or high. A high one blocks approval without an override."`
	Owner    string      `required:"" placeholder:"NAME" help:"Who must see to it."`
	Due      string      `required:"" placeholder:"YYYY-MM-DD" help:"By when."`
	Detail   string      `placeholder:"TEXT" help:"More about it."`
	Server   serverFlags `embed:""`
}

func (c *raiseCmd) Run(ctx context.Context) error {
	found := registry.NewFinding{Title: c.Title, Detail: c.Detail, Severity: c.Severity, Owner: c.Owner, Due: c.Due}
	return c.Server.postFinding(ctx, at("models", c.Model, "findings"), found)
}

type closeCmd struct {
	Model   string      `arg:"" help:"The model's name."`
	ID      int64       `arg:"" name:"finding" help:"The finding's number."`
	Comment string      `required:"" placeholder:"TEXT" help:"What was done about it."`
	Server  serverFlags `embed:""`
}

func (c *closeCmd) Run(ctx context.Context) error {
	return c.Server.postFinding(ctx, at("models", c.Model, "findings", c.ID, "close"), registry.Closure{Comment: c.Comment})
}

func (f *serverFlags) postFinding(ctx context.Context, path string, body any) error {
	var finding registry.Finding
	err := f.call(ctx, http.MethodPost, path, body, &finding)
	if err == nil {
		sayFinding(finding)
	}
	return err
}

func sayFinding(f registry.Finding) {
	say("Finding %d (%s, %s) on %s, for %s by %s: %s", f.ID, f.Severity, f.State, f.Model, f.Owner, f.Due, f.Title)
	if f.Detail != "" {
		say("  %s: %s", f.RaisedBy, f.Detail)
	}
	if f.State == registry.Closed {
		say("  Closed by %s: %s", f.ClosedBy, f.Resolution)
	}
}
