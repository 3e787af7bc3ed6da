package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
)

func TestABatchInOtherUnitsIsRefusedUntilConfirmed(t *testing.T) {
	f := newFixture(t)
	f.promote()
	file, records := "dti,purpose\n", []string{}
	for i := range 40 {
		file += fmt.Sprintf("%d%%,car\n", 5+i/2)
		records = append(records, fmt.Sprintf(`{"dti": %g, "purpose": "car"}`, float64(5+i/2)/100))
	}
	list := "[" + strings.Join(records, ",") + "]"
	for _, c := range []struct{ route, body, mediaType string }{
		{"/score", file, "text/csv"},
		{"/score", `{"records": ` + list + `}`, "application/json"},
		{"/invocations", file, "text/csv"},
		{"/invocations", `{"inputs": ` + list + `}`, "application/json"},
	} {
		refused := f.as[access.Client].Send("POST "+champion+c.route, c.body, "Content-Type", c.mediaType)
		scored := f.as[access.Client].Send("POST "+champion+c.route+"?confirm=true", c.body, "Content-Type", c.mediaType)
		if refused.Status != 409 || !strings.Contains(refused.Body, "needs_confirmation") || scored.Status != 200 {
			t.Errorf("%s as %s: got %s, and then %d", c.route, c.mediaType, refused.Body, scored.Status)
		}
	}
}

func TestInvocationsTakeNamedColumnsAndCSV(t *testing.T) {
	f := newFixture(t)
	f.promote()
	client, route := f.as[access.Client], "POST "+champion+"/invocations"
	want := client.Expect(200, route, `{"inputs": [{"dti": 20, "purpose": "car"}, {"dti": null, "purpose": "house"}]}`).Body
	for _, got := range []string{
		client.Send(route, `{"inputs": {"purpose": ["car", "house"], "dti": [20, NaN]}}`).Body,
		client.Send(route, `{"instances": {"dti": [20, null], "purpose": ["car", "house"]}}`).Body,
		client.Send(route, "dti,purpose\n20,car\n,house\n", "Content-Type", "text/csv").Body,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	client.Expect(200, route, `{"inputs": {"dti": 20, "purpose": "car"}}`)
	client.Expect(422, route, `{"inputs": {"dti": [20, 30], "purpose": ["car"]}}`)
}

func TestCheckFindsWhatARunWould(t *testing.T) {
	modeller := newFixture(t).as[access.Modeller]
	for _, c := range []struct{ old, mistake, field string }{
		{"dataset: loans", "dataset: lons", "dataset"},
		{"column: default", "column: default, bad: [lost]", "outcome.bad"},
		{"default}, columns: {", "default, known_after_months: 0}, columns: {time: region, ", "columns.time"},
		{"default}, columns: {", "default, known_after_months: 99}, columns: {time: issued, ", "outcome.known_after_months"},
		{"features:", "rows: {where: {purpose: [none]}}, features:", "rows"},
	} {
		var problem struct{ Field, Detail string }
		modeller.Expect(422, "POST /experiments/pd/check", strings.Replace(smallSpec, c.old, c.mistake, 1), &problem)
		if problem.Field != c.field {
			t.Errorf("%s: got %+v", c.mistake, problem)
		}
	}
}

// http.DetectContentType takes these starts for a bitmap and an MP3 file.
func TestCSVIsScoredWhateverItsFirstColumnIsCalled(t *testing.T) {
	f := newFixture(t)
	f.promote()
	for _, name := range []string{"BMI", "ID3"} {
		reply := f.as[access.Client].Send("POST "+champion+"/score", name+",loan_id,dti,purpose\n22,-AB12,20,car\n", "Content-Type", "text/csv")
		if reply.Status != 200 || !strings.Contains(reply.Body, "\n-AB12,0.") {
			t.Errorf("%s: got %d: %s", name, reply.Status, reply.Body)
		}
	}
}
