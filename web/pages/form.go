package pages

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// shownName is the hidden field that holds what was stored when a form was drawn.
const shownName = "shown"

// form describes one that is posted.
type form struct {
	to         string  // where it is sent
	also       string  // where another of its buttons sends it
	stored     []field // its fields that show something stored, as its handler gives them to checkAgainst
	class      string  // "fields" if empty
	attributes templ.Attributes
}

// sent reports whether f is the form that this visit posted.
func (v *visit) sent(f form) bool {
	return v.posted() && slices.ContainsFunc([]string{f.to, f.also}, func(address string) bool {
		to, err := url.Parse(address)
		if err != nil || to.Path != v.c.Request.URL.Path {
			return false
		}
		for name, values := range to.Query() {
			if v.form().Get(name) != values[0] {
				return false
			}
		}
		return true
	})
}

// open begins the drawing of a form. Only the one that was sent shows what was typed.
func (v *visit) open(f form) {
	v.inSentForm = v.sent(f)
	if v.inSentForm && v.sentFields == nil {
		v.sentFields = map[string]field{}
	}
}

// holds is what a field shows: what was typed in it, or what the address gives it, or else what it starts with.
func (v *visit) holds(f field) []string {
	if v.inSentForm {
		v.sentFields[f.name] = f
	}
	typed, ok := v.form()[f.name]
	if v.inSentForm && (ok || f.kind == "checkbox") || ok && !v.posted() {
		return typed
	}
	return f.values()
}

// kept is holds, for a field that has one value.
func (v *visit) kept(f field) string { return strings.Join(v.holds(f), "") }

// values is what the field starts with.
func (f field) values() []string {
	if f.initial == "" {
		return f.ticked
	}
	return []string{f.initial}
}

func shown(stored []field) string {
	values := url.Values{}
	for _, f := range stored {
		values[f.name] = f.values()
	}
	return values.Encode()
}

// checkAgainst refuses a form that showed something other than what is now stored. The form comes
// back with the visitor's own edits laid over the new values, and sending it again then goes ahead.
func (v *visit) checkAgainst(stored ...field) error {
	if !v.form().Has(shownName) {
		return nil
	}
	was, _ := url.ParseQuery(v.field(shownName)) // what cannot be read counts as changed
	var changes []string
	for _, f := range stored {
		if !slices.Equal(was[f.name], f.values()) {
			changes = append(changes, f.isNow())
			v.form()[f.name] = v.merged(f, was[f.name])
		}
	}
	if changes == nil {
		return nil
	}
	return refusal.Conflict.Errorf("this changed while you had the form open, so nothing was done. %s "+
		"Your own edits are kept: check the form, and send it again", strings.Join(changes, " "))
}

func (f field) isNow() string {
	var texts []string
	for _, value := range f.values() {
		texts = append(texts, fmt.Sprintf("%.200q", f.textOf(value)))
	}
	return fmt.Sprintf("“%s” is now %s.", f.label, cmp.Or(strings.Join(texts, ", "), "blank"))
}

// merged is the field's stored values, with the edits that the visitor made to those that it showed.
func (v *visit) merged(f field, was []string) []string {
	typed := v.form()[f.name]
	if f.kind == "checkbox" {
		unticked := func(value string) bool { return slices.Contains(was, value) && !slices.Contains(typed, value) }
		untouched := func(value string) bool { return slices.Contains(was, value) }
		return append(slices.DeleteFunc(slices.Clone(f.values()), unticked), slices.DeleteFunc(slices.Clone(typed), untouched)...)
	}
	if slices.Equal(strings.Fields(v.field(f.name)), strings.Fields(strings.Join(was, ""))) {
		return []string{f.initial}
	}
	return typed
}

// confirming lets act go ahead with an unusual change only by the code that its refusal gave.
// The code is made from the change and the file, so one that is left in the form confirms no other.
func (v *visit) confirming(act func(confirm bool) error) error {
	err := act(false)
	if code, _ := usererr.CodeAndField(err); code != usererr.NeedsConfirmation {
		return err
	}
	sum := sha256.Sum256([]byte(err.Error() + v.field("file")))
	code := fmt.Sprintf("%04d", binary.BigEndian.Uint32(sum[:])%10_000)
	if v.field(confirmField.name) == code {
		return act(true)
	}
	message := strings.ReplaceAll(err.Error(), "`confirm=true`", "`confirm="+code+"`")
	return refusal.Conflict.Coded(usererr.NeedsConfirmation, confirmField.name, "%s", message)
}

// secretFields are never shown again.
var secretFields = []string{"password", "present", "again", "url"}

// typedProse lists what was written in the form that was sent, leaving out single words, such as its hidden fields.
func (v *visit) typedProse() (texts []string) {
	for _, name := range sortedKeys(v.c.Request.PostForm) {
		if text := v.field(name); len(strings.Fields(text)) > 1 && !slices.Contains(secretFields, name) {
			texts = append(texts, text)
		}
	}
	return texts
}
