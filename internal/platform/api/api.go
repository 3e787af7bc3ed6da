// Package api serves the REST API. A handler parses, calls one service method
// and renders; the rules are all in the services.
package api

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/erasures"
	"github.com/ballast-risk/ballast/internal/platform/mail"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/platform/serving"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry"
)

// Prefix is the path that the API is under.
const Prefix = "/api/v1"

// Services are what the API offers.
type Services struct {
	Audit       *audit.Service
	Auth        *auth.Service
	Datasets    *datasets.Service
	Decisions   *decisions.Service
	Erasures    *erasures.Service
	Experiments *experiments.Service
	Registry    *registry.Service
	Mail        *mail.Service
	Monitoring  *monitoring.Service
	Secrets     *secrets.Service
	Serving     *serving.Service
	Webhooks    *webhooks.Service
	Ping        func(context.Context) error // reaches the database
}

type server struct {
	Services
	huma    huma.API
	batches batches
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns the router of the API.
func New(services Services) *gin.Engine {
	router, _ := build(services)
	return router
}

// OpenAPI returns the document that describes the routes.
func OpenAPI() *huma.OpenAPI {
	_, s := build(Services{})
	return s.huma.OpenAPI()
}

func build(services Services) (*gin.Engine, *server) {
	router := gin.New()
	router.ForwardedByClientIP = false // Gin would believe any caller's X-Forwarded-For
	router.RedirectTrailingSlash = false
	router.HandleMethodNotAllowed = true
	router.Use(guard, normalise)
	router.NoRoute(func(c *gin.Context) {
		writeProblem(c, refusal.NotFound.Errorf("there is no such route: %s/openapi.json lists them", Prefix))
	})
	router.NoMethod(func(c *gin.Context) {
		writeProblem(c, huma.Error405MethodNotAllowed("this route takes "+c.Writer.Header().Get("Allow")))
	})

	s := &server{services, humagin.NewWithGroup(router, router.Group(Prefix), config()), newBatches(debug.SetMemoryLimit(-1))}
	router.GET("/healthz", s.health)
	router.GET(Prefix+"/healthz", s.health)
	router.GET(Prefix+"/openapi.json", func(c *gin.Context) { c.JSON(http.StatusOK, s.huma.OpenAPI()) })
	s.userRoutes()
	s.webhookRoutes()
	s.mailRoutes()
	s.datasetRoutes()
	s.sourceRoutes()
	s.experimentRoutes()
	s.runRoutes()
	s.modelRoutes()
	s.servingRoutes()
	s.decisionRoutes()
	s.erasureRoutes()
	s.monitoringRoutes()
	s.auditRoutes()
	return router, s
}

func config() huma.Config {
	c := huma.DefaultConfig("Ballast", "1")
	c.Servers = []*huma.Server{{URL: Prefix}}
	c.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	// Huma's own routes stay off: its docs page loads from another host.
	c.OpenAPIPath, c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", "", nil
	// A misspelt as_of must not be ignored.
	c.RejectUnknownQueryParameters = true
	c.Formats = map[string]huma.Format{"application/json": strictJSON, "json": strictJSON}
	return c
}

var importPath = regexp.MustCompile(`[\w./-]+/`)

// releasedNames are kept by types that have since moved, since generated clients name their own after them.
var releasedNames = map[string]string{
	"api.Problem":      "huma.ErrorModel",
	"notice.Notice":    "formats.Note",
	"reading.Options":  "formats.Options",
	"record.Waterfall": "validation.Waterfall",
}

// schemaName keeps a type's package in its name, since several have a Version.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Name() == "" {
		return hint
	}
	name := strings.NewReplacer("[", "-", "]", "").Replace(importPath.ReplaceAllString(t.String(), ""))
	return cmp.Or(releasedNames[name], name)
}

// guard sets the headers of every reply, and answers a panic with a problem.
func guard(c *gin.Context) {
	c.Request.Pattern = c.FullPath() // for the metrics and the log
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "no-store")
	defer func() {
		if p := recover(); p != nil && !c.Writer.Written() {
			writeProblem(c, fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
		}
	}()
	c.Next()
}

// normalise takes requests as curl sends them.
func normalise(c *gin.Context) {
	// Every body that huma decodes is JSON, and curl -d calls it a form.
	if t := c.ContentType(); !strings.HasPrefix(t, "multipart/") && t != "text/csv" {
		c.Request.Header.Set("Content-Type", "application/json")
	}
	// Go would silently drop delimiter=; and any parameter with a stray %.
	c.Request.URL.RawQuery = strings.ReplaceAll(c.Request.URL.RawQuery, ";", "%3B")
	if _, err := url.ParseQuery(c.Request.URL.RawQuery); err != nil {
		writeProblem(c, refusal.Invalid.Errorf("the query string cannot be read (%w): write %% as %%25", err))
	}
}

func (s *server) health(c *gin.Context) {
	if err := s.Ping(c.Request.Context()); err != nil {
		slog.Warn("the health check failed", "error", err)
		writeProblem(c, huma.Error503ServiceUnavailable("the database cannot be reached"))
		return
	}
	c.JSON(http.StatusOK, gin.H{"ok": true})
}
