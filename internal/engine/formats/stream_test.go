package formats

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// inBlocks describes what a stream makes of a file whose chunks have so many bytes, each being a block.
func inBlocks(t *testing.T, file string, o Options, size int) (described string, blocks int) {
	t.Helper()
	defer func(chunk, block int) { chunkBytes, blockBytes = chunk, block }(chunkBytes, blockBytes)
	chunkBytes, blockBytes = size, 1
	s := &Stream{options: o}
	defer s.Close()
	if err := s.open(t.Context(), strings.NewReader(file)); err != nil {
		return withFormats(err).Error(), 0
	}
	var parts []*table.Table
	must(t, s.Each(t.Context(), func(block *table.Table) error {
		parts = append(parts, block)
		return nil
	}))
	whole, err := table.Concat(parts...)
	must(t, err)
	return fmt.Sprint(s.Rows(), describe(whole), s.Notes), len(parts)
}

func checkSameInBlocks(t *testing.T, file string, o Options, size int) (blocks int) {
	t.Helper()
	whole, notes, err := Read(t.Context(), strings.NewReader(file), o)
	want := fmt.Sprint(err)
	if err == nil {
		want = fmt.Sprint(whole.Rows(), describe(whole), notes)
	}
	got, blocks := inBlocks(t, file, o, size)
	if got != want {
		t.Errorf("%.300q with the types %v\nin blocks: %.600s\nwhole:     %.600s", file, o.Types, got, want)
	}
	return blocks
}

// checkBlocksAgree reads a small file with a block for each row, and its first columns declared as each type in turn.
func checkBlocksAgree(t *testing.T, file string, o Options) {
	t.Helper()
	if len(file) > 2000 {
		return
	}
	names := []string{"x"}
	if whole, _, err := Read(t.Context(), strings.NewReader(file), o); err == nil {
		names = whole.Names()
	}
	for _, name := range names[:min(3, len(names))] {
		for _, kind := range []table.Type{table.Number, table.Date, table.Text} {
			o.Only, o.Types = []string{name}, map[string]table.Type{name: kind}
			checkSameInBlocks(t, file, o, 4)
		}
	}
}

func only(types map[string]table.Type) Options {
	o := Options{Types: types}
	for name := range types {
		o.Only = append(o.Only, name)
	}
	return o
}

func TestARowInAnyBlockDecidesHowTheOthersAreRead(t *testing.T) {
	cells := map[table.Type][]string{
		table.Number: {"1.234", "1,234", "1.234,5", "7", "0", "", "NA", "5%", "$3", "(4)", "true", "1", "B", "-999", "36 months", "x", "\xff"},
		table.Date:   {"02/03/2024", "13/03/2024", "03/13/2024", "22-01-16", "2024-03-05 10:00", "20240305", "45000.5", "20000", "1900000000", "", "NA"},
		table.Text:   {"TRUE", "true", "False", "1.0", "1", "01", "NA", `"NA"`, `"a"`, "a", "A", "null", "", "-999"},
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		for _, kind := range []table.Type{table.Number, table.Date, table.Text} {
			pool := table.Gather(cells[kind], random.Perm(len(cells[kind]))[:3])
			file := "\"n\";\"x\"\n"
			for row := range 8 {
				file += fmt.Sprintf("%d;%s\n", row, pool[min(random.IntN(3), random.IntN(3))])
			}
			o := only(map[string]table.Type{"x": kind})
			o.Missing = []string{"-999"}
			checkSameInBlocks(t, file, o, 8)
		}
	}
}

func TestIDsAreLeftAsWrittenInEveryBlock(t *testing.T) {
	var file strings.Builder
	file.WriteString("id,x\n1.0,1\n1,1\n")
	for row := range table.MostCodes + 10 {
		fmt.Fprintf(&file, "%d.0,2\n", row+2)
	}
	if blocks := checkSameInBlocks(t, file.String(), only(map[string]table.Type{"id": table.Text}), 8000); blocks < 4 {
		t.Errorf("there are %d blocks", blocks)
	}
}

func TestATotalIsFoundBelowManyBlocks(t *testing.T) {
	o := only(map[string]table.Type{"a": table.Number, "b": table.Number})
	for last, rows := range map[string]string{"40,60\n\n\n": "20", "41,61\n": "21"} {
		file := "a,b\n" + strings.Repeat("2,3\n\n", 20) + last
		checkSameInBlocks(t, file, o, 8)
		if got, _ := inBlocks(t, file, o, 8); !strings.HasPrefix(got, rows) {
			t.Errorf("with the last row %q: %s", last, got)
		}
	}
}

func TestParquetIsReadByRowGroup(t *testing.T) {
	type row struct {
		ID     int64    `parquet:"id"`
		Opened string   `parquet:"opened"`
		Amount *float64 `parquet:"amount,optional"`
	}
	var file bytes.Buffer
	rows := []row{{1, "02/03/2024", nil}, {2, "04/03/2024", new(1.5)}, {1e17 + 1, "05/03/2024", new(2.5)}, {4, "", nil}, {5, "13/03/2024", nil}}
	must(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(2)))
	o := only(map[string]table.Type{"id": table.Text, "opened": table.Date, "amount": table.Number})
	if blocks := checkSameInBlocks(t, file.String(), o, 1); blocks != 3 {
		t.Errorf("there are %d blocks", blocks)
	}
}

func TestARowGroupIsReadInBlocksThatCutAcrossItsPages(t *testing.T) {
	type row struct {
		ID     int64    `parquet:"id"`
		Name   string   `parquet:"name"`
		Region *string  `parquet:"region,optional,dict"`
		Amount *float64 `parquet:"amount,optional"`
		Rate   float32  `parquet:"rate"`
		Term   int32    `parquet:"term,dict"`
		Owner  *bool    `parquet:"owner,optional"`
	}
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]row, 1000)
	for i := range rows {
		rows[i] = row{ID: 1e17 + int64(i), Name: fmt.Sprint("n", i), Rate: float32(i) / 8, Term: 12 * random.Int32N(5)}
		if random.IntN(4) > 0 {
			rows[i].Region = new(fmt.Sprint("r", random.IntN(9)))
			rows[i].Amount = new(random.Float64())
			rows[i].Owner = new(random.IntN(2) == 0)
		}
	}
	o := only(map[string]table.Type{
		"id": table.Text, "name": table.Text, "region": table.Text, "owner": table.Text,
		"amount": table.Number, "rate": table.Number, "term": table.Number,
	})
	defer func(cells int) { blockCells = cells }(blockCells)
	for _, pageBytes := range []int{100, 1 << 20} {
		var file bytes.Buffer
		must(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(600), parquet.PageBufferSize(pageBytes)))
		for blockRows, want := range map[int]int{7: 86 + 58, 250: 3 + 2} {
			blockCells = blockRows * len(o.Only)
			if blocks := checkSameInBlocks(t, file.String(), o, 1); blocks != want {
				t.Errorf("there are %d blocks of %d rows", blocks, blockRows)
			}
		}
	}
}
