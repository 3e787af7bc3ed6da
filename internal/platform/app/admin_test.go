package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestAStartLeavesTheAdminsOtherTokensAlone(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), AdminTokenFile)
	a, err := Open(ctx, pgtest.Empty(t), nil)
	must(t, err)
	defer a.Close()
	start := func() string {
		must(t, a.KeepAdminToken(ctx, path))
		token, err := os.ReadFile(path)
		must(t, err)
		return strings.TrimSpace(string(token))
	}
	works := func(token string) bool {
		_, err := a.Auth.Authenticate(ctx, token)
		return err == nil
	}
	start()
	other, err := a.Auth.CreateToken(ctx, auth.Operator, auth.FirstAdmin, auth.TokenRequest{Name: "scripts"})
	must(t, err)

	must(t, a.Auth.RevokeToken(ctx, auth.Operator, auth.FirstAdmin, auth.DefaultToken))
	second := start()
	if !works(second) || !works(other.Token) {
		t.Error("after a revocation, the file's token and the other must work")
	}
	must(t, os.Remove(path))
	if third := start(); !works(third) || works(second) || !works(other.Token) {
		t.Error("after the file is lost, only the token that it held must stop")
	}
	own, err := a.Auth.ReplaceToken(ctx, auth.Operator, auth.FirstAdmin)
	must(t, err)
	if start(); !works(own.Token) {
		t.Error("the start revoked the token that the admin had put in the file's place")
	}
}
