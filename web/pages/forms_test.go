package pages_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/registry"
)

// upload sends the upload form, whose other fields come as names and values in turn.
func (c *client) upload(path, file string, fields ...string) reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", "extract.csv")
	check(c.t, err)
	_, err = part.Write([]byte(file))
	check(c.t, err)
	for i := 0; i < len(fields); i += 2 {
		check(c.t, form.WriteField(fields[i], fields[i+1]))
	}
	check(c.t, form.Close())
	return c.send("POST "+path, body.String(), "Content-Type", form.FormDataContentType())
}

func TestUploadsInEachMode(t *testing.T) {
	c := newSite(t).as(access.Modeller)
	const first = "id;day;bad;rate\n1;02/03/2024;0;3,5\n2;04/03/2024;;-999\n"
	send := func(path, file, mode string, more ...string) reply {
		return c.upload(path, file, append(more, "dataset", "book", "mode", mode, "time", "day", "id", "id")...)
	}
	send("/upload/preview", first, "replace").says("Nothing was stored", "set “Date order” under")
	options := []string{"date_order", "dmy", "missing", "-999\r\n", "types", "id: text"}
	send("/upload/preview", first, "replace", options...).says("2 rows, 4 columns", "id text", "2024-03-02 · 2024-03-04", "3.5 · –")
	c.get("/datasets").says("No datasets yet")

	send("/upload", first, "replace", options...).says("Stored version 1 of book, which holds 2 rows")
	send("/upload", first, "replace", options...).says("changes nothing")
	c.get("/upload?dataset=book").holds(`value="append" checked`).holds(`value="dmy" selected`)
	send("/upload", "id;day;bad;rate\n3;01/04/2024;0;1,5\n", "append").says("version 2", "3 rows", "The file adds 2024-04.")
	send("/upload", "id,bad\n2,1\n", "update").says("version 3", "3 rows", "calls as_of “Outcomes observed in”")
	const shrunk = "id;day;bad;rate\n1;02/03/2024;0;3,5\n"
	refusal := send("/upload", shrunk, "append").says("Nothing was stored", "with “Confirmation code” set to")
	send("/upload", shrunk, "replace", options...).says("send it with “The file holds” set to “New or restated months”")
	send("/upload", "id,bad\n9,1\n", "update").says("new rows with “The file holds” set to “New or restated months”")
	code := regexp.MustCompile(`set to “(\d+)”`).FindStringSubmatch(refusal.text())[1]
	send("/upload", strings.Replace(shrunk, "3,5", "4,5", 1), "append", "confirm", code).says("Nothing was stored") // left in the form
	send("/upload", shrunk, "append", "confirm", code).says("version 4", "2 rows")
	c.get("/datasets/book").says("Version 2 Adds 2024-04", "Version 3 Restates 2024-03", "2024-04 1 row 2024-03 1 row")
}

func TestTheEditorKeepsItsTextAndMarksTheFault(t *testing.T) {
	c := newSite(t).withExperiment().as(access.Modeller)
	editor := c.form("/experiments/pd/spec", "Save")
	save := func(text string) reply { return editor.with("spec", strings.ReplaceAll(text, "\n", "\r\n")).submit() }
	save(strings.Replace(quickSpec, "folds", "fold", 1)).says("validation: {fold: 3}", "folds").holds(`<div id="fault" class="bad">7</div>`)
	save(quickSpec).leadsTo("/experiments/pd")
	c.get("/experiments/pd").says("same as revision 1") // a browser's line ends are no edit
	if got := c.post("/experiments/pd/check", "spec", quickSpec).text(); strings.Count(got, "02:00 CST") != 5 {
		t.Errorf("there are not five firings: %s", got)
	}

	save(quickSpec + "# theirs\n").leadsTo("/experiments/pd")
	save(quickSpec+"# mine\n").says(`revision” is now "2"`, "see under Revisions", "# mine")
	c.get("/datasets/loans").says("With an outcome Bads Bad rate", "2024-12 Not yet mature", "2023-12 Mature")
	c.post("/datasets/loans/draft", "experiment", "pd", "outcome", "default").says("already an experiment")
}

func TestADraftIsUndatedOnlyByChoiceOrForWantOfADate(t *testing.T) {
	s := newSite(t)
	c := s.as(access.Modeller)
	draft := func(name string, dates ...string) form {
		file := strings.Join(append(dates, "x,bad\n"), ",")
		for i := range 600 {
			file += strings.Repeat(fmt.Sprintf("2020-%02d-01,", 1+i/50), len(dates)) + fmt.Sprintf("%d,%d\n", i%7, i%5/4)
		}
		_, err := s.Datasets.Upload(t.Context(), user(access.Modeller), name, datasets.Upload{}, strings.NewReader(file))
		check(t, err)
		return c.form("/datasets/"+name+"/draft", "Draft the spec").with("experiment", name, "outcome", "bad")
	}
	draft("none").submit().says("dataset: none")
	draft("one", "approved").with("known_after_months", "0").submit().says("time: approved")
	two := draft("two", "approved", "disbursed")
	two.submit().says("Choose the time column")
	two.with("time", "disbursed", "known_after_months", "0").submit().says("time: disbursed")
	two.with("time", " ").submit().says("Rows are split at random")
}

