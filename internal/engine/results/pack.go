package results

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/validation"
)

// The packed form is described in docs/results.md. Gob finds fields by name, so
// adding one to the result keeps the format, and renaming one needs a new format.
const (
	packMagic  = "BLRS"
	PackFormat = 1
)

// ErrDamaged marks a packed result that is not as it was written.
var ErrDamaged = errors.New("the run's stored result is damaged; restore it from a backup, or run the experiment again")

// packed keeps the spec and the model in their own formats. It is gob, because
// JSON has no NaN.
type packed struct {
	Spec, Model []byte
	Result      validation.Result
}

// pack keeps what the report and the pages draw. The bulk of a result, the
// folds' coefficients and every ensemble, stays out.
func pack(r *validation.Result) ([]byte, error) {
	text, err := json.Marshal(r.Spec)
	if err != nil {
		return nil, err
	}
	p := packed{Spec: text, Model: r.Model.JSON(), Result: *r}
	kept := &p.Result
	kept.Spec, kept.Model, kept.Folds, kept.Fits = nil, nil, slices.Clone(r.Folds), nil
	for k, all := range r.Fits {
		fits, final := slices.Clone(all), k == len(r.Fits)-1
		for c := range fits {
			if fits[c].Trees = nil; !final {
				fits[c].Coefficients, fits[c].StandardErrors, fits[c].Trace = nil, nil, nil
			}
		}
		if kept.Fits = append(kept.Fits, fits); !final {
			kept.Folds[k].Terms = nil
		}
	}
	out := bytes.NewBuffer(append([]byte(packMagic), PackFormat))
	if err := gob.NewEncoder(out).Encode(p); err != nil {
		return nil, err
	}
	return binary.LittleEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes())), nil
}

// Unpack reads the file named Packed. Only the final fold has its terms and
// coefficients, and no fit has its trees.
func Unpack(data []byte) (*validation.Result, error) {
	head, end := len(packMagic)+1, len(data)-crc32.Size
	if end < head || !bytes.HasPrefix(data, []byte(packMagic)) || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, ErrDamaged
	}
	if format := data[head-1]; format != PackFormat {
		return nil, fmt.Errorf("the run's stored result has format %d, and this build reads format %d; upgrade Ballast", format, PackFormat)
	}
	var p packed
	r, err := &p.Result, gob.NewDecoder(bytes.NewReader(data[head:end])).Decode(&p)
	if err == nil {
		r.Spec, err = spec.Parse(p.Spec)
	}
	if err == nil {
		r.Model, err = model.Parse(p.Model)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the run's stored result: %w", err)
	}
	return r, nil
}
