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
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// The packed form is described in docs/reference/results.md. Gob finds fields by name, so
// adding one to the result keeps the format, and renaming one needs a new format.
const (
	packMagic  = "BLRS"
	PackFormat = 2
)

// ErrDamaged marks a packed result that is not as it was written.
var ErrDamaged = errors.New("the run's stored result is damaged; restore it from a backup, or run the experiment again")

// packed keeps the spec and the model in their own formats. It is gob, because
// JSON has no NaN.
type packed struct {
	Spec, Model []byte
	Result      record.Result
	PartModels  [][]byte // of a segmented model
}

// pack keeps what the report and the pages draw. The bulk of a result, the
// folds' coefficients, stays out.
func pack(r *record.Result) ([]byte, error) {
	text, err := json.Marshal(r.Spec)
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(append([]byte(packMagic), PackFormat))
	p := packed{Spec: text, Model: r.Model.JSON(), Result: withoutBulk(*r)}
	p.Result.Segments, p.PartModels = packParts(r.Segments)
	if err := gob.NewEncoder(out).Encode(p); err != nil {
		return nil, err
	}
	return binary.LittleEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes())), nil
}

func withoutBulk(r record.Result) record.Result {
	r.Spec = nil
	r.Model = nil
	r.Folds = slices.Clone(r.Folds)
	for k := range r.Folds {
		r.Folds[k].Terms = nil
	}
	r.Candidates = slices.Clone(r.Candidates)
	for i, c := range r.Candidates {
		kept := *c
		kept.Folds = slices.Clone(c.Folds)
		for k := range kept.Folds {
			kept.Folds[k].Coefficients = nil
		}
		r.Candidates[i] = &kept
	}
	return r
}

// Unpack reads the file named Packed, in any released format. Only the final
// fit has its terms and coefficients.
func Unpack(data []byte) (*record.Result, error) {
	head, end := len(packMagic)+1, len(data)-crc32.Size
	if end < head || !bytes.HasPrefix(data, []byte(packMagic)) || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, ErrDamaged
	}
	format := data[head-1]
	decode := map[byte]func(*gob.Decoder) (*record.Result, error){1: decodeFormat1, PackFormat: decodeCurrent}[format]
	if decode == nil {
		return nil, fmt.Errorf("the run's stored result has format %d, and this build reads up to format %d; upgrade Ballast", format, PackFormat)
	}
	r, err := decode(gob.NewDecoder(bytes.NewReader(data[head:end])))
	if err != nil {
		return nil, fmt.Errorf("reading the run's stored result: %w", err)
	}
	return r, nil
}

func decodeCurrent(d *gob.Decoder) (*record.Result, error) {
	var p packed
	if err := d.Decode(&p); err != nil {
		return nil, err
	}
	return p.open()
}

// open gives the result its spec and its model.
func (p *packed) open() (_ *record.Result, err error) {
	p.Result.Spec, err = spec.Parse(p.Spec)
	if err != nil {
		return nil, err
	}
	if err := p.openParts(); err != nil {
		return nil, err
	}
	p.Result.Model, err = model.Parse(p.Model)
	return &p.Result, err
}
