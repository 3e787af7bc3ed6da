package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// The pages that begin and finish a sign-in through the provider.
const (
	ProviderPath = "/sign-in/provider"
	CallbackPath = "/sign-in/callback"
)

// signOnSubject is what the audit log files the settings under.
const signOnSubject = "sso"

var errSignOnOff = refusal.Conflict.Errorf("single sign-on is off: people sign in with a password or an admin's link")

// SignOn is the settings of single sign-on. They are the operator's, since
// an admin who could choose the provider could invent a validator there.
type SignOn struct {
	Issuer      string              `json:"issuer" yaml:"issuer"`
	ClientID    string              `json:"client_id" yaml:"client_id"`
	Site        string              `json:"site" yaml:"site" doc:"The address at which people open Ballast."`
	Scopes      []string            `json:"scopes,omitempty" yaml:"scopes,omitempty" doc:"By default, those that Ballast can use of the ones that the provider lists."`
	GroupsClaim string              `json:"groups_claim" yaml:"groups_claim"`
	Roles       map[string][]string `json:"roles" yaml:"roles" doc:"For each role, the groups that hold it."`
	People      map[string]string   `json:"people,omitempty" yaml:"people" doc:"For each earlier account of a person, their subject at the provider."`
	Systems     []string            `json:"systems,omitempty" yaml:"systems" doc:"The staff accounts that are not people, and keep their tokens."`
}

func (c SignOn) withDefaults() SignOn {
	c.Site = strings.TrimSuffix(c.Site, "/")
	c.GroupsClaim = cmp.Or(c.GroupsClaim, "groups")
	if len(c.Scopes) > 0 && !slices.Contains(c.Scopes, "openid") {
		c.Scopes = append([]string{"openid"}, c.Scopes...)
	}
	return c
}

func (c SignOn) check() error {
	if err := cmp.Or(requireTLS("`issuer`", c.Issuer), refusal.CheckSite("site", c.Site), requireTLS("`site`", c.Site)); err != nil {
		return err
	}
	if c.ClientID == "" {
		return refusal.Setting("client_id", "`client_id` is empty: give the id under which Ballast is registered at the provider")
	}
	if len(c.Roles[access.Admin]) == 0 {
		return refusal.Setting("roles", "`roles` gives no group the role admin: add one, as in admin: [GROUP]")
	}
	for name, subject := range c.People {
		if subject == "" || slices.Contains(c.Systems, name) {
			return refusal.Setting("people", "%q is under `people`, so it needs a subject, and cannot be among the `systems`", name)
		}
	}
	return checkRoles(slices.Sorted(maps.Keys(c.Roles)))
}

