// Package migrations holds Ballast's database schema, as goose steps.
package migrations

import (
	"embed"

	"github.com/pressly/goose/v3"
)

// Files are the steps, in the order of their names.
//
//go:embed *.sql
var Files embed.FS

// Latest returns the number of the last step.
func Latest() (int64, error) {
	steps, err := Files.ReadDir(".")
	if err != nil {
		return 0, err
	}
	return goose.NumericComponent(steps[len(steps)-1].Name())
}
