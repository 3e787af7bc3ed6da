package decisions

import (
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestARowTakesTheDecisionThatItsOutcomeTests(t *testing.T) {
	var made []logged
	for i, day := range []string{"2024-02-10", "2024-02-20", "2024-05-01"} {
		at, _ := time.Parse(time.DateOnly, day)
		made = append(made, logged{At: at, Version: i + 1})
	}
	for _, c := range []struct {
		month  string
		recurs bool
		want   int // 0 for none
	}{
		{"2024-01", false, 1}, {"2024-02", false, 2}, {"2024-04", false, 2}, {"2024-06", false, 3},
		{"2024-01", true, 0}, {"2024-02", true, 2}, {"2024-04", true, 0}, {"2024-05", true, 3},
	} {
		month, _ := table.ParseMonth(c.month)
		if d, ok := decisionFor(made, month, c.recurs); ok != (c.want > 0) || ok && d.Version != c.want {
			t.Errorf("%+v: got decision %d, %t", c, d.Version, ok)
		}
	}
}

func TestAFullQueueDropsShadowsAndNeverWaits(t *testing.T) {
	var q shadowQueue
	for range 5 {
		q.add(Batch{Records: make([]map[string]any, 2), FileBytes: shadowBytes / 3}, key{})
	}
	if waiting, dropped := q.take(); len(waiting) != 2 || dropped != 6 {
		t.Errorf("%d requests wait, and %d decisions were dropped", len(waiting), dropped)
	}
}