// rolesOf returns the roles that some groups hold, sorted.
func (c SignOn) rolesOf(groups []string) []string {
	roles := []string{}
	for role, holders := range c.Roles {
		if slices.ContainsFunc(holders, func(group string) bool { return slices.Contains(groups, group) }) {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return roles
}

// readSignOn returns settings with no issuer while single sign-on is off.
func readSignOn(ctx context.Context, q *db.Queries) (c SignOn, err error) {
	text, err := q.SignOn(ctx)
	if errors.Is(err, pgx.ErrNoRows) {
		return c, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	return c, err
}

// SignOn returns the settings, so that staff can see who stands behind a review.
func (s *Service) SignOn(ctx context.Context, by access.User) (SignOn, error) {
	if err := by.Require(access.Read); err != nil {
		return SignOn{}, err
	}
	c, err := readSignOn(ctx, s.q)
	if err == nil && c.Issuer == "" {
		err = refusal.NotFound.Errorf("single sign-on is off")
	}
	return c, err
}

// SignOnURL returns the page that leads to the provider, or "" while single sign-on is off.
func (s *Service) SignOnURL(ctx context.Context) (string, error) {
	c, err := readSignOn(ctx, s.q)
	if err != nil || c.Issuer == "" {
		return "", err
	}
	return c.Site + ProviderPath, nil
}

// Restart voids the agreements that are under way, and returns the models that had any.
type Restart func(context.Context, pgx.Tx) ([]string, error)

// TurnOnSignOn turns single sign-on on, or changes its settings. An empty secret keeps the stored one.
// With a new provider people may come back under other names, so it then calls restart.
func (s *Service) TurnOnSignOn(ctx context.Context, by access.User, c SignOn, secret string, restart Restart) (restarted []string, err error) {
	c = c.withDefaults()
	if err := cmp.Or(requireOperator(by), c.check()); err != nil {
		return nil, err
	}
	err = s.changeSignOn(ctx, func(tx pgx.Tx, was SignOn) error {
		sameClient := was.Issuer == c.Issuer && was.ClientID == c.ClientID
		if !sameClient {
			if err := startAfresh(ctx, tx, c, secret); err != nil {
				return err
			}
		}
		if err := s.saveSignOn(ctx, tx, c, secret); err != nil {
			return err
		}
		if was.Issuer != c.Issuer {
			if restarted, err = restart(ctx, tx); err != nil {
				return err
			}
		}
		return audit.Record(ctx, tx, by.Name, "sso.set", signOnSubject, audit.Detail{"settings": c, "new_secret": secret != ""})
	})
	return restarted, err
}

// startAfresh signs everyone out, once it is known that there is a provider to sign in with.
func startAfresh(ctx context.Context, tx pgx.Tx, c SignOn, secret string) error {
	if secret == "" {
		return refusal.Setting("secret_file", "the client secret is needed: give it with `secret_file`")
	}
	if _, err := discover(ctx, c, secret); err != nil {
		return refusal.Setting("issuer", "no provider answers as `issuer`: %.300s", err.Error())
	}
	return signEveryoneOut(ctx, tx)
}

func (s *Service) saveSignOn(ctx context.Context, tx pgx.Tx, c SignOn, secret string) error {
	q := db.New(tx)
	if secret != "" {
		if err := s.keys.Put(ctx, tx, secrets.OfSignOn, []byte(secret)); err != nil {
			return err
		}
	}
	text, _ := json.Marshal(c) // strings
	if err := q.SaveSignOn(ctx, text); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.People)) {
		if err := linkPerson(ctx, q, name, c.Issuer, c.People[name]); err != nil {
			return err
		}
	}
	if err := checkAccounts(ctx, q, c); err != nil {
		return err
	}
	return q.RecheckEveryone(ctx)
}

// linkPerson makes an earlier account a person's, and revokes whatever anyone else could hold of it.
func linkPerson(ctx context.Context, q *db.Queries, name, issuer, subject string) error {
	account, err := lock(ctx, q, name)
	if err != nil {
		return err
	}
	if account.Kind == Person && account.Subject == subject {
		return nil
	}
	if account.Kind == Person {
		return refusal.Conflict.Errorf("%s is already the person with the subject %q, and a name stays one person's", name, account.Subject)
	}
	other, err := q.PersonsName(ctx, db.PersonsNameParams{Issuer: issuer, Subject: subject})
	if err == nil {
		return refusal.Conflict.Errorf("the subject %q already has the account %s, and a person has only one: disable %s instead", subject, other, name)
	}
	if !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	if err := revokeAll(ctx, q, name); err != nil {
		return err
	}
	return q.LinkPerson(ctx, db.LinkPersonParams{Name: name, Issuer: issuer, Subject: subject})
}

// checkAccounts has the operator account for every modeller and validator. One who came
// back under a new name would seem independent of the work done under the old one.
func checkAccounts(ctx context.Context, q *db.Queries, c SignOn) error {
	for _, name := range c.Systems {
		account, err := q.User(ctx, name)
		if err != nil {
			return refusal.IfNoRows(err, unknownUser, name)
		}
		if account.Kind == Person {
			return refusal.Setting("systems", "%s is a person at the provider, and cannot be among the `systems`", name)
		}
	}
	names, err := q.SuspendedContributors(ctx)
	if err == nil && len(names) > 0 {
		return refusal.Setting("people", "every modeller and validator must be accounted for, so that no one reviews their own work under a new name: "+
			"put %s under `people` or `systems`, or have an admin disable them", words.List(names))
	}
	return err
}

// TurnOffSignOn goes back to passwords. People's tokens are revoked, since no provider could end them any more.
func (s *Service) TurnOffSignOn(ctx context.Context, by access.User, reason string) error {
	if err := requireOperator(by); err != nil {
		return err
	}
	if err := requireReason(reason); err != nil {
		return err
	}
	return s.changeSignOn(ctx, func(tx pgx.Tx, was SignOn) error {
		if was.Issuer == "" {
			return errSignOnOff
		}
		if err := cmp.Or(signEveryoneOut(ctx, tx), secrets.Delete(ctx, tx, secrets.OfSignOn), db.New(tx).DeleteSignOn(ctx)); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "sso.removed", signOnSubject, audit.Detail{"reason": reason})
	})
}

// changeSignOn calls f with the present settings, while no one can sign in under them.
func (s *Service) changeSignOn(ctx context.Context, f func(pgx.Tx, SignOn) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if err := q.LockSignOn(ctx); err != nil {
			return err
		}
		was, err := readSignOn(ctx, q)
		if err != nil {
			return err
		}
		return f(tx, was)
	})
}

// signEveryoneOut ends every session, and all that rests on a provider's word.
func signEveryoneOut(ctx context.Context, tx pgx.Tx) error {
	q := db.New(tx)
	people, err := q.UnconfirmEveryone(ctx)
	for _, name := range people {
		err = cmp.Or(err, secrets.Delete(ctx, tx, secrets.OfPerson(name)))
	}
	return cmp.Or(err, q.RevokeVouchedTokens(ctx), q.EndAllSessionsAndLinks(ctx))
}

func requireOperator(by access.User) error {
	if by.Name != access.Operator {
		return refusal.Forbidden.Errorf("only the operator can do this, with ballast sso")
	}
	return nil
}

func requireReason(reason string) error {
	if strings.TrimSpace(reason) == "" {
		return refusal.Setting("reason", "`reason` is empty: say why, for the audit log")
	}
	return nil
}