func TestThePolicyFormChangesOnlyWhatWasEdited(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	c := s.as(access.Validator)
	want, err := s.Registry.Policy(t.Context(), user(access.Viewer), "pd")
	check(t, err)
	edited := c.form("/models/pd/policy", "Save the policy").with("min_auc", "0.99", "signs", "a:b: positive")
	edited.with("max_psi", "99").submit().says("“Most PSI” is 99").holds(`value="99" required aria-invalid="true"`)
	edited.submit().leadsTo("/models/pd/policy")
	got, err := s.Registry.Policy(t.Context(), user(access.Viewer), "pd")
	check(t, err)
	if want.Gates.MinAUC, want.Gates.Signs = 0.99, map[string]string{"a:b": "positive"}; !reflect.DeepEqual(got.Rules, want.Rules) {
		t.Errorf("got %+v, want %+v", got.Rules, want.Rules)
	}
	c.get("/models/pd/policy").says("Least AUC: 0.6 → 0.99")

	const reviews = "/models/pd/versions/1/reviews"
	expiry := time.Now().AddDate(1, 0, 0).Format(time.DateOnly)
	c.get("/runs/1").says("It fails", "Holdout AUC")
	c.post(reviews, "decision", registry.Approve, "comment", "A long analysis").says("(Holdout AUC)", "give your reason in “Reason to override”", "A long analysis")
	c.post(reviews, "decision", registry.Approve, "override", "A test", "expires", "2020-01-01").says("“Expires” has passed").
		holds(`value="2020-01-01" aria-invalid="true"`)
	c.post(reviews, "decision", registry.Approve, "override", "A test", "basis", "earlier").says("has changed since you read it")
	basis := regexp.MustCompile(`name="basis" value="(\w+)"`).FindStringSubmatch(c.get("/models/pd/versions/1").body)[1]
	c.post(reviews, "decision", registry.Approve, "override", "The least AUC is a test", "conditions", "Small loans only",
		"expires", expiry, "basis", basis).is(http.StatusSeeOther)
	c.get("/models/pd/versions/1").says("Approved version 1.", "The least AUC is a test", "Condition: Small loans only", expiry)
}

func TestTheFormScoresAsTheServiceDoes(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	c, ref := s.as(access.Viewer), registry.Ref{Model: "pd", Version: 1}
	version, err := s.Registry.Fetch(t.Context(), user(access.Viewer), ref)
	check(t, err)
	record, field := map[string]any{}, ""
	for j, input := range version.Inputs {
		if record[input.Name] = nil; input.Name == hostile {
			record[hostile], field = 0.45, "x"+words.Whole(j)
		}
	}
	want, err := s.Serving.Score(t.Context(), user(access.Viewer), ref, []map[string]any{record}, false)
	check(t, err)
	const path = "/models/pd/versions/1/score"
	c.post(path, field, "0.45").says(words.Fixed(*want.Results[0].Score, 0) + " grade " + want.Results[0].Grade)
	c.post(path, field, "high").says("must be a number").holds(`aria-invalid="true"`)
}

func TestAMistakenUploadIsAskedAboutAndCanBeUndone(t *testing.T) {
	c := newSite(t).as(access.Modeller)
	const first, renamed = "day,dti\n2024-01-05,10\n", "day,ratio\n2024-02-05,20\n"
	send := func(path, file string, more ...string) reply {
		return c.upload(path, file, append(more, "dataset", "book", "time", "day")...)
	}
	send("/upload", first, "mode", "replace", "opened_on", "").says("Stored version 1")
	send("/upload", first+"2024-02-05,20\n", "mode", "replace", "opened_on", "").says("Nothing was stored", "exists already")
	send("/upload/preview", renamed, "mode", "append").says("Upload would refuse this file", "set to “ratio:dti”", "1 row, 2 columns")
	send("/upload", renamed, "mode", "append", "rename", "ratio:dti\r\n").says("Stored version 2", "2 rows")
	c.get("/datasets/book/versions/1").says("Go back to version 1")
	c.post("/datasets/book/versions/1/revert").leadsTo("/datasets/book")
	c.get("/datasets/book").says("Went back from version 2 to version 1")
}
