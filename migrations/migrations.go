// Package migrations holds Ballast's database schema, as goose steps.
package migrations

import "embed"

// Files are the steps, in the order of their names.
//
//go:embed *.sql
var Files embed.FS
