package main

import (
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestImportTakesItsScalingFromFlags(t *testing.T) {
	card := save(t, "card.csv", "variable,bin,points\n(base),,200\ndti,< 20,40\ndti,>= 20,0\ndti,(missing),0\n")
	made := succeed(t, "import", card, "--points", "200", "--odds", "4", "--pdo", "40", "--id", "id", "--missing=-1")
	testkit.Equal(t, "notices", made.stderr, "")
	scores := succeed(t, "score", save(t, "model.json", made.stdout), "--data", save(t, "new.csv", "id,dti\na,30\nb,10\nc,-1\n")).stdout
	// 200 points are odds of 4 to 1, and 240 are 8 to 1.
	for _, want := range []string{"\na,0.2", ",200,F,dti is high", "\nb,0.1111", ",240,E,,", ",200,F,dti is blank"} {
		if !strings.Contains(scores, want) {
			t.Errorf("the scores lack %q:\n%s", want, scores)
		}
	}
	if got := succeed(t, "import", card); !strings.Contains(got.stderr, "600 points for odds of 50 to 1") {
		t.Errorf("the default scaling goes unsaid: %q", got.stderr)
	}
	if got := invoke(t, "import", card, "--pdo", "0"); got.code != exitFailed || got.stdout != "" || !strings.Contains(got.stderr, "--pdo must be above 0") {
		t.Errorf("got %+v", got)
	}
}

func TestAnImportedTableRunsAsASpec(t *testing.T) {
	dir := t.TempDir()
	succeed(t, "sample", dir)
	card := save(t, "card.csv", "variable,bin,points\n(base),,200\ndti,< 20,40\ndti,>= 20,0\nhousing,own | mortgage,12\nhousing,rent,0\n")
	scaling := []string{"import", card, "--points", "200", "--odds", "4", "--pdo", "40"}
	keys := succeed(t, append(scaling, "--spec")...).stdout
	spec := save(t, "card.yaml", "name: card\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued}\n"+keys)
	if got := succeed(t, "run", spec, "--data", dir+"/loans.csv", "--out", dir).stdout; !strings.Contains(got, "an external model, with 2 variables") {
		t.Error(got)
	}
	scores := succeed(t, "score", dir+"/model.json", "--data", save(t, "new.csv", "dti,housing\n10,rent\n")).stdout
	if !strings.Contains(scores, "0.1111") || !strings.Contains(scores, ",240,E,") {
		t.Error(scores)
	}
}
