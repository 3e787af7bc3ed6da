#!/usr/bin/env bash
# Times a large run on one runner and on two, each held to a core of its own, and checks
# that both write the bytes that `ballast run` does. Two must be 1.7 times as fast as one.
#
#   bench/runners.sh [ROWS [GRID]]    # a generated book of 100 predictors; 12 folds
. "$(dirname "$0")/server.sh"
rows=${1:-300000}
grid=${2:-'[{method: elastic_net, lambda: {count: 200}}, {method: trees, depth: [3, 5], rounds: 200}]'}

wide -rows "$rows" >"$work/book.csv"
wide_spec "$grid" >"$work/spec.yaml"
up --no-runner
quietly ballast upload wide "$work/book.csv" --time month
quietly ballast apply "$work/spec.yaml"
echo "$rows rows, grid $grid"

for runners in 1 2; do
	first=${#started[@]}
	for core in $(seq 0 $((runners - 1))); do launch 'waiting for runs' taskset -c "$core" runner; done
	took[runners]=$(seconds ballast start wide --out "$work/out$runners")
	echo "$runners runner(s): ${took[runners]} s; the last did $(grep -c 'task done' "$log") tasks"
	stop "${started[@]:first}"
done
echo "ballast run: $(seconds ballast run "$work/spec.yaml" --data "$work/book.csv" --out "$work/out") s"
for file in fits.csv coefficients.csv summary.json model.json; do
	cmp "$work/out/$file" "$work/out1/$file"
	cmp "$work/out/$file" "$work/out2/$file"
done
awk "BEGIN { gain = ${took[1]} / ${took[2]}; printf \"The files are the same, and two runners are %.2f times as fast as one.\n\", gain; exit gain < 1.7 }"
