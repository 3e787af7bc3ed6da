package app

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/migrations"
)

// hush is part of every secret in these tests. It is valid base64, so a signing secret can hold it.
const (
	hush          = "hushHUSHhush"
	signingSecret = "whsec_" + hush + hush
)

// filesHolding lists the files under dir that hold a text.
func filesHolding(t *testing.T, dir, text string) (found []string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(text)) {
			found = append(found, strings.TrimPrefix(path, dir))
		}
		return err
	}))
	return found
}

// fillAsReleased gives a database the schema of 0.1.0, with secrets in rows, in old row versions and in statistics.
func fillAsReleased(t *testing.T, url, warehouse, receiver string) {
	config, err := pgx.ParseConfig(url)
	must(t, err)
	database := stdlib.OpenDB(*config)
	defer database.Close()
	steps, err := goose.NewProvider(goose.DialectPostgres, database, migrations.Files)
	must(t, err)
	_, err = steps.UpTo(t.Context(), 6)
	must(t, err)
	_, err = database.ExecContext(t.Context(), fmt.Sprintf(`
		INSERT INTO connections (name, url, address, updated_by) VALUES ('warehouse', '%[1]s', '', 'admin'), ('deleted', '%[1]s', '', 'admin');
		INSERT INTO webhooks VALUES ('chat', '%[2]s', '{}', '%[3]s'), ('deleted', '%[2]s', '{}', '%[3]s');
		ANALYZE connections, webhooks;
		UPDATE connections SET address = 'warehouse';
		DELETE FROM connections WHERE name = 'deleted';
		DELETE FROM webhooks WHERE name = 'deleted'`, warehouse, receiver, signingSecret))
	must(t, err)
}

// outside is a warehouse and a webhook's receiver.
type outside struct {
	t                   *testing.T
	warehouse, receiver string // URLs that hold secrets
	requests            chan *http.Request
}

func newOutside(t *testing.T) outside {
	o := outside{t: t, warehouse: pgtest.Empty(t) + "&password=" + hush, requests: make(chan *http.Request, 10)}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short body fails its signature
		kept := r.Clone(t.Context())
		kept.Body = io.NopCloser(bytes.NewReader(body))
		o.requests <- kept
	}))
	t.Cleanup(server.Close)
	o.receiver = strings.Replace(server.URL, "//", "//user:a@"+hush+"@", 1) + "/" + hush + "?to=a@b"
	return o
}

const saveSource = "PUT /datasets/loans/source"

const source = `{"connection": "warehouse", "query": "SELECT 1 AS id"}`

// wantWorking uses the connection and the webhook.
func (o outside) wantWorking(admin, modeller apitest.Client, secret string) {
	o.t.Helper()
	modeller.URL = admin.URL
	modeller.Expect(200, saveSource, source)
	var hook struct{ Host string }
	admin.Expect(202, "POST /webhooks/chat/ping", "", &hook)
	await(o.t, "the ping", func() bool { return len(o.requests) > 0 })
	r := <-o.requests
	body, _ := io.ReadAll(r.Body)
	verifier, err := standard.NewWebhook(secret)
	must(o.t, err)
	if err := verifier.Verify(body, r.Header); err != nil || r.URL.Path != "/"+hush || r.Host != hook.Host {
		o.t.Errorf("a ping of %s reached %s%s: %v", hook.Host, r.Host, r.URL, err)
	}
	await(o.t, "its record", func() bool { return !strings.Contains(admin.Send("GET /webhooks/chat/deliveries", "").Body, "pending") })
}

func unreadable(admin apitest.Client) (names []secrets.Name) {
	var attention struct{ Secrets []secrets.Unreadable }
	admin.Expect(200, "GET /attention", "", &attention)
	for _, secret := range attention.Secrets {
		names = append(names, secret.Name)
	}
	return names
}

