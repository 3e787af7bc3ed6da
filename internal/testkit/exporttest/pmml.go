package exporttest

import (
	"encoding/json"
	"os"
	"testing"
)

// PMML is a document with records to score.
type PMML struct {
	Document string
	Records  []map[string]any
}

// PyPMML returns the outputs of each job's records. One call starts one Java, which takes seconds.
func PyPMML(t *testing.T, jobs ...PMML) (outputs [][]Row) {
	t.Helper()
	python := os.Getenv("BALLAST_TEST_PYPMML")
	if python == "" {
		lacking(t, "BALLAST_TEST_PYPMML must name a Python that has pypmml, with Java on the path")
	}
	const script = `
import json, sys
from pypmml import Model
def score(job):
    return json.loads(Model.fromString(job["Document"]).predict(json.dumps(job["Records"])))
print(json.dumps([score(job) for job in json.load(sys.stdin)]))`
	input, err := json.Marshal(jobs)
	check(t, err)
	check(t, json.Unmarshal(run(t, string(input), python, "-c", script), &outputs))
	return outputs
}
