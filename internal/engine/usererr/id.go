package usererr

import (
	"fmt"
	"regexp"
)

// NameID is how an error names the id of a row or an entity, so that WithoutIDs can find it. It starts with a space.
func NameID(id string) string { return fmt.Sprintf(" (id %.60q)", id) }

var namedID = regexp.MustCompile(` \(id "(?:[^"\\]|\\.)*"\)`)

// WithoutIDs takes the ids out of a message that is to be kept where no erasure can reach it.
func WithoutIDs(message string) string { return namedID.ReplaceAllString(message, "") }
