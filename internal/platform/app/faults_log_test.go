package app

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
)

// applicants scores one record after another through an alias that logs, and remembers each answer.
type applicants struct {
	*cluster
	token, prefix string
	answers       map[string]answer // by id
}

type answer struct {
	prediction float64
	tries      int // one whose reply was lost may have been logged
}

// serveLogged makes the model "logged", whose champion logs.
func serveLogged(modeller, validator apitest.Client) {
	modeller.Expect(http.StatusCreated, "POST /datasets/logged/versions", extract(0))
	modeller.Expect(http.StatusCreated, "PUT /experiments/logged",
		"{name: logged, dataset: logged, outcome: {column: default}, columns: {id: loan_id}, features: {include: [dti]}, grid: [{method: unpenalized}]}")
	var run struct{ ID int }
	modeller.Expect(http.StatusAccepted, "POST /experiments/logged/runs", "", &run)
	modeller.AwaitRun(fmt.Sprint(run.ID))
	validator.Expect(http.StatusCreated, "POST /models/logged/versions/1/reviews", `{"decision": "approve", "override": "It is a test."}`)
	validator.Expect(http.StatusOK, "PUT /models/logged/aliases/champion", `{"version": 1}`)
	validator.Expect(http.StatusOK, "PUT /models/logged/aliases/champion/settings", `{"log": true}`)
}

func (a *applicants) apply(ctx context.Context, calm *atomic.Bool) error {
	for i := 0; !calm.Load(); i++ {
		id := fmt.Sprint(a.prefix, i)
		record := fmt.Sprintf(`{"records": [{"loan_id": %q, "dti": %d}]}`, id, i%40)
		status, reply, tries := a.send(ctx, a.token, "POST /models/logged/aliases/champion/score", record)
		var got struct {
			Results []struct{ Prediction float64 }
		}
		if json.Unmarshal(reply, &got) != nil || status != http.StatusOK {
			return fmt.Errorf("scoring %s: %d %s", id, status, reply)
		}
		a.answers[id] = answer{got.Results[0].Prediction, tries}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// check finds every answer in the log, and none more often than it was asked for.
func (a *applicants) check() {
	for id, answer := range a.answers {
		var same, all int
		const counts = "SELECT count(*) FILTER (WHERE prediction = $2), count(*) FROM decisions WHERE id = $1"
		must(a.t, a.pool.QueryRow(a.t.Context(), counts, id, answer.prediction).Scan(&same, &all))
		if same == 0 || same != all || all > answer.tries {
			a.t.Errorf("%s was answered after %d tries, and the log has it %d times, %d with that prediction", id, answer.tries, all, same)
		}
	}
	if len(a.answers) == 0 {
		a.t.Error("no applicant was answered")
	}
}
