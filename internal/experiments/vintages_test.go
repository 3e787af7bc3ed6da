package experiments

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/datasets"
)

func TestVintagesWaitWhileAnotherTableIsInMemory(t *testing.T) {
	f := newFixture(t, large)
	err := f.datasets.InTurn(t.Context(), func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_, err := f.Vintages(ctx, modeller("author"), "pd", datasets.Latest)
		return err
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("they did not wait: %v", err)
	}
	_, err = f.Vintages(t.Context(), modeller("author"), "pd", datasets.Latest)
	f.must(err)
}
