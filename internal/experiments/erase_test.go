package experiments

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/experiments/db"
)

func TestAPersonIsErasedFromEveryPartOfThePredictions(t *testing.T) {
	f := newFixture(t, small)
	f.startRun()
	f.step("test")
	f.must(f.q.DeleteFile(t.Context(), db.DeleteFileParams{RunID: 1, Name: results.Predictions}))
	for part, lines := range []string{"row,id,month\n1,id,\n2,b,\n", "3,id,\n", "4,id,\n5,c,\n"} {
		data := compressor.EncodeAll([]byte(lines), nil)
		f.must(f.q.CreateFile(t.Context(), db.CreateFileParams{RunID: 1, Name: results.Predictions, Part: part, Data: data}))
	}
	erased, err := erasePredictions(t.Context(), f.q, 1, func(id string) bool { return id == "id" })
	f.must(err)
	left, err := f.file(1, results.Predictions)
	if f.must(err); erased != 3 || string(left) != "row,id,month\n2,b,\n5,c,\n" {
		t.Errorf("%d lines were erased, which leaves %q", erased, left)
	}
}
