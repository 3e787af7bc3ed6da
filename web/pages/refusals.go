package pages

import (
	"errors"
	"strings"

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

// asFields turns a service's advice about the API's parameters into advice about
// a form's fields. It matches phrases, since a column may have a parameter's name.
var asFields = strings.NewReplacer(
	"confirm it (confirm=true)", "tick “Confirm an unusual change”",
	"use mode=append", "choose “New or restated months”",
	"with mode=append", "as “New or restated months”",
	"add time=COLUMN", "name its column under “Month and id columns”",
	"add id=COLUMN", "name its column under “Month and id columns”",
	"extracted with as_of", "extracted, in “Outcomes observed in”",
	"gave no as_of", "left “Outcomes observed in” blank",
	"as_of is 2", "“Outcomes observed in” is 2",
	"again with ?", "again, with these set under “How to read the file”: ",
	"`date_order` to dmy or mdy", "“Date order” under “How to read the file”",
	"`date_order`", "“Date order”", "`decimal`", "“Decimal mark”", "`delimiter`", "“Delimiter”", "`encoding`", "“Encoding”",
	"`header_row`", "“Header row”", "`missing`", "“Missing values”", "`sheet`", "“Sheet”", "`types`", "“Types”",
	"move the alias with accept_new_inputs", "tick “Accept new inputs”",
	"give your reason as the override", "give your reason in “Reason to override”",
	"expires_at has passed", "the expiry has passed",
	"expires_at is more", "the expiry is more",
).Replace

// problem gives an error the status and the words that the API would.
func (v *visit) problem(err error) (status int, text string) {
	p := api.Problem(v.ctx, v.c.Request.Method+" "+v.c.FullPath(), err)
	return p.GetStatus(), sentence(asFields(p.Error()))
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
