package spec

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const reclassHead = "name: n   # the model\noutcome: {column: bad}\n\n"

func TestReclassingRewritesOnlyTheRule(t *testing.T) {
	cuts := Classing{Cuts: []float64{0, 2.5, 1_000_000}}
	const written = "cuts: [0, 2.5, 1000000]"
	for name, c := range map[string]struct {
		before   string
		classing Classing
		after    string
	}{
		"no rules": {"features:\n    encoding: woe  # bins\n\n# next\ngrid: {method: lasso}", cuts,
			"features:\n    encoding: woe  # bins\n    rules:\n      dti: {" + written + "}\n\n# next\ngrid: {method: lasso}\n"},
		"a rule on a line": {"features:\n  rules:\n    # above\n    dti: {sign: positive, reason: \"a # b\", cuts: [1]}   # why\n    x:   {force: true}\n", cuts,
			"features:\n  rules:\n    # above\n    dti: {sign: positive, reason: \"a # b\", " + written + "}   # why\n    x:   {force: true}\n"},
		"a rule in a block": {"features:\n  rules:\n    dti:\n      shape: peak # old\n      cuts:\n      - 1 # one\n      - 2\n      family:  debt\n", cuts,
			"features:\n  rules:\n    dti:\n      # old\n      # one\n      " + written + "\n      family:  debt\n"},
		"a glob": {"features:\n  rules:\n    \"*\": {force: true}\n    \"d*\":\n      sign: positive # up\n      special: [[96, 98], 99]\n",
			Classing{Cuts: cuts.Cuts, Special: Special{{96, 98}, {99}}},
			"features:\n  rules:\n    \"*\": {force: true}\n    \"d*\":\n      sign: positive # up\n      special: [[96, 98], 99]\n" +
				"    dti: {sign: positive, special: [[96, 98], 99], " + written + "}\n"},
		"a glob's sign on text": {"features: {rules: {\"*\": {sign: positive, family: f}}}\n", Classing{Groups: [][]string{{"a, b", "1"}, {"null"}}},
			"features: {rules: {\"*\": {sign: positive, family: f}, dti: {family: f, groups: [['a, b', \"1\"], [\"null\"]]}}}\n"},
		"an alias": {"features:\n  rules:\n    x: &debt {family: debt}\n    dti: *debt\n", cuts,
			"features:\n  rules:\n    x: &debt {family: debt}\n    dti: {family: debt, " + written + "}\n"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			text := func(tail string) string { return strings.ReplaceAll(reclassHead+tail, "\n", lineEnd) }
			got, _, err := Reclass([]byte(text(c.before)), "dti", c.classing)
			if want := text(c.after); err != nil || strings.TrimSpace(string(got)) != strings.TrimSpace(want) {
				t.Errorf("%s: got %v and\n%s\nwant\n%s", name, err, got, want)
			}
		}
	}
}

func TestReclassingRefusesWhatItCannotWrite(t *testing.T) {
	_, _, err := Reclass([]byte(reclassHead+"features:\n  rules:\n    dti: &debt {family: debt}\n    x: *debt\n"), "dti", Classing{Cuts: []float64{1}})
	if err == nil || !strings.Contains(err.Error(), "cannot be changed alone") {
		t.Errorf("an anchor: got %v", err)
	}
	_, _, err = Reclass([]byte(reclassHead), "dti", Classing{Cuts: []float64{2, 1}})
	if err == nil || err.Error() != "spec: features.rules.dti.cuts: must rise, but 1 follows 2" {
		t.Errorf("falling cuts: got %v", err)
	}
}

func TestAnyLevelsCanBeGroupedInAnyFormOfSpec(t *testing.T) {
	texts := []string{
		reclassHead, reclassHead + "features:\n  rules:\n", reclassHead + "features: {\n  encoding: woe, # c\n}\n",
		"{name: n, outcome: {column: bad}} # c", `{"name": "n", "outcome": {"column": "bad"}, "features": null}`,
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(texts).Draw(t, "spec")
		word := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.StringMatching(`[ #'":,\n\-~a1]{1,6}`))
		column := word.Draw(t, "column")
		edited := []byte(text)
		for range 2 {
			levels := rapid.SliceOfNDistinct(word, 2, 4, rapid.ID).Draw(t, "levels")
			var err error
			edited, _, err = Reclass(edited, column, Classing{Groups: [][]string{levels[:1], levels[1:]}, MissingWith: levels[0]})
			if err != nil {
				t.Fatal(err)
			}
			s, err := Parse(edited)
			if err != nil || !slices.Equal(slices.Concat(s.Features.Rule(column).Groups...), levels) || strings.Contains(text, "# c") && !strings.Contains(string(edited), "# c") {
				t.Fatalf("got %v and %s", err, edited)
			}
		}
	})
}
