package record

import "github.com/ballast-risk/ballast/internal/engine/model"

// Others names the rows that have no card of their own, and the pooled model that scores them.
const Others = model.Others

// Segmentation is the parts of a segmented model. The result that holds it has the
// evidence on the whole, and the candidates and folds of the pooled model.
type Segmentation struct {
	// Parts has each segment, and then the pooled model, which was fitted and tested on all the rows.
	Parts []Segment
	Test  *Paired // of the whole against the pooled model on the holdout; nil if there is none
}

// Segment is one card with its own run.
type Segment struct {
	Name   string
	Result *Result
	Served Slice   // the holdout's rows that it scores; it may have none
	Test   *Paired // against the pooled model on those rows; nil if there is none
}

// Cards returns the parts that are not the pooled model.
func (s *Segmentation) Cards() []Segment { return s.Parts[:len(s.Parts)-1] }

// Pooled returns the last part.
func (s *Segmentation) Pooled() Segment { return s.Parts[len(s.Parts)-1] }
