package pages

import (
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// The cookies. No script can read them, and no other site's form carries them.
const (
	sessionCookie = "ballast_session"
	attemptCookie = "ballast_attempt" // a sign-in that is at the provider: its secret, a space, and the page to return to
	doneCookie    = "ballast_done"    // what the last form did, for the page that follows
)

// secure says whether the browser came by HTTPS. A proxy's header is believed,
// since it can only make a cookie stricter.
func (v *visit) secure() bool {
	return v.c.Request.TLS != nil || v.c.GetHeader("X-Forwarded-Proto") == "https"
}

// cookieName adds the prefix that keeps other hosts of the domain from setting the cookie.
func (v *visit) cookieName(name string) string {
	if v.secure() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	value, _ := v.c.Cookie(v.cookieName(name)) // empty if there is none
	return value
}

func (v *visit) setCookie(name, value string, expires time.Time) {
	http.SetCookie(v.c.Writer, &http.Cookie{
		Name: v.cookieName(name), Value: url.QueryEscape(value), Path: "/", Expires: expires,
		Secure: v.secure(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) clearCookie(name string) { v.setCookie(name, "", time.Unix(1, 0)) }

// done leads on from a form that has done its work, to a page that says so.
func (v *visit) done(to, format string, args ...any) error {
	v.reply.Done = fmt.Sprintf(format, args...)
	v.setCookie(doneCookie, v.reply.Done, time.Now().Add(time.Minute))
	return v.redirect(to)
}

// lastDone returns, once, what done was given.
func (v *visit) lastDone() string {
	text := v.cookie(doneCookie)
	if text != "" {
		v.clearCookie(doneCookie)
	}
	return text
}
