// Package access says who may do what. Every service method that acts for a
// user takes that user, and begins by checking a permission.
package access

import (
	"context"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// The roles.
const (
	Admin     = "admin"
	Modeller  = "modeller"
	Validator = "validator"
	Viewer    = "viewer"
	Client    = "client"
)

// Roles lists every role.
var Roles = []string{Admin, Modeller, Validator, Viewer, Client}

// The actors that are not people. No user can have such a name.
const (
	Scheduler = "(scheduler)"
	Runner    = "(runner)"
	Anonymous = "(anonymous)" // whoever has not signed in
	Operator  = "(operator)"  // whoever starts a server, and so holds the database's URL
	Provider  = "(provider)"  // of single sign-on
)

// User is someone who has been authenticated. The zero value may do nothing.
type User struct {
	Name  string   `json:"name"`
	Roles []string `json:"roles" minItems:"1" nullable:"false" doc:"Any of admin, modeller, validator, viewer and client."`
	// Credential describes the token or session that proved it, and who issued that.
	Credential string `json:"-"`
	// Issuers are the others who could hold that credential: whoever issued it, or the one that it was issued with.
	Issuers []string `json:"-"`
	// SingleSignOn says that it is on, and Vouched that its provider stands behind the credential.
	SingleSignOn bool `json:"-"`
	Vouched      bool `json:"-"`
}

type userKey struct{}

// NewContext returns the context of a request that u makes.
func NewContext(ctx context.Context, u User) context.Context {
	return context.WithValue(ctx, userKey{}, u)
}

// FromContext returns who makes a request, or the zero User outside one.
func FromContext(ctx context.Context) User {
	u, _ := ctx.Value(userKey{}).(User)
	return u
}

// Permission lists the roles that hold it.
type Permission []string

// The permissions.
var (
	Administer = Permission{Admin}
	Develop    = Permission{Modeller}
	Review     = Permission{Validator}
	Promote    = Permission{Modeller, Validator}
	Read       = Permission{Admin, Modeller, Validator, Viewer}
	Use        = Permission(Roles) // fetch and score approved models
)

func (p Permission) String() string {
	return strings.Replace(strings.Join(p, " or "), " or ", ", ", max(0, len(p)-2))
}

// Can reports whether u holds p.
func (u User) Can(p Permission) bool {
	return slices.ContainsFunc(u.Roles, func(role string) bool { return slices.Contains(p, role) })
}

// Require refuses unless u holds p.
func (u User) Require(p Permission) error {
	if !u.Can(p) {
		return refusal.Forbidden.Errorf("this needs the role %s, and %s is %s", p, u.Name, strings.Join(u.Roles, " and "))
	}
	return nil
}

// RequireVouched refuses, while single sign-on is on, anyone for whom the provider does not vouch.
// It guards a validator's judgement, and never a step that only stops a model or takes it back.
func (u User) RequireVouched() error {
	if u.SingleSignOn && !u.Vouched {
		return refusal.Forbidden.Errorf("this needs a person who has signed in through the identity provider, or a token that "+
			"they then issued to themselves, and %s is using neither; revoking and rolling back do not", u.Name)
	}
	return nil
}

// Union returns the names that are in any of the lists, sorted.
func Union(names ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names...))))
}
