// Package examples holds the example specs that ballast sample writes beside its generated data.
package examples

import _ "embed"

// LGD is a spec for book.Defaults.
//
//go:embed lgd.yaml
var LGD string

// Behavioural is a spec for book.Accounts.
//
//go:embed behavioural.yaml
var Behavioural string
