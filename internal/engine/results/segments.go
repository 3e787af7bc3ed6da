package results

import (
	"bytes"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// segments gives each part's own summary, and the test of the whole against the pooled model.
func segments(r *record.Result) object {
	if r.Segments == nil {
		return nil
	}
	var parts []object
	for _, part := range r.Segments.Parts {
		o := summary(part.Result)
		for _, ofTheWhole := range []string{"name", "gates", "segments", "engine_revision", "grid"} {
			delete(o, ofTheWhole)
		}
		o["segment"] = part.Name
		o["served"] = served(r, part.Served)
		o["against_one_model"] = paired(part.Test)
		parts = append(parts, o)
	}
	last := len(parts) - 1
	return object{"by": r.Spec.Segments.By, "cards": parts[:last], "pooled": parts[last], "against_one_model": paired(r.Segments.Test)}
}

func served(r *record.Result, s record.Slice) object {
	if s.Rows == 0 {
		return object{"rows": 0}
	}
	o := scores(metrics.ForOutcome(r.Spec.Outcome.Binary()), s.Scores)
	o["rows"] = s.Rows
	o["predicted"] = metrics.Defined(s.Predicted)
	o["observed"] = metrics.Defined(s.Observed)
	return o
}

// bySegment joins a CSV file of each part of a segmented model, under a first column that names the part.
func bySegment(r *record.Result, file func(r *record.Result, segment row) []byte) []byte {
	if r.Segments == nil {
		return file(r, nil)
	}
	joined := []byte("segment,")
	for k, part := range r.Segments.Parts {
		text := file(part.Result, row(nil).text(cell(part.Name)))
		if k > 0 {
			_, text, _ = bytes.Cut(text, []byte("\n"))
		}
		joined = append(joined, text...)
	}
	return joined
}

// packParts returns a segmentation without its bulk, and the model of each part.
func packParts(s *record.Segmentation) (kept *record.Segmentation, models [][]byte) {
	if s == nil {
		return nil, nil
	}
	kept = &record.Segmentation{Parts: slices.Clone(s.Parts), Test: s.Test}
	for k, part := range s.Parts {
		kept.Parts[k].Result = new(withoutBulk(*part.Result))
		models = append(models, part.Result.Model.JSON())
	}
	return kept, models
}

// openParts gives each part the spec and its own model.
func (p *packed) openParts() (err error) {
	for k, text := range p.PartModels {
		part := p.Result.Segments.Parts[k].Result
		part.Spec = p.Result.Spec
		part.Model, err = model.Parse(text)
		if err != nil {
			return err
		}
	}
	return nil
}
