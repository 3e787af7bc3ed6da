package releases_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
)

// testGates forbids every variable. That fails a pending version, which today's gates judge,
// while an approved one keeps the gates that it was judged by and is still served.
func (r *restored) testGates(t *testing.T) {
	type version struct {
		State string
		Gates []gates.Gate
	}
	read := func(v item) (got version) {
		r.reader(t).Expect(http.StatusOK, "GET "+v.path(), "", &got)
		return got
	}
	released := r.items(t, "/models/woe/versions")
	var before []version // testReplies has held these against the release's own answers
	for _, v := range released {
		before = append(before, read(v))
	}
	r.reader(t).Expect(http.StatusOK, "PUT /models/woe/policy", `{"gates": {"forbidden": ["*"]}}`)
	for i, v := range released {
		now := read(v)
		hasProtected := slices.ContainsFunc(now.Gates, func(g gates.Gate) bool { return g.Name == "protected" })
		if now.State == "pending" {
			if !hasProtected || !slices.Contains(gates.Failures(now.Gates), "forbidden") {
				t.Errorf("%s is pending, with the gates %v", v.path(), now.Gates)
			}
			continue
		}
		if now.State != before[i].State || !slices.Equal(now.Gates, before[i].Gates) || r.EngineRevision == 1 && hasProtected {
			t.Errorf("%s was %v, and is %v", v.path(), before[i], now)
		}
		if now.State == "approved" {
			r.reader(t).Expect(http.StatusOK, "POST "+v.path()+"/score", string(r.Records))
		}
	}
}
