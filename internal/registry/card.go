package registry

import (
	"encoding/json"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// layoutOf hashes the bins of each of a card's variables, without their points.
func layoutOf(m *model.Model) map[string]string {
	layout := map[string]string{}
	for _, p := range m.Predictors {
		var bins [][]string
		for _, b := range p.Bins {
			bins = append(bins, append([]string{b.Label}, b.Levels...))
		}
		text, _ := json.Marshal(bins) // strings
		name := p.Name
		if p.Segment != "" {
			name += " in the scorecard for " + p.Segment
		}
		layout[name] = hash(text)
	}
	return layout
}

// checkCard holds a kept card that has changed in more than its points. It compares the
// cards themselves, since a fit can also drop a variable or give a new level a bin.
func (r *retrain) checkCard() {
	is, was := r.Profile.Card, r.precedentProfile.Card
	if is == nil && was == nil {
		return
	}
	if changed := changedKeys(was, is); changed != nil {
		r.hold("Its scorecard differs from that of version %d in %s.", r.precedent.Version, words.List(changed))
	}
	if r.Lineage.Kept != r.champion.Version {
		r.hold("It did not start from the scorecard of the champion, version %d.", r.champion.Version)
	}
}
