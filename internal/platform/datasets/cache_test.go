package datasets

import (
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func loadNumbers(c *table.Column) (numbers []float64, err error) {
	defer parallel.Catch(&err)
	return c.Load().Floats(), nil
}

// The chunks are deleted between two reads, so only the cache can serve the second.
func TestOpenedVersionIsCachedOnlyIfItFits(t *testing.T) {
	for bytes, fits := range map[int64]bool{1 << 20: true, 1: false} {
		f := newFixture(t)
		f.Cache(bytes)
		f.upload(appending("2024-03"), header+january+february)
		data, err := f.Open(t.Context(), f.spec(""), Latest)
		if err != nil {
			t.Fatal(err)
		}
		dti := data.Table.ByName()["dti"]
		first, err := loadNumbers(dti)
		if err != nil || !slices.Equal(first, []float64{10, 20, 30, 40}) {
			t.Fatalf("read %v, %v", first, err)
		}
		pgtest.Exec(t, f.pool, "DELETE FROM chunks")
		second, err := loadNumbers(dti)
		if cached := err == nil && slices.Equal(first, second); cached != fits {
			t.Errorf("with a cache of %d bytes, the second read gave %v, %v", bytes, second, err)
		}
	}
}
