package pages

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"

	"github.com/gin-gonic/gin"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const (
	policyHeader = "Content-Security-Policy"
	// contentPolicy allows no script at all. It ends with who may frame the page.
	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors "
	// maxForm holds the largest spec with every byte percent-encoded.
	maxForm = 3*spec.MaxBytes + 1<<10
)

// guard sets the headers of every reply.
func guard(c *gin.Context) {
	c.Request.Pattern = c.FullPath() // for the log and the metrics
	c.Header(policyHeader, contentPolicy+"'none'")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Referrer-Policy", "same-origin")
	c.Header("Cache-Control", "no-store")
}

// serve refuses a form that another site has sent, and answers any error with a page.
func (s *site) serve(h handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		v := &visit{c: c, ctx: c.Request.Context()}
		defer func() {
			if p := recover(); p != nil && !c.Writer.Written() {
				v.fail(fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
			}
		}()
		err := s.accept(c)
		if err == nil {
			err = h(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

// accept reads a request's fields. A file is left for its handler, which runs
// only once the sender is known.
func (s *site) accept(c *gin.Context) error {
	if s.origins.Check(c.Request) != nil {
		return refusal.Forbidden.Errorf("this form was sent from another site, so nothing was done: open it in Ballast and send it from there. If you did, a proxy is changing the Host header, and must pass it on as it is")
	}
	if c.ContentType() != gin.MIMEMultipartPOSTForm {
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxForm)
	}
	err := c.Request.ParseForm()
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal.TooLarge.Errorf("the form holds too much text: go back and shorten it")
	}
	if err != nil {
		return refusal.Invalid.Errorf("the address or the form cannot be read: %w", err)
	}
	return nil
}

// admit turns away the wrong visitor. The service checks the permission again,
// and has the last word.
func (s *site) admit(permission access.Permission, h handler) handler {
	return func(v *visit) error {
		visitor, err := s.Auth.Resume(v.ctx, v.cookie(sessionCookie))
		if errors.Is(err, refusal.Unauthenticated) && !v.posted() {
			return v.redirect("/sign-in?" + url.Values{"next": {v.c.Request.URL.RequestURI()}}.Encode())
		}
		if errors.Is(err, refusal.Unauthenticated) {
			return refusal.Unauthenticated.Errorf("you are not signed in, so nothing was done: sign in in another tab, then reload this one to send the form again")
		}
		if err != nil {
			return err
		}
		v.visitor = visitor
		v.by = visitor.User
		v.ctx = access.NewContext(v.ctx, visitor.User)
		if err := v.by.Require(permission); err != nil {
			return err
		}
		return h(v)
	}
}

// confidential keeps a handler's reply out of the browser's cache.
func confidential(h handler) handler {
	return func(v *visit) error {
		v.confidential = true
		return h(v)
	}
}

// origin is the server's address, as the browser knows it.
func (v *visit) origin() string {
	return either(v.secure(), "https://", "http://") + v.c.Request.Host
}
