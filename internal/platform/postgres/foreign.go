package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// urlParts splits a URL as libpq does, which allows more than net/url: several hosts, or a # in the password.
var urlParts = regexp.MustCompile(`^postgres(?:ql)?://(?:([^@/:]*)(?::([^@/]*))?@)?((?:\[[^\]/?]*\]|[^/?\[])*)(?:/([^?]*))?(?:\?(.*))?$`)

var hasPort = regexp.MustCompile(`:\d+(,|$)`)

// fileSettings make the driver read a file on this machine.
var fileSettings = []string{"passfile", "service", "servicefile", "sslcert", "sslkey", "sslrootcert"}

// driverDefaults has each setting that the driver would otherwise take from the
// environment, a service file or the home folder, at its value where there are none.
var driverDefaults = map[string]string{
	"port": "5432", "dbname": "", "password": "", "passfile": "", "connect_timeout": "0", "target_session_attrs": "any",
	"sslmode": "prefer", "sslcert": "", "sslkey": "", "sslrootcert": "", "sslpassword": "", "sslcertmode": "allow",
	"sslsni": "1", "sslnegotiation": "postgres", "channel_binding": "prefer", "require_auth": "", "krbspn": "", "krbsrvname": "",
	"min_protocol_version": "", "max_protocol_version": "",
}

// ParseForeign reads the URL of someone else's database, and takes nothing from
// this machine: the credentials here are for Ballast's own. Its errors quote no part of the URL.
func ParseForeign(text string) (*pgx.ConnConfig, error) {
	given, ok := givenSettings(text)
	if !ok || given["host"] == "" || given["user"] == "" {
		return nil, errors.New(urlHint)
	}
	for _, name := range fileSettings {
		if value, found := given[name]; found && (name != "sslrootcert" || value != "system") {
			return nil, fmt.Errorf("%s names a file on Ballast's own machine: put the password in the URL, "+
				"and use sslmode=verify-full to check the server against the system's certificates", name)
		}
	}
	pinned := url.Values{}
	for name, value := range driverDefaults {
		if _, found := given[name]; !found {
			pinned.Set(name, value)
		}
	}
	separator := "&"
	switch query := urlParts.FindStringSubmatchIndex(text)[10]; {
	case query < 0:
		separator = "?"
	case query == len(text) || strings.HasSuffix(text, "&"):
		separator = ""
	}
	config, err := pgx.ParseConfig(text + separator + pinned.Encode())
	if err != nil || misread(config) {
		return nil, errors.New(urlHint)
	}
	maps.DeleteFunc(config.RuntimeParams, func(name, _ string) bool { return given[name] == "" })
	return config, nil
}

// givenSettings returns the settings that a URL holds, still percent-encoded.
func givenSettings(text string) (given map[string]string, ok bool) {
	parts := urlParts.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	given = map[string]string{
		"user": parts[1], "password": parts[2], "host": parts[3], "port": hasPort.FindString(parts[3]), "dbname": parts[4],
	}
	maps.DeleteFunc(given, func(_, value string) bool { return value == "" })
	for pair := range strings.SplitSeq(parts[5], "&") {
		encoded, value, _ := strings.Cut(pair, "=")
		name, err := url.PathUnescape(strings.Trim(encoded, " "))
		switch {
		case err != nil:
			return nil, false
		case name == "database":
			name = "dbname"
		case name == "ssl" && value == "true":
			name = "sslmode"
		}
		given[name] = value
	}
	return given, true
}

// IsOwn reports whether conn has reached the database of own, or a standby of it. It asks
// the servers, since any number of names, addresses and poolers may lead to one.
func IsOwn(ctx context.Context, own *pgxpool.Pool, conn *pgx.Conn) (bool, error) {
	// Every role may read this catalogue, and most databases need no second question.
	var alike bool
	err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM pg_catalog.pg_class WHERE relname = 'audit_head')").Scan(&alike)
	if err != nil || !alike {
		return false, err
	}
	const identity = `SELECT system_identifier || '/' || oid FROM pg_catalog.pg_control_system(), pg_catalog.pg_database
		WHERE datname = pg_catalog.current_database()`
	var ours, theirs string
	err = errors.Join(own.QueryRow(ctx, identity).Scan(&ours), conn.QueryRow(ctx, identity).Scan(&theirs))
	return ours == theirs, err
}
