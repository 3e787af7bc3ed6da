package api

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/fresh"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// route describes an operation. Every one needs a token and a permission.
type route struct {
	pattern    string // a method and a path
	summary    string
	permission access.Permission
	status     int // of a success; 200 if 0
	maxBody    int64
	scores     bool                       // its body may be a batch of records
	body       *huma.RequestBody          // for a body that the handler decodes itself
	replies    map[string]*huma.MediaType // for a reply whose Go type does not describe it
}

type connKey struct{}

const permissionKey = "permission"

// MayCall reports whether a user has a role that one of the OpenAPI document's operations needs.
func MayCall(by access.User, op *huma.Operation) bool {
	permission, ok := op.Metadata[permissionKey].(access.Permission)
	return !ok || by.Can(permission)
}

// handle adds a route whose handler sets the reply's status or headers.
func handle[In, Out any](s *server, r route, handler func(context.Context, access.User, *In) (*Out, error)) {
	method, path, _ := strings.Cut(r.pattern, " ")
	operation := huma.Operation{
		OperationID: huma.GenerateOperationID(method, path, struct{}{}), Method: method, Path: path,
		Summary: r.summary, Description: "Needs the role " + r.permission.String() + ".",
		Tags: strings.Split(path, "/")[1:2], Security: []map[string][]string{{"token": {}}},
		DefaultStatus: r.status, MaxBodyBytes: r.maxBody, BodyReadTimeout: Timeout,
		Middlewares: huma.Middlewares{s.admit(r.permission)}, Metadata: map[string]any{permissionKey: r.permission},
	}
	if r.scores {
		operation.MaxBodyBytes = maxScoreBody
		operation.Middlewares = append(operation.Middlewares, s.batches.admit)
	}
	if r.replies != nil {
		operation.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: r.replies}}
	}
	huma.Register(s.huma, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, access.FromContext(ctx), in)
		_ = ctx.Value(connKey{}).(*http.ResponseController).SetWriteDeadline(time.Now().Add(Timeout)) // only a closed connection refuses
		if err != nil {
			return nil, ProblemOf(ctx, r.pattern, err)
		}
		return out, nil
	})
	item := s.huma.OpenAPI().Paths[path]
	documented := map[string]*huma.Operation{http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPut: item.Put}[method]
	if r.body != nil {
		documented.RequestBody = r.body
	}
	if out, ok := any(new(Out)).(severalStatuses); ok {
		out.document(documented.Responses)
	}
}

// severalStatuses is a reply that chooses its status. Huma documents only the route's.
type severalStatuses interface {
	document(responses map[string]*huma.Response)
}

type reply[T any] struct{ Body T }

// answer adds a route whose reply is a service's result, as JSON.
func answer[In, Out any](s *server, r route, handler func(context.Context, access.User, *In) (Out, error)) {
	handle(s, r, func(ctx context.Context, by access.User, in *In) (*reply[Out], error) {
		body, err := handler(ctx, by, in)
		return &reply[Out]{body}, err
	})
}

// list adds a route that takes nothing but a page.
func list[T any](s *server, r route, handler func(context.Context, access.User, page.Request) (page.Of[T], error)) {
	answer(s, r, func(ctx context.Context, by access.User, in *page.Request) (page.Of[T], error) {
		return handler(ctx, by, *in)
	})
}

// named adds a route that takes nothing but a name.
func named[T any](s *server, r route, handler func(context.Context, access.User, string) (T, error)) {
	answer(s, r, func(ctx context.Context, by access.User, in *Named) (T, error) { return handler(ctx, by, in.Name) })
}

// listUnder adds a route that takes a name and a page.
func listUnder[T any](s *server, r route, handler func(context.Context, access.User, string, page.Request) (page.Of[T], error)) {
	answer(s, r, func(ctx context.Context, by access.User, in *struct {
		Named
		page.Request
	}) (page.Of[T], error) {
		return handler(ctx, by, in.Name, in.Request)
	})
}

// remove adds a route that deletes what a name stands for.
func remove(s *server, r route, handler func(context.Context, access.User, string) error) {
	handle(s, r, func(ctx context.Context, by access.User, in *Named) (*struct{}, error) {
		return nil, handler(ctx, by, in.Name)
	})
}

