package features

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// screenColumn excludes dates, protected attributes and leaks. These are faults of a column,
// not of a fold, so each is judged once; leaving it out can flatter no fold.
func (e *Encoder) screenColumn(s *source, sc screen) (notices notice.List) {
	name := s.column.Name
	if s.column.Type == table.Date {
		s.excluded = s.drop(CodeDate,
			"it is a date, and later rows fall outside any range of dates that was learned; supply a duration instead")
		return nil
	}
	if why := sc.protected(name); why != "" {
		if !e.settings.Names(name) {
			s.excluded = s.drop(CodeProtected, "%s", why)
			notices.Add(CodeProtected, name, "%s is left out because %s. "+
				"List it in columns.audit to see results by it, or name it in features.include to predict from it.",
				name, s.excluded.Reason)
			return notices
		}
		notices.Add(CodeProtected, name, "%s is used because features.include names it, though %s.", name, why)
	}
	v := sc.judge(s.column)
	if v.strength == ordinary {
		return notices
	}
	code, advice := e.admit(s, v.strength, v.fault)
	notices.Add(code, name, "%s %s. %s", name, v.fault, advice)
	return notices
}

// admit decides on a column that tells the outcome unusually well. It returns the code of
// its notice, and a sentence on what follows.
func (e *Encoder) admit(s *source, strength strength, fault string) (code, advice string) {
	key := fmt.Sprintf("features.rules.%s.known_at_decision", s.column.Name)
	switch {
	case strength == givesAway && !e.settings.Names(s.column.Name):
		s.excluded = s.drop(CodeLeak, "it %s", fault)
		return CodeLeak, "It is left out. If it is known when the decision is made, name it in features.include and set " + key + "."
	case s.rule.KnownAtDecision:
		return CodeKnown, "The spec gives the modeller's word that it is known when the decision is made."
	case strength == givesAway:
		return CodeLeak, "It is used because features.include names it, and fails the leaks gate unless " + key + " is true."
	case strength == suspect:
		return CodeLeak, "Exclude it, or set " + key + " if it is known when the decision is made; otherwise it fails the leaks gate."
	}
	return CodeStrong, "Check that it is known when the decision is made."
}
