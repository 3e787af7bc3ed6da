package results

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/web/report"
)

func keptOf(t testing.TB, r *record.Result) map[string][]byte {
	t.Helper()
	kept, err := Kept(r)
	if err != nil {
		t.Fatal(err)
	}
	return kept
}

func TestAServerKeepsAllThatTheFilesHold(t *testing.T) {
	for name, text := range map[string]string{
		"paths":      dated,
		"solvers":    dated + "validation: {folds: 2}\ngrid: [{method: lasso, solver: [fista, adam], lambda: 0.01}, {method: unpenalized}, {method: trees, rounds: 5}]",
		"trees":      dated + "validation: {folds: 2}\ngrid: {method: trees, rounds: 5}",
		"no holdout": dated + "validation: {holdout_months: 0}",
		"segments":   dated + "derive: {high: a > 0}\nsegments: {by: high}\nincumbent: {column: b, higher: safer}\ncalibrate: {rate: 0.2}",
		"numeric":    "outcome: {column: amount, type: numeric}\nfeatures: {exclude: [y, month]}",
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, text, 2400, "a", "b", "c")
			kept, files := keptOf(t, r), filesOf(t, r)
			unpacked, err := Unpack(kept[Packed])
			if err != nil {
				t.Fatal(err)
			}
			if kept[Report], err = report.HTML(report.Alone(unpacked)); err != nil {
				t.Fatal(err)
			}
			for name, file := range files {
				if !bytes.Equal(kept[name], file) {
					t.Errorf("%s differs", name)
				}
			}
		})
	}
}

func TestDamageIsFound(t *testing.T) {
	good := keptOf(t, run(t, dated+"grid: {method: lasso, lambda: 0.01}", 2400, "a"))[Packed]
	rapid.Check(t, func(t *rapid.T) {
		bad, at := bytes.Clone(good), rapid.IntRange(0, len(good)-1).Draw(t, "at")
		if rapid.Bool().Draw(t, "cut") {
			bad = bad[:at]
		} else {
			bad[at] ^= rapid.ByteMin(1).Draw(t, "bits")
		}
		if _, err := Unpack(bad); !errors.Is(err, ErrDamaged) {
			t.Fatalf("got %v", err)
		}
	})

	later := bytes.Clone(good[:len(good)-crc32.Size])
	later[len(packMagic)]++
	later = binary.LittleEndian.AppendUint32(later, crc32.ChecksumIEEE(later))
	if _, err := Unpack(later); err == nil || !strings.Contains(err.Error(), "has format 3") {
		t.Errorf("a later format gave %v", err)
	}
}

// BenchmarkUnpack reads 350 candidates of 100 variables on 13 folds.
func BenchmarkUnpack(b *testing.B) {
	data := keptOf(b, run(b, dated, 12000, numbered(100)...))[Packed]
	for b.Loop() {
		if _, err := Unpack(data); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(data)), "bytes")
}
