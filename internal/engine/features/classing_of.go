package features

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Classing writes a variable's bins as classing by hand, for a modeller to change. What a rule sets already stands.
func (k Kept) Classing(rule spec.Rule) spec.Classing {
	if k.Type == table.Number {
		if len(rule.Cuts) == 0 {
			rule.Cuts = k.Cuts
		}
		rule.Groups, rule.Order = nil, nil // a glob's rule may be meant for text
		return rule.Classing
	}
	rule.Cuts, rule.Special = nil, nil
	if len(rule.Order) == 0 {
		rule.Shape = ""
	}
	if len(rule.Groups) == 0 {
		k.keepLevels(&rule)
	}
	rule.Groups = slices.Clone(rule.Groups)
	listed := slices.Concat(rule.Groups...)
	for _, b := range k.Bins {
		rest := slices.DeleteFunc(slices.Clone(b.Levels), func(level string) bool { return slices.Contains(listed, level) })
		if len(rest) > 0 {
			rule.Groups = append(rule.Groups, rest)
		}
	}
	return rule.Classing
}
