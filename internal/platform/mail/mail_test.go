package mail

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/mail/smtptest"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	admin    = access.User{Name: "admin-1", Roles: []string{access.Admin}}
	envelope = Envelope{From: "ballast@example.com", Site: "https://ballast.example.com/"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture does a runner's work by hand, so that a test can repeat any step of it.
type fixture struct {
	*Service
	t      *testing.T
	server *smtptest.Server
}

func newFixture(t *testing.T) fixture {
	f := fixture{New(pgtest.New(t), pgtest.Keys), t, smtptest.Start(t, nil, false)}
	must(f.Save(t.Context(), admin, Setup{"smtp://" + f.server.Address + "?tls=off", envelope}))
	return f
}

// withStaff adds a version that modeller-1 and both-1 had a hand in, and a scheduled run of a spec by modeller-1.
func (f fixture) withStaff() fixture {
	pgtest.Exec(f.t, f.pool, `
		INSERT INTO users (name, roles, disabled) VALUES ('modeller-1', '{modeller}', false), ('modeller-2', '{modeller}', false),
			('both-1', '{modeller,validator}', false), ('validator-1', '{validator}', false), ('validator-2', '{validator}', true),
			('viewer-1', '{viewer}', false), ('client-1', '{client}', false);
		UPDATE users SET email = name || '@example.com';
		INSERT INTO users (name, roles) VALUES ('validator-3', '{validator}');
		INSERT INTO models (name, version) VALUES ('pd', 1);
		INSERT INTO model_versions (model, version, sha256, document, lineage, contributors, evidence, training, held)
			VALUES ('pd', 1, '', '', '{}', '{modeller-1,both-1}', '{}', '', '');
		INSERT INTO experiments (name) VALUES ('pd');
		INSERT INTO spec_revisions (experiment, revision, spec, sha256, dataset, outcome_column, time_column, id_column, created_by)
			VALUES ('pd', 1, '', '', 'loans', '', '', '', 'modeller-1');
		INSERT INTO runs (experiment, revision, dataset, started_by) VALUES ('pd', 1, 'loans', '(scheduler)')`)
	return f
}

// emit announces an event, and does each job twice, as runners may.
func (f fixture) emit(event string, data map[string]any) []smtptest.Message {
	ctx := f.t.Context()
	data["model"], data["version"] = "pd", 1
	must(0, pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error { return webhooks.Emit(ctx, tx, event, data) }))
	var n jobs.Notify
	must(0, f.pool.QueryRow(ctx, "DELETE FROM river_job WHERE kind = 'notify' RETURNING args").Scan(&n))
	must(0, errors.Join(f.notify(ctx, n), f.notify(ctx, n)))
	queued := must(f.pool.Query(ctx, "DELETE FROM river_job WHERE kind = 'mail' RETURNING (args->>'message')::bigint"))
	var runners sync.WaitGroup
	for _, id := range slices.Repeat(must(pgx.CollectRows(queued, pgx.RowTo[int64])), 2) {
		runners.Go(func() { must(0, f.deliver(ctx, id, false)) })
	}
	runners.Wait()
	return f.server.Take(0)
}

func readersOf(messages []smtptest.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, m.To...)
	}
	slices.Sort(all)
	return strings.ReplaceAll(strings.Join(all, " "), "@example.com", "")
}

func (f fixture) last() Message {
	return must(f.Messages(f.t.Context(), admin, page.Request{})).Items[0]
}

// attempt sends a test message once.
func (f fixture) attempt(last bool) (Message, error) {
	must(0, f.Try(f.t.Context(), admin, Trial{"team@example.com"}))
	err := f.deliver(f.t.Context(), f.last().ID, last)
	return f.last(), err
}

func TestEachEventReachesThoseWhoMustActOnce(t *testing.T) {
	type data = map[string]any
	f := newFixture(t).withStaff()
	for _, c := range []struct {
		event             string
		data              data
		to, subject, path string
	}{
		{webhooks.VersionPending, data{}, "validator-1", "Version 1 of pd awaits review", "/models/pd/versions/1"},
		{webhooks.AlertRaised, data{"level": "red"}, "both-1 modeller-1 validator-1", "Version 1 of pd has a red alert", "/models/pd/monitoring"},
		{webhooks.AlertRaised, data{"level": "amber"}, "", "", ""},
		{webhooks.RunFailed, data{"run": 1, "experiment": "pd"}, "modeller-1", "Run 1 of pd failed", "/runs/1"},
		{
			webhooks.VersionExpiring, data{"owners": []string{"modeller-1", "client-1"}, "aliases": []string{"champion"}},
			"both-1 modeller-1 validator-1", "Version 1 of pd expires soon", "/models/pd/versions/1",
		},
		{webhooks.VersionExpired, data{"owners": []string{"modeller-1"}}, "modeller-1", "Version 1 of pd has expired", "/models/pd/versions/1"},
		{webhooks.VersionExpired, data{"owners": []string{"validator-2"}}, "both-1 validator-1", "Version 1 of pd has expired", "/models/pd/versions/1"},
		{
			webhooks.FindingOverdue, data{"finding": 3, "title": "Late\r\nBcc: x", "owners": []string{"Modeller-2", "A team", "validator-1"}},
			"modeller-2 validator-1", "Finding 3 on pd is overdue", "/models/pd/findings",
		},
		{webhooks.AliasMoved, data{}, "", "", ""},
	} {
		messages := f.emit(c.event, c.data)
		testkit.Equal(t, "the readers of "+c.event, readersOf(messages), c.to)
		for _, m := range messages {
			testkit.Equal(t, "the subject", m.Header.Get("Subject"), "[Ballast] "+c.subject)
			if !strings.HasSuffix(m.Body, "\nhttps://ballast.example.com"+c.path+"\n") {
				t.Errorf("%s has no link: %q", c.event, m.Body)
			}
		}
	}

	// Under single sign-on, only validator-1 is still vouched for, though the provider may be down.
	pgtest.Exec(t, f.pool, `INSERT INTO single_sign_on (settings) VALUES ('{"issuer": "i"}');
		UPDATE users SET issuer = 'i', subject = name WHERE name IN ('both-1', 'validator-1');
		UPDATE users SET confirmed_until = now() - interval '1 hour' WHERE name = 'validator-1';
		UPDATE mail_settings SET copy_to = 'team@example.com'`)
	testkit.Equal(t, "the readers", readersOf(f.emit(webhooks.AlertRaised, data{"level": "red"})), "team validator-1")
}

