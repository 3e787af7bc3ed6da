package features

import (
	"cmp"
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// screenColumn excludes dates, protected attributes and leaks. These are faults of a column,
// not of a fold, so each is judged once; leaving it out can flatter no fold.
func (e *Encoder) screenColumn(s *source, leaks *leakTest, dates *dateTest) (notices notice.List) {
	name := s.column.Name
	if s.column.Type == table.Date {
		s.excluded = s.drop(CodeDate,
			"it is a date, and later rows fall outside any range of dates that was learned; supply a duration instead")
		return nil
	}
	if names.Protected(name) {
		if !e.settings.Names(name) {
			s.excluded = s.drop(CodeProtected, "by its name it is a protected attribute")
			notices.Add(CodeProtected, name, "%s is left out because %s. "+
				"List it in columns.audit to see results by it, or name it in features.include to predict from it.",
				name, s.excluded.Reason)
			return notices
		}
		notices.Add(CodeProtected, name,
			"%s is, by its name, a protected attribute. It is used because features.include names it.", name)
	}
	strength, evidence := leaks.check(s.column)
	fault := "all but gives the outcome away: " + evidence
	if strength != givesAway {
		if partial := cmp.Or(leaks.checkParts(s.column), dates.check(s.column)); partial != "" {
			strength = givesAway
			// Sparse columns are often words, of which many honestly rule a class out.
			if _, _, sparse := s.column.Sparse(); sparse {
				strength = suspect
			}
			fault = "seems to be known only after the decision: " + partial
		} else {
			fault = "is very strong: " + evidence
		}
	}
	if strength == ordinary {
		return notices
	}
	code, sequel := e.admit(s, strength, fault)
	notices.Add(code, name, "%s %s. %s", name, fault, sequel)
	return notices
}

// admit decides on a column that tells the outcome unusually well. It returns the code of
// its notice, and a sentence on what follows.
func (e *Encoder) admit(s *source, strength strength, fault string) (code, sequel string) {
	word := fmt.Sprintf("features.rules.%s.known_at_decision", s.column.Name)
	switch {
	case strength == givesAway && !e.settings.Names(s.column.Name):
		s.excluded = s.drop(CodeLeak, "it %s", fault)
		return CodeLeak, "It is left out. If it is known when the decision is made, name it in features.include and set " + word + "."
	case s.rule.KnownAtDecision:
		return CodeKnown, "The spec gives the modeller's word that it is known when the decision is made."
	case strength == givesAway:
		return CodeLeak, "It is used because features.include names it, and fails the leaks gate unless " + word + " is true."
	case strength == suspect:
		return CodeLeak, "Exclude it, or set " + word + " if it is known when the decision is made; otherwise it fails the leaks gate."
	}
	return CodeStrong, "Check that it is known when the decision is made."
}
