package pages

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

func (s *site) auditRoutes() {
	s.route("GET /audit", access.Read, orBack(s.auditLog, func(v *visit) error { return v.show(auditPage(v, page.Of[audit.Entry]{})) }))
	s.route("GET /audit/verify", access.Read, orBack(s.verify, func(v *visit) error { return v.show(verifyPage(v, nil)) }))
}

func (s *site) auditLog(v *visit) error {
	entries, err := s.Audit.Search(v.ctx, v.by, audit.Filter{Words: v.field("q"), From: v.field("from"), To: v.field("to")}, v.page(usualPage))
	if err != nil {
		return err
	}
	return v.show(auditPage(v, entries))
}

func (s *site) verify(v *visit) error {
	verdict, err := s.Audit.Verify(v.ctx, v.by, v.lines("head")...)
	if err != nil {
		return err
	}
	return v.show(verifyPage(v, &verdict))
}

// subjectPage matches the start of a subject that every reader of the log can open.
var subjectPage = regexp.MustCompile(`^(datasets|experiments|runs|models)/[^/]+(/versions/\d+|/aliases|/policy)?`)

// detailText lays an entry's detail out to be read.
func detailText(e audit.Entry) string {
	var (
		detail map[string]any
		text   strings.Builder
	)
	decoder, encoder := json.NewDecoder(strings.NewReader(string(e.Detail))), json.NewEncoder(&text)
	decoder.UseNumber()
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // the template does
	if decoder.Decode(&detail) != nil || encoder.Encode(detail) != nil {
		return string(e.Detail)
	}
	return text.String()
}
