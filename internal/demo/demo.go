// Package demo plays three monthly retrains on a generated loan book.
package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/api"
	"github.com/ballast-risk/ballast/internal/auth"
	"github.com/ballast-risk/ballast/internal/book"
	"github.com/ballast-risk/ballast/internal/datasets"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/results"
	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/table"
	"github.com/ballast-risk/ballast/internal/words"
)

const (
	loansPerMonth = 1000
	historyMonths = 60
	retrains      = 3
	alias         = "champion"
)

type play struct {
	api.Services
	spec     *spec.Spec
	users    map[string]access.User // by role
	tokens   map[string]string
	progress io.Writer
	extract  *table.Table // the latest
	run      experiments.Run
}

// Play takes each month from upload to an approved champion, then writes to out
// how to try the API at url. A runner must be at work.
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
	if _, _, err := p.Experiments.Save(ctx, p.users[access.Modeller], p.spec.Name, []byte(book.Spec)); err != nil {
		return err
	}

	fmt.Fprintf(progress, "Retraining %s for %d months, on generated loans.\n", p.spec.Name, retrains)
	months, now := historyMonths, table.MonthOf(time.Now())
	for month := now - retrains; month < now; month++ {
		if err := p.upload(ctx, month, months); err != nil {
			return err
		}
		if err := p.retrain(ctx); err != nil {
			return err
		}
		if err := p.approve(ctx); err != nil {
			return err
		}
		// Later extracts hold the new month, and restate those whose outcomes were still open.
		months = p.spec.Outcome.KnownAfterMonths + 1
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

func (p *play) retrain(ctx context.Context) (err error) {
	modeller := p.users[access.Modeller]
	p.run, err = p.Experiments.Start(ctx, modeller, p.spec.Name)
	for err == nil && p.run.FinishedAt == nil {
		time.Sleep(50 * time.Millisecond)
		p.run, err = p.Experiments.Run(ctx, modeller, p.run.ID)
	}
	if err != nil {
		return err
	}
	if p.run.Error != nil {
		return fmt.Errorf("run %d failed: %s", p.run.ID, *p.run.Error)
	}
	file, err := p.Experiments.File(ctx, modeller, p.run.ID, results.Summary)
	if err != nil {
		return err
	}
	var summary struct {
		Selected struct{ Variables []string }
		Holdout  struct{ AUC float64 }
	}
	if err := json.Unmarshal(file, &summary); err != nil {
		return err
	}
	fmt.Fprintf(p.progress, "         Run %d chose %s, with a holdout AUC of %.3f.\n", p.run.ID, words.Count(len(summary.Selected.Variables), "variable"), summary.Holdout.AUC)
	return nil
}

func (p *play) approve(ctx context.Context) error {
	validator, version := p.users[access.Validator], *p.run.ModelVersion
	verdict := registry.Verdict{Decision: registry.Approve, Comment: "Approved by the demo."}
	if _, err := p.Registry.Review(ctx, validator, p.spec.Name, version, verdict); err != nil {
		return err
	}
	if _, err := p.Registry.SetAlias(ctx, validator, p.spec.Name, alias, registry.Target{Version: version, AcceptNewInputs: true}); err != nil {
		return err
	}
	fmt.Fprintf(p.progress, "         validator-1 approved version %d, which is now the %s.\n", version, alias)
	return nil
}

// invite prints the tokens, and commands that use them.
func (p *play) invite(ctx context.Context, url string, out io.Writer) error {
	champion, err := p.Registry.Fetch(ctx, p.users[access.Client], registry.Ref{Model: p.spec.Name, Alias: alias})
	if err != nil {
		return err
	}
	applicant := map[string]any{}
	for _, input := range champion.Inputs {
		c, err := p.extract.Column(input.Name)
		switch {
		case err != nil:
			return err
		case c.Missing(0):
			applicant[c.Name] = nil
		case c.Type == table.Text:
			applicant[c.Name] = c.String(0)
		default:
			applicant[c.Name] = c.Float(0)
		}
	}
	body, err := json.Marshal(map[string]any{"records": []any{applicant}})
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "\nThe API is at %s, and %[1]s/openapi.json describes it. Tokens:\n", url)
	for _, role := range access.Roles {
		fmt.Fprintf(out, "  %-12s %s\n", p.users[role].Name, p.tokens[role])
	}
	const curl = "  curl -H 'Authorization: Bearer %s' %s"
	fmt.Fprintf(out, "\nScore an applicant with the approved model:\n"+curl+"/models/%s/aliases/%s/score -d '%s'\n",
		p.tokens[access.Client], url, p.spec.Name, alias, strings.ReplaceAll(string(body), "'", `\u0027`))
	_, err = fmt.Fprintf(out, "\nSave its validation report:\n"+curl+"/runs/%d/files/%s -O\n", p.tokens[access.Viewer], url, p.run.ID, results.Report)
	return err
}
