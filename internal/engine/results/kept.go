package results

import (
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// keptCard is null unless the run had a champion's card to start from.
func keptCard(k *record.Kept) object {
	if k == nil {
		return nil
	}
	changes := []object{}
	for _, c := range k.Changes {
		o := object{"kind": c.Kind, "variable": orNull(c.Variable), "replaces": orNull(c.Replaces), "gain": nil, "standard_error": nil}
		if c.Tested() {
			o["gain"], o["standard_error"] = metrics.Defined(c.Gain), metrics.Defined(c.SE)
		}
		changes = append(changes, o)
	}
	return object{"sha256": k.SHA256, "why": orNull(k.Why), "changes": changes, "regraded": append([]record.Regrading{}, k.Regraded...)}
}
