package serving

import (
	"bytes"
	"context"
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

var exports = map[string]struct{ extension, mediaType string }{
	"sql":       {"sql", "text/plain; charset=utf-8"},
	"pmml":      {"pmml", "application/xml"},
	"scorecard": {"csv", csvType},
	"json":      {"json", "application/json"},
}

// Export writes a version as "sql", "pmml", a "scorecard" or, byte for byte, its
// model.json. Whoever may fetch a version may export it.
func (s *Service) Export(ctx context.Context, by access.User, ref registry.Ref, format string, sql model.SQLOptions) (File, error) {
	v, err := s.registry.Read(ctx, by, ref)
	if err != nil {
		return File{}, err
	}
	if err := sql.CheckFormat(format); err != nil {
		return File{}, refusal.Invalid.Wrap(err)
	}
	content := []byte(v.Model)
	if format != "json" {
		var text bytes.Buffer
		if err := v.Parsed.ExportWith(&text, format, sql); err != nil {
			return File{}, refusal.Invalid.Wrap(err)
		}
		content = text.Bytes()
	}
	subject := registry.Subject(v.Name, v.Version.Version)
	if err := s.log.Note(ctx, by.Name, "version.exported", subject, audit.Detail{"sha256": v.SHA256, "format": format}); err != nil {
		return File{}, err
	}
	return File{
		Source: Source{v.Version.Version, v.SHA256}, Content: content, Type: exports[format].mediaType,
		Name: fmt.Sprintf("%s-%d.%s", v.Name, v.Version.Version, exports[format].extension),
	}, nil
}
