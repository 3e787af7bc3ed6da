package api_test

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const (
	staff    = "admin modeller validator viewer"
	everyone = staff + " client"
	public   = "public"
)

// scenario is a request that succeeds for the roles given and no others. One
// that changes something writes exactly one audit entry.
type scenario struct {
	request, body, roles string
	status               int
	changes              bool
}

// scenarios runs in order, and must cover every route.
func scenarios(database string) []scenario {
	const records = `{"records": [{"dti": 20, "purpose": "car"}]}`
	const bins = `{"variable": "dti", "revision": 2, "classing": {"cuts": [20]}}`
	return []scenario{
		{"GET /healthz", "", public, 200, false},
		{"GET /openapi.json", "", public, 200, false},
		{"GET /me", "", everyone, 200, false},
		{"GET /users", "", "admin", 200, false},
		{"POST /users", `{"name": "new", "roles": ["viewer"]}`, "admin", 201, true},
		{"POST /users/new/token", "", "admin", 201, true},
		{"GET /users/new", "", "admin", 200, false},
		{"PATCH /users/new", `{"roles": ["client"]}`, "admin", 200, true},
		{"POST /users/new/link", "", "admin", 201, true},
		{"POST /users/new/tokens", `{"name": "ci"}`, "admin", 201, true},
		{"GET /users/new/tokens", "", "admin", 200, false},
		{"DELETE /users/new/tokens/ci", "", "admin", 204, true},
		{"GET /sso", "", staff, 404, false}, // it is off

		{"PUT /mail", `{"url": "smtp://127.0.0.1", "from": "ballast@example.com", "site": "https://ballast.example.com"}`, "admin", 200, true},
		{"GET /mail", "", "admin", 200, false},
		{"POST /mail/test", `{"to": "team@example.com"}`, "admin", 202, false}, // with no runner, nothing is sent
		{"GET /mail/messages", "", "admin", 200, false},
		{"DELETE /mail", "", "admin", 204, true},

		{"PUT /webhooks/chat", `{"url": "https://receiver.invalid/"}`, "admin", 201, true},
		{"GET /webhooks", "", "admin", 200, false},
		{"POST /webhooks/chat/ping", "", "admin", 202, false}, // with no runner, nothing is sent
		{"POST /webhooks/chat/resend", "", "admin", 202, true},
		{"GET /webhooks/chat/deliveries", "", "admin", 200, false},
		{"DELETE /webhooks/chat", "", "admin", 204, true},

		{"POST /datasets/more/versions", "x,y\n1,2\n", "modeller", 201, true},
		{"GET /datasets", "", staff, 200, false},
		{"GET /datasets/more", "", staff, 200, false},
		{"GET /datasets/more/versions", "", staff, 200, false},
		{"GET /datasets/more/versions/1", "", staff, 200, false},
		{"PUT /connections/warehouse", `{"url": "` + database + `"}`, "admin", 200, true},
		{"GET /connections", "", staff, 200, false},
		{"PUT /datasets/more/source", `{"connection": "warehouse", "query": "SELECT 3 AS x, 4 AS y"}`, "modeller", 200, true},
		{"GET /datasets/more/source", "", staff, 200, false},
		{"POST /datasets/more/refresh", "", "modeller", 201, true},
		{"POST /datasets/more/preview", "x,y\n5,6\n", "modeller", 200, false},
		{"POST /datasets/more/revert", `{"version": 1}`, "modeller", 201, true},
		{"DELETE /datasets/more/source", "", "modeller", 204, true},
		{"DELETE /connections/warehouse", "", "admin", 204, true},

		{"PUT /experiments/pd", smallSpec + " # edited", "modeller", 200, true},
		{"POST /experiments/pd/check", smallSpec, "modeller", 204, false},
		{"GET /experiments", "", staff, 200, false},
		{"GET /experiments/pd", "", staff, 200, false},
		{"GET /experiments/pd/revisions", "", staff, 200, false},
		{"GET /experiments/pd/vintages", "", staff, 200, false},
		{"POST /experiments/pd/pause", "", "modeller", 200, true},
		{"POST /experiments/pd/resume", "", "modeller", 200, true},
		{"POST /experiments/pd/runs", "", "modeller", 202, true},
		{"POST /runs/2/cancel", "", "modeller", 200, true},
		{"GET /experiments/pd/runs", "", staff, 200, false},
		{"GET /runs", "", staff, 200, false},
		{"GET /runs/1", "", staff, 200, false},
		{"GET /runs/1/files/fits.csv", "", staff, 200, false},
		{"GET /runs/1/bins", "", "modeller", 200, false},
		{"POST /runs/1/bins/preview", bins, "modeller", 409, false}, // the model is linear
		{"POST /runs/1/bins", bins, "modeller", 409, false},

		{"GET /models", "", staff, 200, false},
		{"GET /models/pd", "", staff, 200, false},
		{"GET /attention", "", staff, 200, false},
		{"PUT /models/pd/inventory", `{"owner": "Retail risk", "tier": 1}`, "validator", 200, true},
		{"POST /models/pd/findings", `{"title": "A gap", "severity": "high", "owner": "Retail risk", "due": "` + time.Now().Format(time.DateOnly) + `"}`, "validator", 201, true},
		{"GET /models/pd/findings?state=open", "", staff, 200, false},
		{"POST /models/pd/findings/1/close", `{"comment": "Mended."}`, "validator", 200, true},
		{"GET /models/pd/retrains", "", staff, 200, false},
		{"GET /models/pd/policy", "", staff, 200, false},
		{"PUT /models/pd/policy", `{"warn_days": 14}`, "validator", 200, true},
		{"GET /models/pd/policy/history", "", staff, 200, false},
		{"GET /models/pd/versions", "", staff, 200, false},
		{"GET /models/pd/versions/1/evidence", "", staff, 200, false},
		{"GET /models/pd/versions/1/export?format=pmml", "", staff, 200, false},
		{"POST /models/pd/versions/1/reproductions", "", "modeller validator", 202, true},
		{"GET /models/pd/versions/1/reproductions", "", staff, 200, false},
		{"GET /models/pd/versions/1", "", staff, 200, false},
		{"POST /models/pd/versions/1/score", records, staff, 200, false},
		{"POST /models/pd/versions/1/reviews", approval, "validator", 201, true},
		{"GET /models/pd/versions/1/reviews", "", staff, 200, false},
		{"GET /models/pd/versions/1", "", everyone, 200, false},
		{"POST /models/pd/versions/1/score", records, everyone, 200, false},
		{"PUT /models/pd/aliases/champion", `{"version": 1}`, "modeller validator", 200, true},
		{"GET /aliases", "", everyone, 200, false},
		{"DELETE /models/pd/aliases/champion", "", "modeller validator", 409, false}, // new versions are compared with it
		{"GET /models/pd/aliases", "", staff, 200, false},
		{"GET /models/pd/aliases/champion", "", everyone, 200, false},
		{"GET /models/pd/aliases/champion/history", "", staff, 200, false},
		{"POST /models/pd/aliases/champion/score", records, everyone, 200, false},
		{"GET /models/pd/aliases/champion/ping", "", everyone, 200, false},
		{"POST /models/pd/aliases/champion/invocations", `{"instances": [{"dti": 20, "purpose": "car"}]}`, everyone, 200, false},
		{"GET /models/pd/aliases/champion/export?format=sql", "", everyone, 200, false},
		{"GET /models/pd/aliases/champion/live?at=2100-01-01", "", staff, 200, false},
		{"POST /models/pd/aliases/champion/rollback", "", "modeller validator", 409, false}, // it has had no other version

		{"GET /models/pd/versions/1/monitoring", "", staff, 200, false},
		{"GET /models/pd/aliases/champion/monitoring", "", staff, 200, false},
		{"GET /models/pd/aliases/champion/monitoring/live", "", staff, 200, false},
		{"GET /models/pd/aliases/champion/track-record", "", staff, 200, false},
		{"POST /experiments/pd/updates", "", "modeller", 409, false}, // the spec has no time column
		{"POST /experiments/pd/recalibrations", "", "modeller", 409, false},
		{"GET /alerts", "", staff, 200, false},
		{"POST /alerts/1/acknowledge", `{"comment": "Seen."}`, "modeller validator", 200, true},

		{"PUT /models/pd/aliases/champion/settings", `{"log": true}`, "validator", 200, true},
		{"GET /models/pd/aliases/champion/settings", "", staff, 200, false},
		{"GET /models/pd/aliases/champion/performance", "", staff, 200, false},
		{"GET /models/pd/decisions?id=1", "", "modeller validator", 200, false},
		{"POST /erasures", `{"ids": ["1"], "reason": "Asked."}`, "admin", 202, true},
		{"GET /erasures", "", "admin", 200, false},
		{"GET /erasures/1", "", "admin", 200, false},
		{"DELETE /datasets/more", "", "admin", 204, true},

		{"GET /audit", "", staff, 200, false},
		{"GET /audit/verify", "", staff, 200, false},
	}
}

