package usererr

import "testing"

func TestWithoutIDsTakesOutWhatNameIDWrote(t *testing.T) {
	for _, id := range []string{"A-17", `a") (id "b`, `back\`, "北京\n"} {
		if got := WithoutIDs(`column "x", data row 3` + NameID(id) + `: "y" is wrong`); got != `column "x", data row 3: "y" is wrong` {
			t.Errorf("%q: got %s", id, got)
		}
	}
}
