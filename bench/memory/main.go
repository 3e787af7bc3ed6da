// Command memory carries out a run as a runner would whose memory is exactly the run's estimate,
// and prints that estimate beside the most that the process then held. It needs Linux.
//
//	go run ./bench/memory SPEC DATA
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/validation"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// peak returns the most memory that the process has held since the last call, in bytes.
// It leaves out the pages of the program's file, which the kernel can take back.
func peak() int64 {
	status := must(os.ReadFile("/proc/self/status"))
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	bytesOf := func(field string) int64 {
		kibibytes := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]
		return must(strconv.ParseInt(string(kibibytes), 10, 64)) << 10
	}
	return bytesOf("VmHWM") - bytesOf("RssFile")
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("give a spec and a data file")
	}
	ctx := context.Background()
	s := must(spec.Parse(must(os.ReadFile(os.Args[1]))))
	data, _, err := formats.ReadFile(ctx, os.Args[2], s.Read)
	check(err)
	need, fitting, concluding := measure(ctx, s, data)
	fmt.Printf("estimate %d MB (data %d, terms %d, fits %d); peak %d MB fitting and %d MB concluding, or %.2f of the estimate\n",
		need.Total()/1e6, need.Rows/1e6, need.Terms/1e6, need.Fits/1e6, fitting/1e6, concluding/1e6,
		float64(max(fitting, concluding))/float64(need.Total()))
}

// measure returns a run's estimate, and the peak of each of its two parts.
func measure(ctx context.Context, s *spec.Spec, data *table.Table) (need train.Memory, fitting, concluding int64) {
	run := must(validation.Prepare(ctx, s, data, validation.Options{Consume: true}))
	need = run.Memory()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(need.Total()))
	debug.FreeOSMemory()
	peak()

	check(run.FitAll(ctx, nil))
	fitting = peak()
	result := must(run.Conclude(ctx))
	must(results.Files(result.Result))
	results.PredictionsCSV(result)
	return need, fitting, peak()
}
