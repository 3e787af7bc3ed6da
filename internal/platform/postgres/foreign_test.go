package postgres_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
)

// describe gives all that a URL's parsing decides. No test here connects.
func describe(t *testing.T, url string) string {
	t.Helper()
	c, err := postgres.ParseForeign(url)
	if err != nil {
		t.Fatalf("%s: %v", url, err)
	}
	text := fmt.Sprintf("%s:%s@%s:%d/%s %v", c.User, c.Password, c.Host, c.Port, c.Database, c.RuntimeParams)
	if c.TLSConfig != nil {
		text += fmt.Sprint(" verified:", !c.TLSConfig.InsecureSkipVerify)
	}
	return text + fmt.Sprint(" | ", len(c.Fallbacks), c.ValidateConnect == nil, c.ConnectTimeout, c.SSLCertMode, c.SSLNegotiation,
		c.ChannelBinding, c.RequireAuth, c.MaxProtocolVersion, c.KerberosSpn)
}

func TestAForeignURLTakesNothingFromThisMachine(t *testing.T) {
	// The readings are those of "Connection URIs" in Postgres's manual.
	urls := map[string]string{
		"postgres://reader@db.invalid":                                  "reader:@db.invalid:5432/ map[] verified:false",
		"postgres://reader:@db.invalid:/?":                              "reader:@db.invalid:5432/ map[] verified:false",
		"postgresql://reader:a#b?c+%40@[::1]:6/loans?sslmode=disable&":  "reader:a#b?c+@@::1:6/loans map[] |",
		"postgres://reader@a.invalid,b.invalid:7/loans?ssl=true":        "reader:@a.invalid:5432/loans map[] verified:false | 1",
		"postgres:///?host=/run&user=r&database=d&search_path=risk":     "r:@/run:5432/d map[search_path:risk] |",
		"postgres://reader@db.invalid?sslrootcert=system&pass%77ord=pw": "reader:pw@db.invalid:5432/ map[] verified:true",
	}
	clean := map[string]string{}
	for url, want := range urls {
		if clean[url] = describe(t, url); !strings.HasPrefix(clean[url], want) {
			t.Errorf("%s: got %s, want %s", url, clean[url], want)
		}
	}

	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, ".postgresql"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		".pgpass": "*:*:*:*:from-pgpass", ".pg_service.conf": "[own]\npassword=from-service\nkrbspn=own\nrole=own",
		// The driver would refuse these if it read them.
		".postgresql/postgresql.crt": "x", ".postgresql/postgresql.key": "x", ".postgresql/root.crt": "x",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, variables := range []string{
		"HOME=" + home,
		"PGSERVICE=own",
		"PGPASSWORD=own PGHOST=own.invalid PGPORT=9 PGUSER=own PGDATABASE=own PGOPTIONS=-cx=y PGTZ=UTC PGAPPNAME=own PGSSLMODE=disable " +
			"PGSSLKEY=/own PGSSLCERT=/own PGSSLROOTCERT=/own PGSSLCERTMODE=require PGSSLNEGOTIATION=direct PGCONNECT_TIMEOUT=9 " +
			"PGTARGETSESSIONATTRS=primary PGCHANNELBINDING=require PGREQUIREAUTH=gss PGMINPROTOCOLVERSION=3.2 PGPASSFILE=" + home + "/.pgpass",
	} {
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		for url, want := range clean {
			if got := describe(t, url); got != want {
				t.Errorf("with %.20s, %s: got %s, want %s", variables, url, got, want)
			}
		}
	}
}

func TestAForeignURLNamesItsHostAndUserAndNoFile(t *testing.T) {
	const base = "postgres://reader@db.invalid/loans?"
	refusals := map[string]string{
		"postgres://db.invalid/loans": "USER", "postgres://reader@/loans": "HOST", base + "host=": "HOST", "host=db.invalid user=reader": "HOST",
		base + "pass%66ile=x": "passfile names a file", base + " sslkey =x": "sslkey names a file",
	}
	for _, name := range []string{"passfile", "service", "servicefile", "sslcert", "sslkey", "sslrootcert"} {
		refusals[base+name+"=x"] = name + " names a file"
	}
	for url, want := range refusals {
		if _, err := postgres.ParseForeign(url); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}
