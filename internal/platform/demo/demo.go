// Package demo plays three monthly retrains on a generated loan book.
package demo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	loansPerMonth = 1000
	historyMonths = 60
)

// The second month's trial gives the gates something to judge.
var rounds = []struct {
	spec, edit string
	review     func(*play, context.Context) error
}{
	{book.Spec, "", (*play).decide},
	{strings.Replace(book.Spec, "max_variables: 10", "max_variables: 2", 1), "tries a model of at most 2 variables", (*play).decide},
	{book.Spec + "\nschedule: {cron: \"0 2 1 * *\", zone: UTC}\n", "goes back to the first spec, and schedules it for each month", (*play).leavePending},
}

type play struct {
	api.Services
	spec     *spec.Spec
	users    map[string]access.User // by role
	tokens   map[string]string
	progress io.Writer
	extract  *table.Table     // the latest
	version  registry.Version // the latest
}

// Play takes each month from upload to review, then writes to out how to try
// the pages, and the API at url. A runner must be at work.
func Play(ctx context.Context, services api.Services, url string, out, progress io.Writer) (err error) {
	p := &play{Services: services, users: map[string]access.User{}, tokens: map[string]string{}, progress: progress}
	if p.spec, err = spec.Parse([]byte(book.Spec)); err != nil {
		return err
	}
	for _, role := range access.Roles {
		p.users[role] = access.User{Name: role + "-1", Roles: []string{role}}
		credential, err := p.Auth.CreateUser(ctx, auth.Operator, p.users[role])
		if err != nil {
			return err
		}
		p.tokens[role] = credential.Token
	}

	fmt.Fprintf(progress, "Retraining %s for %d months, on generated loans.\n", p.spec.Name, len(rounds))
	months := historyMonths
	now := table.MonthOf(time.Now())
	for i, round := range rounds {
		// The spec comes first, since it tells the upload which columns are the month and the id.
		if _, _, err := p.Experiments.Save(ctx, p.users[access.Modeller], p.spec.Name, []byte(round.spec)); err != nil {
			return err
		}
		if err := p.upload(ctx, now-table.Month(len(rounds)-i), months); err != nil {
			return err
		}
		if round.edit != "" {
			p.say("modeller-1 %s.", round.edit)
		}
		if err := p.retrain(ctx); err != nil {
			return err
		}
		if err := round.review(p, ctx); err != nil {
			return err
		}
		// Later extracts hold the new month, and restate those whose outcomes were still open.
		months = p.spec.Outcome.KnownAfterMonths + 1
	}
	if err := p.tryInShadow(ctx); err != nil {
		return err
	}
	if err := p.keepInventory(ctx); err != nil {
		return err
	}
	return p.invite(ctx, url, out)
}

func (p *play) upload(ctx context.Context, end table.Month, months int) error {
	p.extract = book.Generate(book.Options{Rows: months * loansPerMonth, Months: months, Seed: 1, End: end})
	stored, err := p.Datasets.Upload(ctx, p.users[access.Modeller], p.spec.Dataset,
		datasets.Upload{Mode: datasets.Append, AsOf: end}, bytes.NewReader(book.CSV(p.extract)))
	if err == nil {
		fmt.Fprintf(p.progress, "\n%s  modeller-1 uploaded %s; the dataset holds %s.\n", end, words.Count(p.extract.Rows(), "loan"), words.Whole(stored.Rows))
	}
	return err
}

func (p *play) say(format string, args ...any) {
	fmt.Fprintf(p.progress, "         "+format+"\n", args...)
}

func (p *play) retrain(ctx context.Context) error {
	modeller := p.users[access.Modeller]
	run, err := p.Experiments.Start(ctx, modeller, p.spec.Name)
	for err == nil && run.FinishedAt == nil {
		time.Sleep(50 * time.Millisecond)
		run, err = p.Experiments.Run(ctx, modeller, run.ID)
	}
	if err != nil {
		return err
	}
	if run.Error != nil {
		return fmt.Errorf("run %d failed: %s", run.ID, *run.Error)
	}
	if p.version, err = p.Registry.Version(ctx, modeller, registry.Ref{Model: p.spec.Name, Version: *run.ModelVersion}); err != nil {
		return err
	}
	p.describe(p.version)
	return nil
}

func (p *play) describe(v registry.Version) {
	count := map[string]int{}
	for _, g := range v.Gates {
		count[g.Status]++
	}
	p.say("Version %d has %s and a holdout AUC of %.3f. It passed %d of %s.", v.Version, words.Count(len(v.Evidence.Variables), "variable"),
		v.Evidence.Holdout.AUC.Value, count[gates.Passed], words.Count(count[gates.Passed]+count[gates.Failed], "gate"))
	for _, g := range v.Gates {
		if g.Status == gates.Failed || g.Status == gates.Passed && g.Name == registry.Champion {
			p.say("  %s, %s. %s", g.Title, g.Status, g.Detail)
		}
	}
}

// decide goes by the gates, except that the demo needs a first champion.
func (p *play) decide(ctx context.Context) error {
	validator := p.users[access.Validator]
	v := p.version
	verdict := registry.Verdict{
		Decision: registry.Approve, Basis: v.Basis, Comment: "Approved by the demo.", Conditions: "For generated loans only.",
	}
	switch failed := gates.Failures(v.Gates); {
	case len(failed) > 0 && v.Evidence.Champion != nil:
		verdict = registry.Verdict{Decision: registry.Reject, Comment: "Rejected by the demo, for these gates: " + words.List(failed) + "."}
	case len(failed) > 0:
		verdict.Override = "The demo needs a first champion."
	}
	if _, err := p.Registry.Review(ctx, validator, v.Name, v.Version, verdict); err != nil {
		return err
	}
	if verdict.Decision == registry.Reject {
		p.say("validator-1 rejected it, and version %d stays the champion.", v.Evidence.Champion.Version)
		return nil
	}
	if _, err := p.Registry.SetAlias(ctx, validator, v.Name, registry.Champion, registry.Target{Version: v.Version, AcceptNewInputs: true}); err != nil {
		return err
	}
	p.say("validator-1 approved version %d, which is now the champion.", v.Version)
	return nil
}

func (p *play) leavePending(context.Context) error {
	p.say("Version %d awaits your review.", p.version.Version)
	return nil
}
