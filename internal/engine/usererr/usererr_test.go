package usererr

import (
	"fmt"
	"slices"
	"testing"
)

func TestACodeAndFieldSurviveWrapping(t *testing.T) {
	err := fmt.Errorf("loans.csv: %w", AmbiguousCell.Errorf("decimal", "set `decimal`"))
	if code, field := CodeAndField(err); code != AmbiguousCell || field != "decimal" {
		t.Errorf("got %q and %q", code, field)
	}
}

func TestOnlySettingsAreRenamed(t *testing.T) {
	sheet := Setting{Name: "sheet", Value: "Q1 `new` \"loans\""}
	const column = "a \" and `sheet`"
	message := fmt.Sprintf("column %q: set %s and `unknown`, as `ballast init` does, or %s", column, sheet, sheet)

	got := NameSettings(message, func(s Setting) string { return map[Setting]string{sheet: "SHEET", {Name: "sheet"}: "WRONG"}[s] })
	if want := fmt.Sprintf("column %q: set SHEET and `unknown`, as `ballast init` does, or SHEET", column); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if got := Settings(message); !slices.Equal(got, []Setting{sheet, {Name: "unknown"}}) {
		t.Errorf("the settings are %v", got)
	}
}
