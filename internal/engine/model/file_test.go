package model_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/model"
)

func TestTheFileSurvivesAChangeOfLayout(t *testing.T) {
	for name, lines := range awkwardSpecs {
		m, _ := awkward(lines)
		var loose any
		must(0, json.Unmarshal(m.JSON(), &loose))
		if again := must(model.Parse(must(json.Marshal(loose)))); !bytes.Equal(again.JSON(), m.JSON()) {
			t.Errorf("%s: the model changed once its keys were sorted", name)
		}
	}
}

// Approved models outlive the build that wrote them. These came from awkward's
// generated rows, and are never to be rewritten: a new format adds new files.
func TestStoredFilesAreStillRead(t *testing.T) {
	for _, name := range []string{"linear", "clipped", "woe", "numeric", "trees"} {
		stored := must(os.ReadFile("testdata/" + name + ".json"))
		if _, err := model.Parse(stored); err != nil { // which checks the checksum and the test vectors
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTestVectorsReachEveryBinThatHasRows(t *testing.T) {
	m, _ := awkward(awkwardSpecs["woe"])
	for _, p := range m.Predictors {
		reached := map[int]bool{}
		for _, test := range m.Tests {
			switch raw := test.Record[p.Name].(type) {
			case nil:
				reached[p.Missing()] = true
			case string:
				reached[p.Level(raw).Bin] = true
			case float64:
				reached[p.Number(raw).Bin] = true
			}
		}
		if len(reached) != len(p.Bins) {
			t.Errorf("%s: reached %v of %d bins", p.Name, reached, len(p.Bins))
		}
	}
}

func TestADamagedOrNewerFileIsRefused(t *testing.T) {
	good := string(small().JSON())
	resealed := func(change func(m *model.Model)) string {
		m := small()
		change(m)
		return string(m.JSON())
	}
	for want, text := range map[string]string{
		"not a whole model file":  good[:len(good)/2],
		"not a Ballast model":     `{"rows": 1}`,
		`"model" field`:           `{"version": 1, "model": ` + good + `}`,
		"upgrade Ballast":         strings.Replace(good, `"format": 1`, `"format": 99, "trees": []`, 1),
		"checksum does not match": strings.Replace(good, `"intercept": -3`, `"intercept": -2`, 1),
		`unknown field "cap"`:     strings.Replace(good, `"intercept"`, `"cap": 1, "intercept"`, 1),
		"test vector 1 predicts":  resealed(func(m *model.Model) { m.Intercept++ }),
		`bins of "dti"`:           resealed(func(m *model.Model) { m.Predictors[0].Bins = nil }),
		"scorecard does not suit": resealed(func(m *model.Model) { m.Scorecard.Grades = nil }),
	} {
		if _, err := model.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestNoChangedByteGivesAnotherModel(t *testing.T) {
	good := small().JSON()
	rapid.Check(t, func(t *rapid.T) {
		damaged := bytes.Clone(good)
		damaged[rapid.IntRange(0, len(good)-1).Draw(t, "place")] = rapid.SampledFrom([]byte(`019-."e]} `)).Draw(t, "byte")
		if m, err := model.Parse(damaged); err == nil && !bytes.Equal(m.JSON(), good) {
			t.Fatalf("accepted %s", damaged)
		}
	})
}
