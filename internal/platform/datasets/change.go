package datasets

import "fmt"

// change is something that an upload does which is often a mistake, so that it needs confirming.
type change struct{ what, remedy string }

func changef(format string, args ...any) change { return change{what: fmt.Sprintf(format, args...)} }

// advise adds what to do if the change is a mistake.
func (c change) advise(remedy string) change {
	c.remedy = remedy
	return c
}

// of says that the change is to a column.
func (c change) of(column string) change {
	c.what = fmt.Sprintf("column %q %s", column, c.what)
	return c
}

func (c change) none() bool { return c.what == "" }

// listChanges words the first few changes, with or without their remedies.
func listChanges(changes []change, remedies bool) string {
	texts := make([]string, len(changes))
	for i, c := range changes {
		texts[i] = c.what
		if remedies && c.remedy != "" {
			texts[i] += " (" + c.remedy + ")"
		}
	}
	return firstFew(texts, "; ")
}
