package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/registry"
)

// invite prints the tokens, commands that use them, and a way into the pages.
func (p *play) invite(ctx context.Context, url string, out io.Writer) error {
	champion, err := p.Registry.Fetch(ctx, p.users[access.Client], registry.Ref{Model: p.spec.Name, Alias: registry.Champion})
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
		p.tokens[access.Client], url, p.spec.Name, registry.Champion, strings.ReplaceAll(string(body), "'", `\u0027`))
	fmt.Fprintf(out, "\nSave its validation report:\n"+curl+"/runs/%d/files/%s -O\n", p.tokens[access.Viewer], url, champion.Lineage.Run, results.Report)

	fmt.Fprintf(out, "\nOpen the pages, and review version %d as the validator. Each link signs in once:\n", p.version.Version)
	for _, role := range []string{access.Validator, access.Modeller, access.Admin} {
		link, err := p.Auth.CreateLink(ctx, auth.Operator, p.users[role].Name)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "  %-12s %s%s\n", p.users[role].Name, strings.TrimSuffix(url, api.Prefix), link.Path)
	}
	return nil
}
