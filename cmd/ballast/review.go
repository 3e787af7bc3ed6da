package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/registry"
)

type reviewCmd struct {
	Model      string      `arg:"" help:"The model's name."`
	Version    int         `arg:"" help:"The version's number."`
	Decision   string      `arg:"" optional:"" enum:",approve,reject,revoke,renew" default:"" help:"approve, reject, revoke or renew. Without one, the version's gates are shown."`
	Comment    string      `placeholder:"TEXT" help:"Your reason for the decision."`
	Conditions string      `placeholder:"TEXT" help:"Limits on the use of an approved version."`
	Override   string      `placeholder:"REASON" help:"Why you approve although a gate failed."`
	SHA256     string      `name:"sha256" placeholder:"HASH" help:"Refuse unless this is the hash of the version's model.json."`
	Basis      string      `placeholder:"BASIS" help:"As it was shown with the version's gates. Refuse if what you would decide on has changed."`
	Out        string      `placeholder:"DIR" help:"Without a decision: save the report and the run's other files in this folder."`
	Server     serverFlags `embed:""`
}

func (c *reviewCmd) Run(ctx context.Context) error {
	verdict := registry.Verdict{
		Decision: c.Decision, Comment: c.Comment, Conditions: c.Conditions, Override: c.Override, SHA256: c.SHA256, Basis: c.Basis,
	}
	switch {
	case verdict == registry.Verdict{}:
		return c.Server.describe(ctx, c.Model, c.Version, c.Out)
	case c.Decision == "":
		return errors.New("a review needs a decision: put approve, reject, revoke or renew after the version")
	case c.Out != "":
		return errors.New("--out is for reading a version before the decision: leave one of them out")
	}
	var reviewed registry.Reviewed
	if err := c.Server.call(ctx, http.MethodPost, at("models", c.Model, "versions", c.Version, "reviews"), verdict, &reviewed); err != nil {
		return err
	}
	say("Version %d of %s is %s.", c.Version, c.Model, reviewed.State)
	for _, number := range reviewed.AlsoRevoked {
		say("So is version %d, which has the same model.json.", number)
	}
	if reviewed.ApprovalsNeeded > 0 {
		say("It needs %s.", words.Count(reviewed.ApprovalsNeeded, "more approval"))
	}
	return nil
}

// describe prints a version's state, gates and findings, and saves its run's files if a folder is named.
func (f *serverFlags) describe(ctx context.Context, name string, number int, dir string) error {
	var v struct {
		State   string
		Gates   []gates.Gate
		Lineage registry.Lineage
		registry.ForStaff
	}
	if err := f.call(ctx, http.MethodGet, at("models", name, "versions", number), nil, &v); err != nil {
		return err
	}
	say("Version %d of %s is %s.", number, name, v.State)
	if len(v.Overridden) > 0 {
		say("That was by override of: %s.", words.List(registry.Version{Gates: v.Gates}.GateTitles(v.Overridden)))
	}
	if v.SupersededBy > 0 {
		say("Version %d is later and has been approved, so this one needs no review.", v.SupersededBy)
	}
	if len(v.Aliases) > 0 {
		say("It is behind: %s.", words.List(v.Aliases))
	}
	printGates(slices.Concat(v.Gates, v.Objections))
	for _, finding := range v.Findings {
		say("Finding (%s): %s", finding.Code, finding.Message)
	}
	for _, loosening := range v.Loosened {
		say("%s", loosening)
	}
	if v.Held != "" && v.State == registry.Pending {
		say("It was not let through as routine. %s", v.Held)
	}
	for _, condition := range v.Conditions {
		say("Condition: %s", condition)
	}
	for _, void := range v.VoidConditions {
		say("%s", void)
	}
	if v.Basis != "" {
		say("To bind your review to what is shown here, give --basis %s", v.Basis)
	}
	say("Its report is at %s%s", f.base(), at("models", name, "versions", number))
	return f.download(ctx, v.Lineage.Run, dir)
}

// printGates puts the failed ones first, and only names those that do not apply.
func printGates(all []gates.Gate) {
	for _, status := range []string{gates.Failed, gates.Passed} {
		for _, gate := range all {
			if gate.Status == status {
				say("  %s  %s: %s", status, gate.Title, gate.Detail)
			}
		}
	}
	var others []string
	for _, gate := range all {
		if gate.Status == gates.NotApplicable {
			others = append(others, gate.Title)
		}
	}
	if others != nil {
		say("  Not applicable: %s.", strings.Join(others, ", "))
	}
}
