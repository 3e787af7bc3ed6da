// Package usererr describes the errors that a user can correct. Each has a stable
// code for programs, the field at fault, and a message that gives the cause and
// the way out. A message refers to settings in the notation of [Setting].
package usererr

import (
	"errors"
	"fmt"
)

// Code says what went wrong. Clients depend on codes, so a released one never changes.
type Code string

// The codes. docs/reference/api.md lists them for users.
const (
	InvalidSetting    Code = "invalid_setting"
	MissingSetting    Code = "missing_setting"
	InvalidSpec       Code = "invalid_spec"
	InvalidFile       Code = "invalid_file"
	InvalidCell       Code = "invalid_cell"
	AmbiguousCell     Code = "ambiguous_cell"
	InvalidRecords    Code = "invalid_records"
	NeedsConfirmation Code = "needs_confirmation"
	GatesFailed       Code = "gates_failed"
	StaleReview       Code = "stale_review"
	NewInputs         Code = "new_inputs"
)

// Error gives a code and a field to an error that is worded for users.
type Error struct {
	Code  Code
	Field string // the setting to correct, as the API or a spec names it; empty if there is none
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error with this code that blames a field.
func (c Code) Errorf(field, format string, args ...any) error {
	return &Error{Code: c, Field: field, Err: fmt.Errorf(format, args...)}
}

// CodeAndField returns those of the outermost Error in err's chain. Both are empty if it has none.
func CodeAndField(err error) (code Code, field string) {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code, e.Field
	}
	return "", ""
}
