package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Format rises whenever an older Ballast could not score a new file rightly.
const Format = 2

// leastFormat is the first format that has all of the model's fields, so that older builds read what they can.
func (m *Model) leastFormat() int {
	hasSteps := slices.ContainsFunc(m.Predictors, func(p Predictor) bool { return p.Encoding == features.Steps })
	if hasSteps || m.Segments != nil || m.Trained != nil || m.Scorecard != nil && m.Scorecard.Round {
		return 2
	}
	if m.Outcome.Type == spec.Fraction || len(m.Population) > 0 || len(m.Derived) > 0 || m.Filter != "" {
		return 2
	}
	return 1
}

type file struct {
	*Model
	Checksum string `json:"checksum"`
}

// JSON returns model.json. Equal models give equal bytes.
func (m *Model) JSON() []byte {
	return append(encode(file{m, m.checksum()}, " ", m.Derived == nil && m.Filter == ""), '\n')
}

// SHA256 is the hash of model.json, by which a registry knows the model.
func (m *Model) SHA256() string { return fmt.Sprintf("%x", sha256.Sum256(m.JSON())) }

// checksum covers the values, not their layout, so a file may be re-indented or
// pass through a database.
func (m *Model) checksum() string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encode(m, "", true)))
}

// encode escapes <, > and & where release 0.1.0 did. Expressions would be hard to read so.
func encode(v any, indent string, escape bool) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(escape)
	if err := encoder.Encode(v); err != nil {
		panic(fmt.Sprintf("a model holds a number that is not finite: %v", err))
	}
	return bytes.TrimSpace(buffer.Bytes())
}

// Parse reads model.json. It refuses a file that is damaged, edited or newer,
// or whose test vectors this build does not reproduce.
func Parse(data []byte) (*Model, error) {
	const remedy = "use a fresh copy of the model.json that the run wrote"
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var head struct {
		Format int
		Model  json.RawMessage
	}
	err := json.Unmarshal(data, &head)
	switch {
	case err != nil:
		return nil, fmt.Errorf("this is not a whole model file (%w); %s", err, remedy)
	case head.Format == 0 && head.Model != nil:
		return nil, errors.New(`this is a registered version, not a model file; save its "model" field alone`)
	case head.Format <= 0:
		return nil, fmt.Errorf("this is not a Ballast model, as it has no format; %s", remedy)
	case head.Format > Format:
		return nil, fmt.Errorf("the model has format %d, and this Ballast reads up to format %d; upgrade Ballast",
			head.Format, Format)
	}
	f := file{Model: &Model{}}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&f)
	if err == nil {
		err = f.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged or was edited: %w; %s", err, remedy)
	}
	return f.Model, nil
}

func (f file) check() error {
	binary := f.Outcome.Type == spec.Binary
	switch {
	case f.Checksum != f.checksum():
		return errors.New("its checksum does not match its contents")
	case f.Kind != linearKind && f.Kind != treesKind:
		return fmt.Errorf("its kind %q is not known", f.Kind)
	case !f.treesAreWellFormed():
		return errors.New("its trees do not suit its kind or its predictors")
	case binary != (f.Scorecard != nil), binary && len(f.Scorecard.Grades) == 0:
		return errors.New("its scorecard does not suit its outcome")
	}
	for _, p := range f.Predictors {
		if !p.wellFormed() {
			return fmt.Errorf("the bins of %q do not suit its encoding", p.Name)
		}
	}
	f.prepareTrees()
	if err := f.prepare(); err != nil {
		return err
	}
	return f.runTests()
}

// wellFormed says whether every raw value has a bin, and every bin a coefficient.
func (p *Predictor) wellFormed() bool {
	bins := len(p.Bins)
	if len(p.Flags) != 0 && len(p.Flags) != bins {
		return false
	}
	binned := p.Classed() || p.Encoding == features.Binned
	if p.Type == table.Text {
		return (binned || p.Encoding == features.OneHot) && p.Unseen >= 0 && p.Unseen < bins &&
			!slices.ContainsFunc(p.Bins, func(b features.Bin) bool { return !slices.IsSorted(b.Levels) })
	}
	return p.Type == table.Number && (binned || p.Encoding == features.Linear && len(p.Cuts) == 0) &&
		bins == len(p.Cuts)+len(p.Special)+2 && slices.IsSorted(p.Cuts)
}

// treesAreWellFormed says whether the trees and the predictors suit the model's kind and each other.
func (m *Model) treesAreWellFormed() bool {
	if m.Kind != treesKind {
		forTrees := func(p Predictor) bool { return p.Encoding == features.Binned || p.Profile != nil }
		return m.Trees == nil && !slices.ContainsFunc(m.Predictors, forTrees)
	}
	bins := make([]int, len(m.Predictors))
	for j, p := range m.Predictors {
		bins[j] = len(p.Bins)
		if p.Encoding != features.Binned || p.Profile == nil || len(p.Profile) != bins[j] || bins[j] > boost.MaxBins {
			return false
		}
	}
	return !slices.ContainsFunc(m.Trees, func(t boost.Tree) bool { return !t.WellFormed(bins) })
}
