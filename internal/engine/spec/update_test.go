package spec

import (
	"encoding/json"
	"strings"
	"testing"
)

const updatable = "name: pd\ncolumns: {time: issued}\noutcome: {column: y, known_after_months: 12}\nselect: {max_variables: 3, min_stability: 0.5}\n"

func TestAnUpdatesSpecParsesAgain(t *testing.T) {
	for _, update := range []string{"", "update: {half_life_months: 6}", "update: {solver: momentum, epochs: 3}"} {
		s, err := Parse([]byte(updatable + update))
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(s.Updating())
		if again, err := Parse(text); err != nil || again.Grid.Candidates() != 1 {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestUpdateSettingsAreChecked(t *testing.T) {
	for update, want := range map[string]string{
		"{solver: admm}":                "update.solver: unknown value",
		"{epochs: 3}":                   "does not apply to rls",
		"{solver: adam, batch_size: 0}": "update.batch_size: must be at least 1",
		"{half_life_months: 0}":         "update.half_life_months: must be from 1",
		"{loss: huber}":                 "only to a numeric outcome",
	} {
		if _, err := Parse([]byte(updatable + "update: " + update)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", update, err, want)
		}
	}
}
