package pages

import (
	"cmp"
	"strconv"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

func (s *site) userRoutes() {
	users := s.users
	s.route("GET /users", access.Administer, users)
	s.action("POST /users", access.Administer, s.createUser, users)
	s.route("GET /users/:name", access.Administer, s.account)
	s.action("POST /users/:name/roles", access.Administer, s.setRoles, s.account)
	s.action("POST /users/:name/email", access.Administer, s.setEmail, s.account)
	s.action("POST /users/:name/disabled", access.Administer, s.setDisabled, s.account)
	s.action("POST /users/:name/link", access.Administer, s.createLink, s.account)
	s.action("POST /users/:name/tokens", access.Administer, s.createToken, s.account)
	s.action("POST /users/:name/tokens/:token/revoke", access.Administer, s.revokeToken, s.account)

	s.route("GET /account", access.Use, s.account)
	s.action("POST /account/password", access.Use, s.setPassword, s.account)
	s.action("POST /account/tokens", access.Read, s.createToken, s.account)
	s.action("POST /account/tokens/:token/revoke", access.Use, s.revokeToken, s.account)
}

func (s *site) users(v *visit) error {
	all, err := s.Auth.Users(v.ctx, v.by, v.page(usualPage))
	signOn, signOnErr := s.Auth.SignOn(v.ctx, v.by)
	if err := cmp.Or(err, optional(signOnErr)); err != nil {
		return err
	}
	return v.show(usersPage(v, all, signOn))
}

// owner is the user whose account a page is about, and that page's path.
func (v *visit) owner() (name, path string) {
	return cmp.Or(v.name(), v.by.Name), either(v.name() == "", "/account", at("users", v.name()))
}

// issued is a secret that has just been made, and is shown this once.
type issued struct{ about, secret string }

func (s *site) account(v *visit) error {
	name, _ := v.owner()
	return s.showAccount(v, name)
}

func (s *site) showAccount(v *visit, name string, secrets ...issued) error {
	account, err := s.Auth.User(v.ctx, v.by, name)
	if err != nil {
		return err
	}
	tokens, err := s.Auth.Tokens(v.ctx, v.by, name, v.page(usualPage))
	if err != nil {
		return err
	}
	if len(secrets) > 0 {
		v.confidential = true
		clear(v.form()) // the form that made them starts afresh
	}
	return v.show(accountPage(v, account, tokens, secrets))
}

func (s *site) createUser(v *visit) error {
	user := access.User{Name: v.field("name"), Roles: v.form()["roles"]}
	credential, err := s.Auth.CreateUser(v.ctx, v.by, user)
	if err != nil {
		return err
	}
	token := issued{"A first token for " + user.Name + ", for the API.", credential.Token}
	if !user.Can(access.Read) || v.by.SingleSignOn {
		return s.showAccount(v, user.Name, token)
	}
	link, err := s.issueLink(v, user.Name)
	if err != nil {
		return err
	}
	return s.showAccount(v, user.Name, link, token)
}

func (s *site) issueLink(v *visit, name string) (issued, error) {
	link, err := s.Auth.CreateLink(v.ctx, v.by, name)
	return issued{"This link signs " + name + " in once, until " + words.Moment(link.ExpiresAt) + ".", v.origin() + link.Path}, err
}

func (s *site) createLink(v *visit) error {
	link, err := s.issueLink(v, v.name())
	if err != nil {
		return err
	}
	return s.showAccount(v, v.name(), link)
}

func rolesOf(a auth.Account) field {
	f := rolesField
	f.ticked = a.Roles
	return f
}

func emailOf(a auth.Account) field {
	hint := either(a.Kind == auth.Person, "An address from the identity provider replaces it.", "")
	return field{name: "email", label: "Address", kind: "email", initial: a.Email, hint: hint}
}

func (s *site) checkUser(v *visit, stored func(auth.Account) field) error {
	account, err := s.Auth.User(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	return v.checkAgainst(stored(account))
}

func (s *site) setRoles(v *visit) error {
	if err := s.checkUser(v, rolesOf); err != nil {
		return err
	}
	// Not nil, which would leave the roles as they are.
	return s.updateUser(v, auth.Change{Roles: append([]string{}, v.form()["roles"]...)}, "Saved the roles.")
}

func (s *site) setEmail(v *visit) error {
	if err := s.checkUser(v, emailOf); err != nil {
		return err
	}
	return s.updateUser(v, auth.Change{Email: new(v.field("email"))}, "Saved the address.")
}

func (s *site) setDisabled(v *visit) error {
	disabled := v.checked("disabled")
	needs := either(v.by.SingleSignOn, "whose old tokens stay revoked.", "who now needs a sign-in link or a token.")
	return s.updateUser(v, auth.Change{Disabled: &disabled}, either(disabled, "Disabled the user.", "Enabled the user, "+needs))
}

func (s *site) updateUser(v *visit, change auth.Change, done string) error {
	if _, err := s.Auth.UpdateUser(v.ctx, v.by, v.name(), change); err != nil {
		return err
	}
	return v.done(at("users", v.name()), "%s", done)
}

func (s *site) createToken(v *visit) error {
	name, _ := v.owner()
	request := auth.TokenRequest{Name: v.field("token")}
	if v.field("days") != "" {
		days, err := strconv.ParseUint(v.field("days"), 10, 16)
		if err != nil {
			return refusal.Invalid.Errorf("the token's life must be a whole number of days")
		}
		request.ExpiresAt = new(time.Now().AddDate(0, 0, int(days)))
	}
	credential, err := s.Auth.CreateToken(v.ctx, v.by, name, request)
	if err != nil {
		return err
	}
	return s.showAccount(v, name, issued{"The token " + request.Name + ".", credential.Token})
}

func (s *site) revokeToken(v *visit) error {
	name, path := v.owner()
	if err := s.Auth.RevokeToken(v.ctx, v.by, name, v.c.Param("token")); err != nil {
		return err
	}
	return v.done(path, "Revoked the token %s.", v.c.Param("token"))
}

func (s *site) setPassword(v *visit) error {
	if v.form().Get("password") != v.form().Get("again") {
		return refusal.Setting("again", "the two new passwords differ: type the same one twice")
	}
	if err := s.Auth.SetPassword(v.ctx, v.cookie(sessionCookie), v.form().Get("present"), v.form().Get("password")); err != nil {
		return err
	}
	return v.done("/account", "Saved your password, and ended your other sessions.")
}
