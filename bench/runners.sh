#!/usr/bin/env bash
# Times a large run on one runner and on two, each held to a core of its own, and checks
# that both write the bytes that `ballast run` does. Two must be 1.7 times as fast as one.
# Each time is the best of three, with new runners.
#
#   bench/runners.sh [ROWS [GRID]]    # a generated book of 100 predictors; without a grid, the spec of `ballast init`
. "$(dirname "$0")/server.sh"
rows=${1:-1000000}

wide -rows "$rows" >"$work/book.csv"
if [ $# -gt 1 ]; then wide_spec "$2"; else scorecard_spec; fi >"$work/spec.yaml"
up --no-runner
quietly ballast upload wide "$work/book.csv" --time month
quietly ballast apply "$work/spec.yaml"
echo "ballast run: $(seconds ballast run "$work/spec.yaml" --data "$work/book.csv" --out "$work/out") s"

for runners in 1 2 1 2 1 2; do
	first=${#started[@]}
	for core in $(seq 0 $((runners - 1))); do launch 'waiting for runs' taskset -c "$core" runner; done
	took=$(seconds ballast start wide --out "$work/shared")
	echo "$runners runner(s): $took s" | tee -a "$work/times"
	stop "${started[@]:first}"
	for file in fits.csv coefficients.csv summary.json model.json; do cmp "$work/out/$file" "$work/shared/$file"; done
	rm -r "$work/shared"
done
awk '!($1 in best) || $3 < best[$1] { best[$1] = $3 }
	END { gain = best[1] / best[2]; printf "The files are the same, and two runners are %.2f times as fast as one.\n", gain; exit gain < 1.7 }' "$work/times"
