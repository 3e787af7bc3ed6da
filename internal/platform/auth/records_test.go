package auth

import (
	"fmt"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestFailedSignInsAndLockoutsAreRecordedWithinABound(t *testing.T) {
	f := newFixture(t)
	must(f.Authenticate(t.Context(), f.token))
	changes := pgtest.Count(t, f.pool, "audit_head, generate_series(1, seq - notes)")
	for i := range 3 * maxAttempts {
		_, _ = f.SignIn(t.Context(), name, "wrong")
		_, _ = f.SignIn(t.Context(), fmt.Sprint("a-password-", i), "wrong")
	}
	for rows, want := range map[string]int{
		"audit_log WHERE action = 'sign_in.failed' AND subject = 'users/validator-1'": maxAttempts,
		"audit_log WHERE action = 'sign_in.locked' AND subject = 'users/validator-1'": 1,
		"audit_log WHERE action = 'sign_in.failed' AND subject = 'users'":             1,
		"audit_log WHERE audit_log::text LIKE '%a-password%'":                         0,
		"audit_head, generate_series(1, seq - notes)":                                 changes,
	} {
		if got := pgtest.Count(t, f.pool, rows); got != want {
			t.Errorf("%s: got %d, want %d", rows, got, want)
		}
	}
}

func TestACredentialKnowsWhoElseCouldHoldIt(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	issuedWith := func(by access.User, token string) access.User {
		return must(f.Authenticate(ctx, must(f.CreateToken(ctx, by, name, TokenRequest{Name: token})).Token))
	}
	byToken := must(f.Authenticate(ctx, f.token))
	link := must(f.UseLink(ctx, f.code()))
	byLink := must(f.Resume(ctx, link.Secret)).User
	expect(t, "setting a password", f.SetPassword(ctx, link.Secret, "", password), nil)
	byPassword := must(f.Resume(ctx, must(f.SignIn(ctx, name, password)).Secret)).User

	got := fmt.Sprint(byToken.Issuers, issuedWith(byToken, "a").Issuers, byLink.Issuers, issuedWith(byLink, "b").Issuers,
		byPassword.Issuers, issuedWith(byPassword, "c").Issuers)
	if want := "[admin-1] [admin-1] [admin-1] [admin-1] [] []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
