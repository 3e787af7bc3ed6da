package pages

import (
	"errors"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// sentence makes one of a refusal's clause. A clause that begins with a name keeps its spelling.
func sentence(clause string) string {
	if first, _, _ := strings.Cut(clause, " "); strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		clause = words.Capital(clause)
	}
	if strings.HasSuffix(clause, "?") || strings.HasSuffix(clause, ".") {
		return clause
	}
	return clause + "."
}

// problem gives an error the status and the words that the API would, with the forms' labels
// for its settings. A spec's settings are its keys, and stay so.
func (v *visit) problem(err error) (status int, text string) {
	p := api.ProblemOf(v.ctx, v.c.Request.Method+" "+v.c.FullPath(), err)
	if p.Code == usererr.InvalidSpec {
		return p.Status, sentence(p.Detail)
	}
	return p.Status, sentence(withLabels(p.Detail, v.sentFields))
}

// blames reports whether the form came back because of this field.
func (v *visit) blames(f field) bool {
	code, name := usererr.CodeAndField(v.refused)
	if !v.inSentForm || name == "" || code == usererr.InvalidSpec {
		return false
	}
	if known, ok := settingFields[name]; ok {
		name = known.name
	}
	return name == f.name
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*refusal.Error](err)
	return ok
}

func isConflict(err error) bool { return errors.Is(err, refusal.Conflict) }

// optional lets a page do without something that does not exist.
func optional(err error) error {
	if errors.Is(err, refusal.NotFound) {
		return nil
	}
	return err
}
