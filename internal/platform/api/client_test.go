package api_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
)

// The list is that of the release's own OpenAPI document.
func TestReleasedSchemasKeepTheirNames(t *testing.T) {
	released, err := os.ReadFile("testdata/schemas-0.1.0.txt")
	if err != nil {
		t.Fatal(err)
	}
	schemas := api.OpenAPI().Components.Schemas.Map()
	for name := range strings.FieldsSeq(string(released)) {
		if schemas[name] == nil {
			t.Errorf("the OpenAPI document has lost %s: if its type moved, add it to releasedNames", name)
		}
	}
}

// The program in testdata/client is a module of its own, which pins the generator.
func TestAGeneratedClientPassesTheMonthlyRound(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/client")); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{
		"openapi.json": []byte(f.nobody.Expect(200, "GET /openapi.json", "").Body),
		"loans.csv":    book.CSV(book.Generate(book.Options{Rows: 2000, Months: 40, Seed: 2, End: 2024 * 12})),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	defer f.work(t)()
	for _, args := range [][]string{
		{"tool", "oapi-codegen", "-generate", "types,client", "-package", "main", "-o", "client.go", "openapi.json"},
		{"run", ".", f.nobody.URL, f.as[access.Modeller].Token, f.as[access.Validator].Token, f.as[access.Client].Token},
	} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
	}
}
