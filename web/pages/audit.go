package pages

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
)

func (s *site) auditRoutes() {
	s.route("GET /audit", access.Read, s.auditLog)
	s.route("GET /audit/verify", access.Read, s.verify)
}

func (s *site) auditLog(v *visit) error {
	entries, err := s.Audit.Search(v.ctx, v.by, audit.Filter{Actor: v.field("actor"), Action: v.field("action"), Subject: v.field("subject")}, v.page())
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
	return v.show(verifyPage(v, verdict))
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
