// Package releases keeps a backup made by each release, with what that release
// answered about it, and tests that today's build opens each one whole.
// The program in freeze makes them. Once made, they are never rewritten.
package releases

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// The files in a release's folder under testdata.
const (
	BackupFile  = "backup.dump"
	AnswersFile = "answers.json"
)

// The secrets in a backup are test values.
const (
	Password      = "a password for tests"
	WebhookSecret = "whsec_YSB3ZWJob29rIHNlY3JldCBmb3IgdGVzdHM="   // "a webhook secret for tests"
	SecretKey     = "YSBrZXkgZm9yIHRlc3RzLCBvZiAzMiBieXRlcy4uLi4=" // "a key for tests, of 32 bytes...."
)

// SetSecret stores a secret of a server that has SecretKey.
func SetSecret(ctx context.Context, conn *pgx.Conn, name secrets.Name, text string) error {
	keys, err := secrets.ParseKeys(SecretKey)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return keys.Put(ctx, tx, name, []byte(text)) })
}

// SetWebhook has the backup's webhook send to url, and sign with WebhookSecret.
func SetWebhook(ctx context.Context, conn *pgx.Conn, url string) error {
	return SetSecret(ctx, conn, secrets.OfWebhook("events"), fmt.Sprintf(`{"url": %q, "secret": %q}`, url, WebhookSecret))
}

// Token returns the text of a user's token.
func Token(user, name string) string { return "ballast_test_" + user + "_" + name }

// Reader is the user who asked for the answers. It holds every staff role.
const Reader = "reader-1"

// Answers is what a release said of the server that it then backed up.
type Answers struct {
	EngineRevision int
	AuditHead      string
	Records        json.RawMessage // the body of each scoring request
	Loans          []string        // the HashRows of each version of the dataset "loans"
	Replies        []Reply
}

// Reply is the answer to one request, such as "GET /runs/1". With neither
// JSON nor SHA256, its body is drawn afresh by each build.
type Reply struct {
	Request string
	Status  int
	JSON    json.RawMessage `json:",omitempty"`
	SHA256  string          `json:",omitempty"` // of a stored file
}

// Hash returns the SHA-256 of a file.
func Hash(file string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(file))) }

// HashRows hashes the lines of a CSV file, in whatever order they come.
func HashRows(file string) string {
	return Hash(strings.Join(slices.Sorted(strings.Lines(file)), ""))
}
