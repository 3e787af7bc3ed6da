// Package refusal holds the errors that are meant for users. Any other error is
// a fault of the server, and is logged instead of shown.
package refusal

import (
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// Kind says why a request was refused. It is also an error, for errors.Is.
type Kind string

const (
	Unauthenticated Kind = "unauthenticated"
	Forbidden       Kind = "forbidden"
	NotFound        Kind = "not found"
	Conflict        Kind = "conflict" // fine in itself, but not in the present state
	Gone            Kind = "gone"
	TooLarge        Kind = "too large"
	Invalid         Kind = "invalid"
	Throttled       Kind = "throttled" // it ends if the caller waits
)

func (k Kind) Error() string { return string(k) }

// Error is a refusal. Its message names the cause, the place and the way out.
// Its code and field, if it has them, are those of the usererr.Error that it wraps.
type Error struct {
	Kind  Kind
	cause error
}

func (e *Error) Error() string   { return e.cause.Error() }
func (e *Error) Unwrap() []error { return []error{e.Kind, e.cause} }

// Errorf returns a refusal of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, cause: fmt.Errorf(format, args...)}
}

// Coded returns a refusal of this kind that clients can tell from others by its code, and that blames a field.
func (k Kind) Coded(code usererr.Code, field, format string, args ...any) error {
	return k.Wrap(code.Errorf(field, format, args...))
}

// Setting refuses the value of a parameter or of a body's field.
func Setting(field, format string, args ...any) error {
	return Invalid.Coded(usererr.InvalidSetting, field, format, args...)
}

// Wrap makes a refusal of an error that is already worded for users, as the
// engine's are. It returns nil for nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Kind: k, cause: err}
}

// IfNoRows turns a query's empty result into a NotFound, and returns any other
// error as it is.
func IfNoRows(err error, format string, args ...any) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return NotFound.Errorf(format, args...)
	}
	return err
}

// CheckName refuses a name that could not stand in a URL's path.
func CheckName(of, name string) error {
	if err := spec.CheckName(name); err != nil {
		return Invalid.Errorf("naming %s: %w", of, err)
	}
	return nil
}

// CheckEmail refuses anything but one bare address.
func CheckEmail(field, address string) error {
	const longest = 254 // RFC 5321, section 4.5.3.1.3
	parsed, err := mail.ParseAddress(address)
	if err != nil || parsed.Address != address || len(address) > longest {
		return Setting(field, "`%s` is not a mail address: write it as NAME@DOMAIN", field)
	}
	return nil
}

// CheckSite refuses anything but the address of a server's pages, which are always at the root of their host.
func CheckSite(field, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || strings.TrimSuffix(address, "/") != u.Scheme+"://"+u.Host {
		return Setting(field, "`%s` is not the address at which people open Ballast: write it as https://HOST", field)
	}
	return nil
}
