package decisions

import (
	"strings"
	"testing"
)

func TestInputsReadAsTheyWereSent(t *testing.T) {
	d := Decision{Inputs: []byte(`{"years":"\u003c 1 year","income":12000000,"late":null,"owner":true}`)}
	const want = `income: 12000000|late: blank|owner: true|years: "< 1 year"`
	if got := strings.Join(d.InputLines(), "|"); got != want {
		t.Errorf("got %s", got)
	}
}
