package releases_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/releases"
)

const patience = 2 * time.Minute

// testWebhook shows that the stored URL and secret, which no reply gives, still work.
func (r *restored) testWebhook(t *testing.T) {
	r.reader(t).Expect(http.StatusAccepted, "POST /webhooks/events/ping", "")
	verifier, err := standardwebhooks.NewWebhook(releases.WebhookSecret)
	check(t, err)
	select {
	case d := <-r.deliveries:
		check(t, verifier.Verify(d.body, d.header))
	case <-time.After(patience):
		t.Error("no event came")
	}
}

// testAlerts has today's build check each model. The release's alerts must stay, with their comments, and
// those of one cause must become one. The months that it served must be in the track record.
func (r *restored) testAlerts(t *testing.T) {
	for _, model := range r.items(t, "/models") {
		check(t, r.app.Monitoring.Check(t.Context(), model.Name))
	}
	var now struct{ Items []monitoring.Alert }
	r.reader(t).Expect(http.StatusOK, "GET /alerts?limit=500", "", &now)
	if released := len(r.items(t, "/alerts")); len(now.Items) != released {
		t.Errorf("the release's %d alerts have become %d", released, len(now.Items))
	}
	var ongoing []string
	for _, a := range now.Items {
		if a.Ongoing && a.Alias == "" && (a.Kind == "psi" || a.Kind == "csi") {
			ongoing = append(ongoing, a.Model)
		}
		if a.AcknowledgedBy != "" && (len(a.Comments) != 1 || a.Comments[0].Comment != a.Comment) {
			t.Errorf("alert %d has the comments %+v", a.ID, a.Comments)
		}
	}
	slices.Sort(ongoing)
	if want := []string{"linear", "numeric", "trees", "woe"}; !slices.Equal(ongoing, want) {
		t.Errorf("drift has an ongoing alert on %v, want one on each of %v", ongoing, want)
	}
	var record monitoring.TrackRecord
	r.reader(t).Expect(http.StatusOK, "GET /models/numeric/aliases/champion/track-record", "", &record)
	if len(record.Months) == 0 || record.Months[0].Outcomes == nil {
		t.Errorf("the track record is %+v", record)
	}
}

// testConnection runs the stored query, which gives the rows that it gave the release.
func (r *restored) testConnection(t *testing.T) {
	var got item
	r.reader(t).Expect(http.StatusOK, "POST /datasets/queried/refresh", "", &got)
	if want := r.items(t, "/datasets/queried/versions")[0]; got.SHA256 != want.SHA256 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func (r *restored) testReproductions(t *testing.T) {
	wantState, wantDetail := "matched", ""
	if r.EngineRevision != record.EngineRevision {
		wantState, wantDetail = "failed", "Ballast "+record.FirstBuildOf(r.EngineRevision)
	}
	for _, v := range r.versions(t) {
		if state, detail := r.reproduce(t, v); state != wantState || !strings.Contains(detail, wantDetail) {
			t.Errorf("%s: got %s, %q; want %s, with %q", v.path(), state, detail, wantState, wantDetail)
		}
	}
}

func (r *restored) reproduce(t *testing.T, v item) (state, detail string) {
	r.reader(t).Expect(http.StatusAccepted, "POST "+v.path()+"/reproductions", "")
	for start := time.Now(); time.Since(start) < patience; time.Sleep(20 * time.Millisecond) {
		var page struct {
			Items []struct{ State, Detail string }
		}
		r.reader(t).Expect(http.StatusOK, "GET "+v.path()+"/reproductions", "", &page)
		if latest := page.Items[0]; latest.State != "queued" && latest.State != "running" {
			return latest.State, latest.Detail
		}
	}
	return "unfinished", ""
}

// testRetrains changes the released dataset, then retrains each model and updates two released champions.
func (r *restored) testRetrains(t *testing.T) {
	modeller := r.as(t, "modeller-1", "default")
	modeller.Expect(http.StatusCreated, "POST /datasets/loans/versions?mode=update&as_of=2025-12", "loan_id,income\nL2025-06-00001,12345\n")
	for _, c := range []struct{ model, kind string }{
		{"linear", "updates"}, {"woe", "updates"},
		{"linear", "runs"}, {"woe", "runs"}, {"trees", "runs"}, {"numeric", "runs"},
	} {
		var champion item
		modeller.Expect(http.StatusOK, "GET /models/"+c.model+"/aliases/champion", "", &champion)
		var run struct {
			ID      json.Number
			Version int `json:"model_version"`
		}
		modeller.Expect(http.StatusAccepted, "POST /experiments/"+c.model+"/"+c.kind, "", &run)
		modeller.AwaitRun(run.ID.String())
		modeller.Expect(http.StatusOK, "GET /runs/"+run.ID.String(), "", &run)
		made := item{Name: c.model, Version: run.Version}

		var version struct {
			Lineage struct {
				Parent         int
				EngineRevision int `json:"engine_revision"`
			}
		}
		modeller.Expect(http.StatusOK, "GET "+made.path(), "", &version)
		if l := version.Lineage; l.EngineRevision != record.EngineRevision || c.kind == "updates" && l.Parent != champion.Version {
			t.Errorf("%s has the lineage %+v", made.path(), l)
		}
		// The paired test needs the champion's stored model and its record of the rows that it saw.
		var evidence struct {
			Champion struct {
				Version int
				Test    *struct{}
			}
		}
		modeller.Expect(http.StatusOK, "GET "+made.path()+"/evidence", "", &evidence)
		if evidence.Champion.Version != champion.Version || evidence.Champion.Test == nil {
			t.Errorf("%s was not tested against version %d", made.path(), champion.Version)
		}
		modeller.Expect(http.StatusOK, "POST "+made.path()+"/score", string(r.Records))
		modeller.Expect(http.StatusOK, fmt.Sprint("GET /runs/", run.ID, "/files/report.html"), "")
		if state, detail := r.reproduce(t, made); state != "matched" {
			t.Errorf("%s: its reproduction %s: %s", made.path(), state, detail)
		}
	}
}
