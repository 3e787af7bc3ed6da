package api_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/platform/access"
)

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
