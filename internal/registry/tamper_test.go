package registry_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/registry"
)

// unguarded turns off triggers, as a superuser can.
const unguarded = "SET LOCAL session_replication_role = replica; "

func TestVerifyFindsRecordsThatNoLongerMatchTheLog(t *testing.T) {
	const forgedHash = "document = '{}', sha256 = encode(sha256('{}'), 'hex')"
	for tamper, problem := range map[string]string{
		"UPDATE model_versions SET state = 'approved' WHERE version = 2":  "models/pd/versions/2/state is not as",
		"UPDATE model_versions SET expires_at = NULL":                     "models/pd/versions/1/state is not as",
		"UPDATE model_versions SET contributors = '{}' WHERE version = 2": "models/pd/versions/2 is not as",
		"UPDATE model_versions SET " + forgedHash:                         "models/pd/versions/1 is not as",
		"UPDATE model_versions SET evidence = '{}'":                       "models/pd/versions/2 is not as",
		"UPDATE reviews SET reviewer = 'validator-2'":                     "models/pd/versions/1/reviews/1 is not as",
		"UPDATE reviews SET took_effect = false":                          "models/pd/versions/1/reviews/1 is not as",
		"UPDATE model_versions SET comparisons = '[]'":                    "models/pd/versions/2 is not as",
		"UPDATE policies SET agreed_by = '{validator-2}'":                 "models/pd/policies/2 is not as",
		"DELETE FROM reviews":                                             "models/pd/versions/1/reviews/1 has been removed",
		`UPDATE policies SET rules = '{"approvals": 0}'`:                  "models/pd/policies/2 is not as",
		"UPDATE aliases SET version = 2":                                  "models/pd/aliases/champion is not as",
		"INSERT INTO aliases VALUES ('pd', 'shadow', 2)":                  "models/pd/aliases/shadow has no entry",
		"UPDATE alias_moves SET moved_at = moved_at - interval '1 day'":   "models/pd/aliases/champion/moves/1 is not as",

		// The log is cut short and its head put back, which only the records can show.
		"DELETE FROM audit_log WHERE action = 'alias.moved'; UPDATE audit_head SET (seq, hash) = (SELECT seq, hash FROM audit_log ORDER BY seq DESC LIMIT 1)": "models/pd/aliases/champion has no entry",
	} {
		f := unchecked(t, plain, plain)
		f.must(f.edit(validator, `{"expires_after_days": 30}`))
		f.crown(1)
		pgtest.Exec(t, f.pool, unguarded+tamper)
		if v := f.verify(); v.OK || !slices.ContainsFunc(v.Problems, func(p string) bool { return strings.HasPrefix(p, problem) }) {
			t.Errorf("after %s: %q", tamper, v.Problems)
		}
	}
}

func TestSealsDoNotDependOnTheSessionsTimeZone(t *testing.T) {
	f := newFixture(t, plain)
	f.must(pgx.BeginFunc(t.Context(), f.pool, func(tx pgx.Tx) error {
		_, setErr := tx.Exec(t.Context(), "SET LOCAL TimeZone = 'Asia/Kathmandu'")
		_, err := empty.Register(t.Context(), tx)
		return errors.Join(setErr, err)
	}))
}

func TestAnAlteredModelIsNotServedAndStopsNoRun(t *testing.T) {
	f := unchecked(t, plain)
	f.crown(1)
	const alter = "UPDATE model_versions SET document = document || ' '"
	if _, err := f.pool.Exec(t.Context(), alter); err == nil {
		t.Error("a version's document can be changed")
	}
	pgtest.Exec(t, f.pool, unguarded+alter)
	if _, err := f.Fetch(t.Context(), validator, registry.Ref{Model: "pd", Version: 1}); err == nil {
		t.Error("it was served")
	}
	f.add(f.draft(plain))
	equal(t, "failed gates", f.failed(2), "champion")
}
