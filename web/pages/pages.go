// Package pages serves Ballast to a browser. A page is drawn on the server and
// has no script. Like the API's, a handler parses, calls a service and renders.
package pages

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/receipts"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// handler answers a visit, or returns why it cannot.
type handler func(*visit) error

// site is the pages over one set of services.
type site struct {
	api.Services
	receipts *receipts.Store
	router   *gin.Engine
	origins  http.CrossOriginProtection
}

// Beside serves the pages, and leaves to the API the paths that are its own.
func Beside(rest *gin.Engine, services api.Services, acted *receipts.Store) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", newSite(services, acted).router)
	mux.Handle("/api/", rest)
	for _, route := range rest.Routes() {
		if !strings.HasPrefix(route.Path, "/api/") {
			mux.Handle(route.Method+" "+route.Path, rest)
		}
	}
	return mux
}

func newSite(services api.Services, acted *receipts.Store) *site {
	s := &site{Services: services, receipts: acted, router: gin.New()}
	s.router.ForwardedByClientIP = false
	s.router.RedirectTrailingSlash = false
	s.router.Use(guard)
	s.router.NoRoute(s.serve(s.admit(access.Use, func(*visit) error {
		return refusal.NotFound.Errorf("there is no page at this address")
	})))
	s.router.HandleMethodNotAllowed = true
	s.router.NoMethod(s.serve(toForm))
	s.assetRoutes()
	s.sessionRoutes()
	s.route("GET /", access.Use, s.home)
	s.datasetRoutes()
	s.experimentRoutes()
	s.runRoutes()
	s.binRoutes()
	s.modelRoutes()
	s.inventoryRoutes()
	s.decisionRoutes()
	s.erasureRoutes()
	s.userRoutes()
	s.webhookRoutes()
	s.mailRoutes()
	s.auditRoutes()
	s.route("GET /reference", access.Use, reference)
	return s
}

// route adds a page for those who hold a permission.
func (s *site) route(pattern string, permission access.Permission, h handler) {
	s.public(pattern, s.admit(permission, h))
}

// action adds a form that changes something. It acts once, and a refusal leads back to its page.
func (s *site) action(pattern string, permission access.Permission, act, back handler) {
	s.route(pattern, permission, orBack(s.once(act), back))
}

// public adds a page that needs no session.
func (s *site) public(pattern string, h handler) {
	method, address, _ := strings.Cut(pattern, " ")
	s.router.Handle(method, address, s.serve(h))
}

// toForm leads from the address that a form was sent to, where a browser may be
// left standing, up to the page that holds the form.
func toForm(v *visit) error {
	if v.c.Request.Method != http.MethodGet {
		v.c.Status(http.StatusMethodNotAllowed)
		return nil
	}
	above := url.URL{Path: path.Dir(v.c.Request.URL.Path), RawQuery: v.c.Request.URL.RawQuery}
	return v.redirect(onThisSite(above.String()))
}

// orBack answers a refusal of action with the page that holds its form, so
// that nothing typed is lost.
func orBack(action, form handler) handler {
	return func(v *visit) error {
		if v.refused = action(v); !isRefusal(v.refused) {
			return v.refused
		}
		return form(v)
	}
}

// everyOne returns the whole of a service's list, for a choice among its items.
func everyOne[T any](v *visit, fetch func(context.Context, access.User, page.Request) (page.Of[T], error)) ([]T, error) {
	return page.All(func(r page.Request) (page.Of[T], error) { return fetch(v.ctx, v.by, r) })
}

// withNext returns a page of revisions, and those with the one that follows them, for the last to be compared with.
func withNext[T any](r page.Request, fetch func(page.Request) (page.Of[T], error)) (listed page.Of[T], extended []T, err error) {
	listed, err = fetch(r)
	if err != nil || listed.Next == nil {
		return listed, listed.Items, err
	}
	next, err := fetch(page.Request{Cursor: *listed.Next, Limit: 1})
	return listed, slices.Concat(listed.Items, next.Items), err
}

// listOf makes a handler of a service's list and the page that shows it.
func listOf[T any](fetch func(context.Context, access.User, page.Request) (page.Of[T], error), view func(*visit, page.Of[T]) templ.Component) handler {
	return func(v *visit) error {
		items, err := fetch(v.ctx, v.by, v.page(usualPage))
		if err != nil {
			return err
		}
		return v.show(view(v, items))
	}
}
