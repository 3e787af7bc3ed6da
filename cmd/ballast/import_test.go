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
