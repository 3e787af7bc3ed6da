package features

import (
	"bytes"
	"encoding/gob"

	"github.com/ballast-risk/ballast/internal/engine/classing"
)

// sentFitted is a fitted on its way to another runner, which has the source itself.
type sentFitted struct {
	Variable  Variable
	Terms     []Term
	Dropped   *Dropped
	Fine      *fine
	Chosen    *classing.Classing
	Order     [][]string
	Reference int
}

// GobEncode leaves out the source.
func (f *fitted) GobEncode() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(sentFitted{f.variable, f.terms, f.dropped, f.fine, f.chosen, f.order, f.reference})
	return data.Bytes(), err
}

// GobDecode reads what GobEncode wrote.
func (f *fitted) GobDecode(data []byte) error {
	var s sentFitted
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s)
	*f = fitted{nil, s.Variable, s.Terms, s.Dropped, s.Fine, s.Chosen, s.Order, s.Reference}
	return err
}
