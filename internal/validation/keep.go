package validation

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

const codeKeep = "keep"

// keep starts the final fit from a champion's card for the same segment, if the spec asks for that and it is safe.
func (in input) keep(data *train.Data, from *record.Champion, segment string) (*record.Kept, error) {
	if in.spec.Features.Bins.Keep == "" {
		return nil, nil
	}
	if from == nil {
		data.Notices.Add(codeKeep, "", "There is no champion whose bins could be kept, so the scorecard is new.")
		return nil, nil
	}
	champion, err := model.Parse(from.File)
	if err != nil {
		return nil, in.spec.Errorf("features.bins.keep", "%v", err)
	}
	kept := &record.Kept{Champion: *from, SHA256: fmt.Sprintf("%x", sha256.Sum256(from.File))}
	theirs := *cmp.Or(champion.Trained, &model.Trained{Through: from.Fitted})
	ours := in.trained()
	tested := len(in.plan.Holdout) > 0
	card := champion.Card(segment)
	switch {
	case len(card) == 0 && segment != record.Others:
		kept.Why = "it has no scorecard for this segment"
	case len(card) == 0:
		kept.Why = "it is not a scorecard"
	case tested && theirs == (model.Trained{}):
		data.Notices.Add(codeKeep, "", "The champion's file does not say which rows shaped its bins. "+
			"If any of them are in this holdout, its figures are too good.")
	case tested && theirs.Split != ours.Split:
		kept.Why = "its rows were split in another way, so some of this holdout may have shaped its bins"
	case tested && theirs.Through > ours.Through:
		kept.Why = fmt.Sprintf("it was trained up to %s, so this holdout has shaped its bins", theirs.Through)
	}
	if kept.Why != "" {
		data.Notices.Add(codeKeep, "", "The scorecard is new. The champion's could not be kept, because %s.", kept.Why)
		return kept, nil
	}
	kept.Changes = data.Keep(card, theirs.Through)
	return kept, nil
}

// trained describes the rows that the run develops on.
func (in input) trained() model.Trained {
	s := in.spec
	switch {
	case s.Columns.Sample != "":
		return model.Trained{Through: in.plan.Final.Summary.TrainTo, Split: fmt.Sprintf("sample %q", s.Columns.Sample)}
	case s.Columns.Time != "":
		return model.Trained{Through: in.plan.Final.Summary.TrainTo}
	}
	key := cmp.Or(s.Columns.Entity, s.Columns.ID)
	return model.Trained{Split: fmt.Sprintf("seed %d, fraction %v, by %q", s.Validation.Seed, s.Validation.HoldoutFraction, key)}
}

// noteTrained tells a later run that keeps this card which rows shaped it. Other models stay readable by older builds.
func (in input) noteTrained(m *model.Model) {
	if f := in.spec.Features; f.Encoding == spec.Steps || f.Bins.Keep != "" {
		m.SetTrained(in.trained())
	}
}