// admit turns away the wrong caller before the request's body is read. The
// service checks the permission again, and has the last word.
func (s *server) admit(permission access.Permission) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request := fresh.Share(ctx.Context())
		user, err := s.authenticate(request, ctx.Header("Authorization"))
		if err == nil {
			err = user.Require(permission)
		}
		// Only reviews and policies need a validator. The path is left out, since the caller is free to vary it.
		if errors.Is(err, refusal.Forbidden) && slices.Equal(permission, access.Review) {
			detail := audit.Detail{"route": ctx.Operation().Method + " " + ctx.Operation().Path, "reason": err.Error()}
			err = cmp.Or(s.Audit.Note(access.NewContext(request, user), user.Name, "review.refused", "models", detail), err)
		}
		if err != nil {
			writeProblem(humagin.Unwrap(ctx), err)
			return
		}
		request = context.WithValue(access.NewContext(request, user), connKey{}, connection(ctx.BodyWriter()))
		next(huma.WithContext(ctx, request))
	}
}

func (s *server) authenticate(ctx context.Context, header string) (access.User, error) {
	scheme, token, _ := strings.Cut(header, " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return access.User{}, refusal.Unauthenticated.Errorf("there is no token: send the header `Authorization: Bearer TOKEN`")
	}
	return s.Auth.Authenticate(ctx, token)
}

// Named is the {name} of a path. It and its kin are exported because huma
// fills only exported embedded fields.
type Named struct {
	Name string `path:"name"`
}

// Numbered is the {name} and version {n} of a path.
type Numbered struct {
	Named
	N int `path:"n" minimum:"1" maximum:"2147483647"`
}

// Aliased is the {name} and {alias} of a path.
type Aliased struct {
	Named
	Alias string `path:"alias"`
}

// statusReply is a reply that says whether something was created.
type statusReply[T any] struct {
	Status int
	Body   T
}

func (*statusReply[T]) document(responses map[string]*huma.Response) {
	alike(responses, http.StatusOK, http.StatusCreated)
}

// alike documents two statuses, of which one is the route's, as having the same body.
func alike(responses map[string]*huma.Response, one, other int) {
	same := *cmp.Or(responses[strconv.Itoa(one)], responses[strconv.Itoa(other)])
	for _, status := range []int{one, other} {
		same.Description = http.StatusText(status)
		responses[strconv.Itoa(status)] = new(same)
	}
}

func createdIf[T any](created bool, body T) *statusReply[T] {
	if created {
		return &statusReply[T]{http.StatusCreated, body}
	}
	return &statusReply[T]{http.StatusOK, body}
}

// content documents a JSON body of type T and, if any are given, other media types.
func content[T any](s *server, others ...string) map[string]*huma.MediaType {
	types := map[string]*huma.MediaType{"application/json": {Schema: s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}}
	for _, other := range others {
		types[other] = &huma.MediaType{Schema: &huma.Schema{Type: "string"}}
	}
	return types
}

// edits documents a JSON body that holds any of the keys of a T. Were they required,
// a generated client would send a zero for each that its caller had not set.
func edits[T any](s *server) map[string]*huma.MediaType {
	types := content[T](s)
	body := types["application/json"]
	body.Schema = partial(s.huma.OpenAPI().Components.Schemas, body.Schema)
	return types
}

// partial registers a copy of a named schema in which nothing is required or null, at any depth.
func partial(schemas huma.Registry, named *huma.Schema) *huma.Schema {
	edit := *schemas.SchemaFromRef(named.Ref)
	edit.Required = nil
	edit.Properties = maps.Clone(edit.Properties)
	for key, property := range edit.Properties {
		switch {
		case property.ReadOnly:
			delete(edit.Properties, key)
		case property.Ref != "":
			edit.Properties[key] = partial(schemas, property)
		case property.Nullable:
			notNull := *property
			notNull.Nullable = false
			edit.Properties[key] = &notNull
		}
	}
	ref := named.Ref + "Edit"
	schemas.Map()[path.Base(ref)] = &edit
	return &huma.Schema{Ref: ref}
}

// files documents a reply that is a file of JSON or of one of these types, sent as it is.
func files(mediaTypes ...string) map[string]*huma.MediaType {
	types := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		types[mediaType] = &huma.MediaType{Schema: &huma.Schema{Type: "string"}}
	}
	types["application/json"] = &huma.MediaType{Schema: &huma.Schema{Type: "object", AdditionalProperties: true}}
	return types
}

// rawBody documents a body that is sent as it is.
func rawBody(description string, mediaType string) *huma.RequestBody {
	return &huma.RequestBody{Description: description, Required: true, Content: map[string]*huma.MediaType{
		mediaType: {Schema: &huma.Schema{Type: "string", Format: "binary"}},
	}}
}