func TestAReviewsLetterSaysWhatNeedsAnOverride(t *testing.T) {
	m := newFixture(t).withStaff().emit(webhooks.VersionPending, map[string]any{"to_override": []string{"Score PSI", "Open high finding"}})[0]
	if !strings.Contains(m.Body, "an override of: Score PSI and Open high finding.") {
		t.Errorf("got %q", m.Body)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "额度 <b>=41\n.\nRCPT TO:<other@example.com>\nBcc: other@example.com"
	f := newFixture(t).withStaff()
	m := f.emit(webhooks.AlertRaised, map[string]any{"level": "red", "message": text})[0]
	if !strings.Contains(m.Body, text) || len(m.To) != 1 || m.Header.Get("Bcc") != "" || m.Header.Get("Content-Type") != "text/plain; charset=UTF-8" {
		t.Errorf("got %+v", m)
	}
	for _, address := range []string{"", "a", "a@example.com\r\nBcc: b@example.com", "a@example.com, b@example.com", "A <a@example.com>", `"a>b"@example.com`} {
		if err := f.Try(t.Context(), admin, Trial{address}); !errors.Is(err, refusal.Invalid) {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestAMessageIsRetriedUntilItIsAcceptedOrRefusedForGood(t *testing.T) {
	f := newFixture(t)
	f.server.Refuse(451, 550, 451)
	deferred, err := f.attempt(false)
	if err == nil || deferred.State != pending || !strings.Contains(deferred.Outcome, "451") {
		t.Errorf("after a 451: %+v, %v", deferred, err)
	}
	for _, last := range []bool{false, true} { // a 550, then a 451 at the last attempt
		if m, err := f.attempt(last); err != nil || m.State != failed {
			t.Errorf("got %+v, %v", m, err)
		}
	}
	must(0, f.deliver(t.Context(), deferred.ID, false))
	id := f.server.Take(1)[0].Header.Get("Message-ID")
	stored := fmt.Sprintf("mail_messages WHERE state = 'delivered' AND attempts = 2 AND '<' || message_id || '@example.com>' = '%s'", id)
	testkit.Equal(t, "delivered under its stored id", pgtest.Count(t, f.pool, stored), 1)

	must(0, f.Try(t.Context(), admin, Trial{"team@example.com"}))
	must(0, f.TurnOff(t.Context(), admin))
	must(0, f.deliver(t.Context(), f.last().ID, false))
	testkit.Equal(t, "a message once mail is off", f.last().State, failed)
	testkit.Equal(t, "secrets kept", pgtest.Count(t, f.pool, "secrets"), 0)
}

func TestAPasswordTravelsOnlyUnderTLSToAKnownServer(t *testing.T) {
	f := newFixture(t)
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	donor.Close()
	secure := &tls.Config{Certificates: donor.TLS.Certificates}
	known := x509.NewCertPool()
	known.AddCert(donor.Certificate())
	t.Cleanup(func() { roots = nil })
	starting, implicit := smtptest.Start(t, secure, false), smtptest.Start(t, secure, true)
	for _, c := range []struct {
		scheme, password string
		server           *smtptest.Server
		roots            *x509.CertPool
		state, outcome   string
	}{
		{"smtp", smtptest.Password, starting, known, delivered, "accepted"},
		{"smtps", smtptest.Password, implicit, known, delivered, "accepted"},
		{"smtp", "wrong", starting, known, pending, "535"},
		{"smtp", smtptest.Password, starting, x509.NewCertPool(), pending, "certificate"},
		{"smtps", smtptest.Password, implicit, x509.NewCertPool(), pending, "certificate"},
		{"smtp", smtptest.Password, f.server, known, pending, "does not support STARTTLS: use smtps://"},
	} {
		roots = c.roots
		address := url.URL{Scheme: c.scheme, User: url.UserPassword(smtptest.User, c.password), Host: c.server.Address}
		must(f.Save(t.Context(), admin, Setup{address.String(), envelope}))
		if m, _ := f.attempt(false); m.State != c.state || !strings.Contains(m.Outcome, c.outcome) {
			t.Errorf("%s, expecting %s: %+v", c.scheme, c.outcome, m)
		}
	}
	testkit.Equal(t, "passwords in the log", pgtest.Count(t, f.pool, "audit_log WHERE detail::text ~ 'word|wrong'"), 0)
	for _, text := range []string{"", "host:25", "http://host", "smtp://u:hush@host?tls=off", "smtps://host?tls=off", "smtp://host:99999", "smtp://u:1/hush@host"} {
		if _, err := parseServer(text); !errors.Is(err, refusal.Invalid) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