func TestEveryRouteAsNobodyTheWrongRoleAndTheRightOne(t *testing.T) {
	f := newFixture(t)
	pgtest.Exec(t, f.pool, `INSERT INTO alerts (model, version, alias, kind, variable, level, since, until, message, ongoing)
		VALUES ('pd', 1, '', 'psi', '', 'red', '2024-01', '2024-01', 'Shifted.', true)`)
	table := scenarios(pgtest.Empty(t))
	for _, route := range api.New(f.Services).Routes() {
		path := regexp.MustCompile(`:\w+`).ReplaceAllString(strings.TrimPrefix(route.Path, api.Prefix), `[^/]+`)
		pattern := regexp.MustCompile("^" + route.Method + " " + path + `(\?.*)?$`)
		if !slices.ContainsFunc(table, func(s scenario) bool { return pattern.MatchString(s.request) }) {
			t.Errorf("%s %s has no scenario", route.Method, route.Path)
		}
	}

	stranger := f.nobody
	stranger.Token = "ballast_unknown"
	for _, s := range table {
		if s.roles == public {
			f.nobody.Expect(s.status, s.request, s.body)
			continue
		}
		entries, allowed := f.changes(t), strings.Fields(s.roles)
		f.nobody.Expect(401, s.request, s.body)
		stranger.Expect(401, s.request, s.body)
		for _, role := range access.Roles {
			if !slices.Contains(allowed, role) {
				f.as[role].Expect(403, s.request, s.body)
			}
		}
		for _, role := range allowed {
			f.as[role].Expect(s.status, s.request, s.body)
		}
		if s.changes {
			entries++
		}
		if strings.HasSuffix(s.request, "/acknowledge") { // each of the two comments is kept
			entries++
		}
		if got := f.changes(t); got != entries {
			t.Errorf("%s left %d audit entries, want %d", s.request, got, entries)
		}
	}
}

// The routes turn callers away early, which would hide a service method that forgot to.
func TestEveryServiceMethodChecksItsUser(t *testing.T) {
	f, checked := newFixture(t), 0
	for _, service := range reflect.ValueOf(f.Services).Fields() {
		for method, call := range service.Methods() {
			if call.Type().NumIn() < 2 || call.Type().In(1) != reflect.TypeFor[access.User]() {
				continue
			}
			args := []reflect.Value{reflect.ValueOf(t.Context())}
			for i := 1; i < call.Type().NumIn(); i++ {
				args = append(args, reflect.Zero(call.Type().In(i)))
			}
			if call.Type().IsVariadic() {
				args = args[:len(args)-1]
			}
			results := call.Call(args)
			if err, _ := results[len(results)-1].Interface().(error); !errors.Is(err, refusal.Forbidden) {
				t.Errorf("%s.%s gave %v to a user with no role", service.Type(), method.Name, err)
			}
			checked++
		}
	}
	if checked == 0 {
		t.Error("no method was found")
	}
}
