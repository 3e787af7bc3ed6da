package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/mail"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

type mailCmd struct {
	On      mailOnCmd      `cmd:"" help:"Turn mail on, or change its settings."`
	Off     mailOffCmd     `cmd:"" help:"Turn mail off."`
	Address mailAddressCmd `cmd:"" help:"Say where a user's mail goes."`
	Test    mailTestCmd    `cmd:"" help:"Send a test message."`
	Log     mailLogCmd     `cmd:"" help:"List the latest messages, and what became of them."`
}

type mailOnCmd struct {
	URLFile string      `name:"url-file" required:"" type:"existingfile" placeholder:"FILE" help:"A file that holds the mail server's URL, as smtp://USER:PASSWORD@HOST:587."`
	From    string      `required:"" placeholder:"ADDRESS" help:"The sender."`
	Site    string      `placeholder:"URL" help:"Where people open Ballast, for links; by default --server."`
	CopyTo  string      `placeholder:"ADDRESS" help:"An address that gets every message."`
	Server  serverFlags `embed:""`
}

func (c *mailOnCmd) Run(ctx context.Context) error {
	url, err := readSecret(c.URLFile)
	if err != nil {
		return err
	}
	setup := mail.Setup{URL: url, Envelope: mail.Envelope{From: c.From, Site: cmp.Or(c.Site, c.Server.base()), CopyTo: c.CopyTo}}
	var saved mail.Settings
	if err := c.Server.call(ctx, http.MethodPut, "/mail", setup, &saved); err != nil {
		return err
	}
	say("Mail goes through %s, with links to %s. Try it with: ballast mail test ADDRESS", saved.Host, saved.Site)
	return nil
}

type mailOffCmd struct {
	Server serverFlags `embed:""`
}

func (c *mailOffCmd) Run(ctx context.Context) error {
	if _, _, err := c.Server.send(ctx, http.MethodDelete, "/mail", nil); err != nil {
		return err
	}
	say("Mail is off.")
	return nil
}

type mailAddressCmd struct {
	User    string      `arg:"" help:"The user's name."`
	Address string      `arg:"" help:"A mail address, or \"\" for none."`
	Server  serverFlags `embed:""`
}

func (c *mailAddressCmd) Run(ctx context.Context) error {
	var account auth.Account
	if err := c.Server.call(ctx, http.MethodPatch, at("users", c.User), auth.Change{Email: &c.Address}, &account); err != nil {
		return err
	}
	say("Mail for %s goes to %s.", account.Name, cmp.Or(account.Email, "no address"))
	return nil
}

type mailTestCmd struct {
	To     string      `arg:"" name:"address" help:"Where to send it."`
	Server serverFlags `embed:""`
}

func (c *mailTestCmd) Run(ctx context.Context) error {
	body, _ := json.Marshal(mail.Trial{To: c.To}) // a string
	if _, _, err := c.Server.send(ctx, http.MethodPost, "/mail/test", bytes.NewReader(body)); err != nil {
		return err
	}
	say("Queued a message to %s. See what became of it with: ballast mail log", c.To)
	return nil
}

type mailLogCmd struct {
	Server serverFlags `embed:""`
}

func (c *mailLogCmd) Run(ctx context.Context) error {
	var messages page.Of[mail.Message]
	if err := c.Server.call(ctx, http.MethodGet, "/mail/messages", nil, &messages); err != nil {
		return err
	}
	for _, m := range messages.Items {
		say("%s, to %s: %q is %s (%s).", words.Moment(m.CreatedAt), m.To, m.Subject, m.State, cmp.Or(m.Outcome, "not tried yet"))
	}
	if len(messages.Items) == 0 {
		say("There are no messages.")
	}
	return nil
}