func TestSecretsThroughAnUpgradeARotationAndRestores(t *testing.T) {
	o, dir, backup := newOutside(t), t.TempDir(), filepath.Join(t.TempDir(), "ballast.dump")
	server, err := postgres.Start(t.Context(), filepath.Join(dir, postgresDir), postgres.Throwaway)
	must(t, err)
	fillAsReleased(t, server.URL("postgres"), o.warehouse, o.receiver)
	server.Stop()
	if before := filesHolding(t, dir, hush); len(before) < 4 {
		t.Fatalf("two tables, the statistics and the log should hold secrets, but only %v do", before)
	}

	admin, stop, err := up(t, Local{Dir: dir})
	must(t, err)
	modeller := admin.NewUser("modeller")
	o.wantWorking(admin, modeller, signingSecret)
	stop()
	if after := filesHolding(t, dir, hush); after != nil {
		t.Errorf("after the upgrade, %v hold secrets", after)
	}

	keyFile := filepath.Join(dir, SecretKeyFile)
	old, err := os.ReadFile(keyFile)
	must(t, err)
	key := secrets.NewKey()
	for _, keys := range []string{key + "\n" + string(old), key} {
		stop()
		must(t, writeSecret(keyFile, keys))
		admin, stop, err = up(t, Local{Dir: dir})
		must(t, err)
		o.wantWorking(admin, modeller, signingSecret)
	}
	must(t, Backup(t.Context(), dir, backup))
	stop()

	restored := t.TempDir()
	admin, stop, err = up(t, Local{Dir: restored, Restore: backup, Process: Process{SecretKeyFile: keyFile}})
	must(t, err)
	o.wantWorking(admin, modeller, signingSecret)
	stop()
	if found := append(filesHolding(t, restored, hush), filesHolding(t, restored, key)...); found != nil {
		t.Errorf("the backup has put secrets in %v", found)
	}

	// Without the flag, it has a new key of its own.
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	admin, stop, err = up(t, Local{Dir: restored})
	must(t, err)
	modeller.URL = admin.URL
	if names := fmt.Sprint(unreadable(admin)); names != "[connections/warehouse webhooks/chat]" {
		t.Errorf("to enter again: %s", names)
	}
	if home := homePage(t, admin); !strings.Contains(home, "The URL of webhooks/chat must be entered again") {
		t.Errorf("the home page is %s", home)
	}
	if reply := modeller.Expect(409, saveSource, source).Body; !strings.Contains(reply, "key_missing") {
		t.Errorf("using the connection gave %s", reply)
	}
	var hook struct{ Secret string }
	admin.Expect(200, "PUT /connections/warehouse", `{"url": "`+o.warehouse+`"}`)
	admin.Expect(201, "PUT /webhooks/chat", `{"url": "`+o.receiver+`"}`, &hook)
	o.wantWorking(admin, modeller, hook.Secret)
	if names := unreadable(admin); names != nil {
		t.Errorf("still to enter again: %s", names)
	}
	stop()
	if !strings.Contains(log.String(), "PUT /connections/warehouse") || strings.Contains(log.String(), hush) {
		t.Errorf("the log is %s", &log)
	}
	if found := append(filesHolding(t, restored, hush), filesHolding(t, restored, hook.Secret)...); found != nil {
		t.Errorf("new secrets are in %v", found)
	}
}

func homePage(t *testing.T, admin apitest.Client) string {
	var link auth.Link
	admin.Expect(201, "POST /users/admin/link", "", &link)
	jar, _ := cookiejar.New(nil)
	site := strings.TrimSuffix(admin.URL, api.Prefix)
	response, err := (&http.Client{Jar: jar}).Post(site+link.Path, "", nil)
	must(t, err)
	response.Body.Close()
	response, err = (&http.Client{Jar: jar}).Get(site + "/")
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}

func TestAnUpgradeWithoutAKeyChangesNothing(t *testing.T) {
	url := pgtest.Empty(t)
	fillAsReleased(t, url, hush, hush)
	if _, err := Open(t.Context(), url, nil); !errors.Is(err, secrets.ErrKeyNeeded) {
		t.Fatalf("got %v", err)
	}
	database, err := postgres.Connect(t.Context(), url)
	must(t, err)
	defer database.Close()
	if pgtest.Count(t, database.Pool, "goose_db_version WHERE version_id > 6") > 0 {
		t.Error("it was migrated")
	}

	// With no secret to lose it starts, and stores none.
	pgtest.Exec(t, database.Pool, "DELETE FROM connections; DELETE FROM webhooks")
	a, err := Open(t.Context(), url, nil)
	must(t, err)
	defer a.Close()
	_, err = a.Datasets.SaveConnection(t.Context(), auth.Operator, "warehouse", pgtest.Empty(t))
	if err == nil || !strings.Contains(err.Error(), secrets.KeyVariable) || pgtest.Count(t, a.pool, "connections") > 0 {
		t.Errorf("saving a connection gave %v", err)
	}
}

func TestARoleThatOnlyOwnsItsDatabaseCanUpgradeIt(t *testing.T) {
	pool := pgtest.New(t)
	pgtest.Exec(t, pool, "CREATE ROLE plain LOGIN")
	pgtest.Exec(t, pool, "CREATE DATABASE owned OWNER plain")
	url := pool.Config().ConnString() + "&user=plain&dbname=owned"
	fillAsReleased(t, url, hush, hush)
	a, err := Open(t.Context(), url, pgtest.Keys)
	must(t, err)
	defer a.Close()
	if plain, err := pgtest.Keys.Get(t.Context(), a.pool, secrets.OfConnection("warehouse")); err != nil || string(plain) != hush {
		t.Errorf("the connection's URL is %q: %v", plain, err)
	}
	if _, err := a.Datasets.SaveConnection(t.Context(), auth.Operator, "own", url); err == nil || !strings.Contains(err.Error(), "leads to") {
		t.Errorf("saving its own database gave %v", err)
	}
}

func TestKeysComeFromOneVariableOrFile(t *testing.T) {
	for text, want := range map[string]int{"": 0, secrets.NewKey() + "," + secrets.NewKey(): 2} {
		t.Setenv(secrets.KeyVariable, text)
		if keys, err := (Process{}).keys(); err != nil || len(keys) != want {
			t.Errorf("got %d keys, want %d: %v", len(keys), want, err)
		}
	}
	t.Setenv(secrets.KeyVariable, hush)
	for _, p := range []Process{{}, {SecretKeyFile: "keys"}} {
		if _, err := p.keys(); err == nil || !strings.Contains(err.Error(), secrets.KeyVariable) || strings.Contains(err.Error(), hush) {
			t.Errorf("got %v", err)
		}
	}
}
