// Command client goes through a monthly round with nothing but the code that is generated from the OpenAPI document.
// Its arguments are the API's URL and the tokens of a modeller, a validator and a client.
package main

import (
	"bytes"
	"context"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

const spec = `{name: round, dataset: round, outcome: {column: default, known_after_months: 12}, columns: {id: loan_id, time: issued},
features: {include: [dti, purpose]}, grid: [{method: unpenalized}]}`

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func expect(holds bool, step string, body []byte) {
	if !holds {
		log.Fatalf("%s: %.500s", step, body)
	}
}

func as(token string) *ClientWithResponses {
	return must(NewClientWithResponses(os.Args[1], WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+token)
		return nil
	})))
}

func main() {
	modeller, validator, client := as(os.Args[2]), as(os.Args[3]), as(os.Args[4])
	upload(modeller)
	run := retrain(modeller)
	read(validator, run)
	editPolicy(validator)
	approve(validator)
	score(client)
}

func upload(c *ClientWithResponses) {
	loans := must(os.ReadFile("loans.csv"))
	send := func(mode PostDatasetsByNameVersionsParamsMode, time string) *PostDatasetsByNameVersionsResponse {
		params := &PostDatasetsByNameVersionsParams{Mode: &mode, Time: &time}
		return must(c.PostDatasetsByNameVersionsWithBodyWithResponse(ctx, "round", params, "application/octet-stream", bytes.NewReader(loans)))
	}
	refused := send("append", "isued")
	expect(refused.ApplicationproblemJSONDefault != nil && refused.ApplicationproblemJSONDefault.Code == "invalid_setting", "a refusal", refused.Body)
	first := send("append", "issued")
	expect(first.JSON201 != nil && first.JSON201.Changed, "the upload", first.Body)
	again := send("append", "issued")
	expect(again.JSON200 != nil && !again.JSON200.Changed, "the same upload", again.Body)
}

func retrain(c *ClientWithResponses) (run int64) {
	created := must(c.PutExperimentsByNameWithBodyWithResponse(ctx, "round", "application/yaml", strings.NewReader(spec)))
	expect(created.JSON201 != nil, "a new spec", created.Body)
	same := must(c.PutExperimentsByNameWithBodyWithResponse(ctx, "round", "application/yaml", strings.NewReader(spec)))
	expect(same.JSON200 != nil && same.JSON200.Revision == 1, "the same spec", same.Body)
	started := must(c.PostExperimentsByNameRunsWithResponse(ctx, "round"))
	expect(started.JSON202 != nil, "starting a run", started.Body)
	for {
		now := must(c.GetRunsByIdWithResponse(ctx, started.JSON202.Id))
		expect(now.JSON200 != nil && now.JSON200.State != "failed", "the run", now.Body)
		if now.JSON200.State == "succeeded" {
			return now.JSON200.Id
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func read(c *ClientWithResponses, run int64) {
	for _, name := range []string{"fits.csv", "coefficients.csv", "summary.json", "model.json", "report.html"} {
		file := must(c.GetRunsByIdFilesByFileWithResponse(ctx, run, name))
		expect(file.StatusCode() == http.StatusOK && (file.JSON200 != nil) == strings.HasSuffix(name, ".json"), name, file.Body)
	}
}

func editPolicy(c *ClientWithResponses) {
	before := must(c.GetModelsByNamePolicyWithResponse(ctx, "round"))
	expect(before.JSON200 != nil && before.JSON200.Gates.MaxPsi > 0, "the policy", before.Body)
	after := must(c.PutModelsByNamePolicyWithResponse(ctx, "round", RegistryPolicyEdit{Gates: &GatesPolicyEdit{MinAuc: new(0.65)}}))
	expect(after.JSON200 != nil && after.JSON200.Gates.MinAuc == 0.65, "an edit of one gate", after.Body)
	expect(after.JSON200.Gates.MaxPsi == before.JSON200.Gates.MaxPsi, "the other gates", after.Body)
}

func approve(c *ClientWithResponses) {
	verdict := RegistryVerdict{Decision: "approve", Comment: new("Holdout checked."), Override: new("It is small on purpose.")}
	review := must(c.PostModelsByNameVersionsByNReviewsWithResponse(ctx, "round", 1, verdict))
	expect(review.JSON201 != nil, "the review", review.Body)
	moved := must(c.PutModelsByNameAliasesByAliasWithResponse(ctx, "round", "champion", RegistryTarget{Version: 1}))
	expect(moved.JSON200 != nil, "the alias", moved.Body)
}

func score(c *ClientWithResponses) {
	fetched := must(c.GetModelsByNameAliasesByAliasWithResponse(ctx, "round", "champion", nil))
	expect(fetched.JSON200 != nil && fetched.JSON200.Version == 1, "the fetch", fetched.Body)
	records := ApiScoreRequest{Records: []map[string]any{{"dti": 20, "purpose": "car"}}}
	scores := must(c.PostModelsByNameAliasesByAliasScoreWithResponse(ctx, "round", "champion", nil, records))
	expect(scores.JSON200 != nil && (*scores.JSON200.Results)[0].Prediction > 0, "the score", scores.Body)
	sql := must(c.GetModelsByNameAliasesByAliasExportWithResponse(ctx, "round", "champion", &GetModelsByNameAliasesByAliasExportParams{Format: "sql"}))
	expect(bytes.Contains(sql.Body, []byte("SELECT")), "the export", sql.Body)
}
