package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/google/renameio/v2"
)

type fetchCmd struct {
	Model   string      `arg:"" help:"The model's name."`
	Alias   string      `xor:"which" placeholder:"champion" help:"The alias to fetch."`
	Version *int        `xor:"which" placeholder:"N" help:"A version to fetch, in place of an alias."`
	Format  string      `enum:"json,sql,pmml,scorecard" default:"json" help:"json for model.json, or sql, pmml or scorecard."`
	SQL     sqlFlags    `embed:""`
	Out     string      `placeholder:"FILE" help:"Replace this file once all has arrived, instead of writing to standard output."`
	Server  serverFlags `embed:""`
}

func (c *fetchCmd) Run(ctx context.Context) error {
	path := at("models", c.Model, "aliases", cmp.Or(c.Alias, "champion"))
	if c.Version != nil {
		path = at("models", c.Model, "versions", *c.Version)
	}
	query := url.Values{"format": {c.Format}}
	for key, value := range map[string]string{"dialect": c.SQL.Dialect, "table": c.SQL.Table} {
		if value != "" {
			query.Set(key, value)
		}
	}
	content, header, err := c.Server.send(ctx, http.MethodGet, path+"/export?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	hash := header.Get("Ballast-Sha256")
	if hash == "" || c.Format == "json" && hash != fmt.Sprintf("%x", sha256.Sum256(content)) {
		return errors.New("the reply does not match the model's hash: check --server, and any proxy before it")
	}
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf("Version %s of %s, sha256 %s", header.Get("Ballast-Version"), c.Model, hash)))
	if c.Out != "" {
		return renameio.WriteFile(c.Out, content, 0o666)
	}
	_, err = os.Stdout.Write(content)
	return err
}
