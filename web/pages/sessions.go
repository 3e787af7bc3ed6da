package pages

import (
	"net/url"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/auth"
)

func (s *site) sessionRoutes() {
	form := s.signInForm
	s.public("GET /sign-in", form)
	s.public("POST /sign-in", orBack(s.once(s.signIn), form))
	// Only the button spends a link, since mail and chat programs open links to preview them.
	s.public("GET /sign-in/link", func(v *visit) error { return v.show(linkPage(v)) })
	s.public("POST /sign-in/link", orBack(s.once(s.useLink), form))
	// These are links, since the content policy lets no form lead to another site.
	s.public("GET "+auth.ProviderPath, orBack(s.beginSignOn, form))
	s.public("GET "+auth.CallbackPath, orBack(s.finishSignOn, form))
	s.public("POST /sign-out", s.signOut)
}

func (s *site) signInForm(v *visit) error {
	provider, err := s.Auth.SignOnURL(v.ctx)
	if err != nil {
		return err
	}
	if provider == "" {
		return v.show(signInPage(v))
	}
	return v.show(signOnPage(v, provider+"?"+url.Values{"next": {v.field("next")}}.Encode()))
}

func (s *site) beginSignOn(v *visit) error {
	const attemptLife = 10 * time.Minute
	attempt, err := s.Auth.BeginSignOn(v.ctx)
	if err != nil {
		return err
	}
	next := v.field("next")
	if len(url.QueryEscape(next)) > 3000 { // a browser would drop the whole cookie
		next = "/"
	}
	v.setCookie(attemptCookie, attempt.Secret+" "+next, time.Now().Add(attemptLife))
	return v.redirect(attempt.URL)
}

func (s *site) finishSignOn(v *visit) error {
	secret, next, _ := strings.Cut(v.cookie(attemptCookie), " ")
	v.clearCookie(attemptCookie)
	v.form().Set("next", next)
	session, err := s.Auth.FinishSignOn(v.ctx, secret, v.field("state"), v.field("code"))
	if err != nil {
		return err
	}
	return s.begin(v, session)
}

func (s *site) signIn(v *visit) error {
	session, err := s.Auth.SignIn(v.ctx, v.field("name"), v.form().Get("password"))
	if err != nil {
		return err
	}
	return s.begin(v, session)
}

func (s *site) useLink(v *visit) error {
	session, err := s.Auth.UseLink(v.ctx, v.field("secret"))
	if err != nil {
		return err
	}
	return s.begin(v, session)
}

// begin puts a session in the place of any that the browser had.
func (s *site) begin(v *visit, session auth.Session) error {
	if err := s.Auth.SignOut(v.ctx, v.cookie(sessionCookie)); err != nil {
		return err
	}
	v.setCookie(sessionCookie, session.Secret, session.ExpiresAt)
	return v.redirect(onThisSite(v.field("next")))
}

// onThisSite replaces with the home page an address that a browser could take for another host's.
func onThisSite(next string) string {
	if _, err := url.ParseRequestURI(next); err != nil || next[0] != '/' || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func (s *site) signOut(v *visit) error {
	if err := s.Auth.SignOut(v.ctx, v.cookie(sessionCookie)); err != nil {
		return err
	}
	v.clearCookie(sessionCookie)
	return v.redirect("/sign-in")
}
