package migrations

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// released holds the SHA-256 of each step as it was released. A database that has
// taken a step never takes it again, so an edit would reach new databases alone.
var released = map[string]string{
	// 0.1.0
	"001_access.sql":      "3eda4c478f057bed8a82ecbcc7f7e419a1a76cf487131b23ac2026a42d4622f4",
	"002_datasets.sql":    "8616b9b55acf9ee02da5d9323b97713959711467107b8e437fbb97528cdcfeaa",
	"003_experiments.sql": "1d1cbc924e31481c0c6dc56320f78f10e204570e6927978432b5b7cde596e16f",
	"004_registry.sql":    "aaa4f20549771a8d17df70b991e0e4eaf08431ebaa76b024b76b77df53506df4",
	"005_webhooks.sql":    "55a0aaa5ed3b3522ff427ace3b633854630958c44dc84add3c23d4cc9a55c740",
	"006_monitoring.sql":  "642c78c50d5384fc0ce9404e947961fb7cd627493d3862ba1b77fe87fb09b072",
}

func TestReleasedStepsNeverChange(t *testing.T) {
	for name, want := range released {
		text, err := Files.ReadFile(name)
		if err != nil {
			t.Error(err)
		} else if fmt.Sprintf("%x", sha256.Sum256(text)) != want {
			t.Errorf("%s has changed since its release: undo that, and add a new step", name)
		}
	}
}
