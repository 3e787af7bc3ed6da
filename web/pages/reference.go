package pages

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
)

var openAPI = sync.OnceValue(api.OpenAPI)

func reference(v *visit) error { return v.show(referencePage(v, openAPI())) }

// operationsByTag groups the operations that a user may call, each group in the order of its paths.
func operationsByTag(by access.User, document *huma.OpenAPI) map[string][]*huma.Operation {
	groups := map[string][]*huma.Operation{}
	for _, name := range sortedKeys(document.Paths) {
		item := document.Paths[name]
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil && api.MayCall(by, op) {
				groups[op.Tags[0]] = append(groups[op.Tags[0]], op)
			}
		}
	}
	return groups
}

// objectsOf returns the named schemas that some operations lead to.
func objectsOf(groups map[string][]*huma.Operation, all huma.Registry) map[string]*huma.Schema {
	found := map[string]*huma.Schema{}
	var follow func(*huma.Schema)
	follow = func(s *huma.Schema) {
		if s == nil || found[schemaName(s)] != nil {
			return
		}
		if s.Ref != "" {
			name := schemaName(s)
			s = all.SchemaFromRef(s.Ref)
			found[name] = s
		}
		follow(s.Items)
		if values, ok := s.AdditionalProperties.(*huma.Schema); ok {
			follow(values)
		}
		for _, field := range s.Properties {
			follow(field)
		}
	}
	followEach := func(content map[string]*huma.MediaType) {
		for _, media := range content {
			follow(media.Schema)
		}
	}
	for _, op := range slices.Concat(slices.Collect(maps.Values(groups))...) {
		if op.RequestBody != nil {
			followEach(op.RequestBody.Content)
		}
		for _, reply := range op.Responses {
			followEach(reply.Content)
		}
	}
	return found
}

// property is a parameter, or a field of an object.
type property struct {
	name, about string
	schema      *huma.Schema
	required    bool
}

func parameters(op *huma.Operation) (all []property) {
	for _, p := range op.Parameters {
		all = append(all, property{p.Name, "In the " + p.In + ". " + cmp.Or(p.Description, p.Schema.Description), p.Schema, p.Required})
	}
	return all
}

func properties(s *huma.Schema) (all []property) {
	for _, name := range sortedKeys(s.Properties) {
		all = append(all, property{name, s.Properties[name].Description, s.Properties[name], slices.Contains(s.Required, name)})
	}
	return all
}

func schemaName(s *huma.Schema) string { return path.Base(s.Ref) }

// limits says which values a schema allows, and its default.
func limits(s *huma.Schema) string {
	var text []string
	if len(s.Enum) > 0 {
		text = append(text, "One of "+strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", ", ")+".")
	}
	if s.Default != nil {
		text = append(text, fmt.Sprintf("The default is %v.", s.Default))
	}
	return strings.Join(text, " ")
}
