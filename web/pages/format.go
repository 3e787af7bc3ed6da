package pages

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/words"
	"github.com/ballast-risk/ballast/web/report"
)

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// sentence makes one of a refusal's clause. A clause that begins with a name keeps its spelling.
func sentence(clause string) string {
	if first, _, _ := strings.Cut(clause, " "); strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		clause = report.Capital(clause)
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

// relative writes "3 hours ago" or "in 2 days".
func relative(t time.Time) string {
	const day = 24 * time.Hour
	gap, unit, name := time.Until(t).Abs(), time.Minute, "minute"
	switch {
	case gap < time.Minute:
		return either(time.Until(t) > 0, "within a minute", "just now")
	case gap >= 60*day:
		return t.UTC().Format(time.DateOnly)
	case gap >= day:
		unit, name = day, "day"
	case gap >= time.Hour:
		unit, name = time.Hour, "hour"
	}
	return fmt.Sprintf(either(time.Until(t) > 0, "in %s", "%s ago"), words.Count(int(gap.Round(unit)/unit), name))
}

// value is NaN for a number that is absent.
func value(number *float64) float64 {
	if number == nil {
		return math.NaN()
	}
	return *number
}

// shortHash is enough of a hash to tell it from others by eye.
func shortHash(hash string) string { return fmt.Sprintf("%.12s", hash) }

// tones gives each state its colour and its mark, so that colour is never the only sign.
var tones = map[string]string{
	"succeeded": "good", "approved": "good", "passed": "good", "green": "good", "active": "good", "delivered": "good", "matched": "good",
	"pending": "wait", "amber": "wait", "paused": "wait", "expiring": "wait",
	"queued": "busy", "running": "busy",
	"failed": "bad", "rejected": "bad", "revoked": "bad", "expired": "bad", "red": "bad", "disabled": "bad", "differed": "bad",
}

func orDash(text string) string { return cmp.Or(text, words.Undefined) }

func blankIfNil[T any](p *T) string {
	if p == nil {
		return ""
	}
	return fmt.Sprint(*p)
}
