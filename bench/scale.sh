#!/usr/bin/env bash
# Takes two generated books of 100 predictors through upload, a run of 250 candidates
# on 12 folds, and the report, each on a new `ballast up`. The larger must stay under
# 6,000 MB, and take at most 12 times as long as the smaller.
#
#   bench/scale.sh [ROWS]    # 3000000 by default, and a tenth of that
. "$(dirname "$0")/server.sh"
rows=${1:-3000000}

wide_spec '[{method: elastic_net, lambda: {count: 50, min_ratio: 0.001}}]' >"$work/spec.yaml"
printf '%9s %9s %9s %9s %9s %9s\n' rows 'upload s' 'run s' 'report s' 'total s' 'peak MB'
for n in $((rows / 10)) "$rows"; do
	wide -rows "$n" >"$work/book.csv"
	up
	upload=$(seconds ballast upload wide "$work/book.csv" --time month)
	quietly ballast apply "$work/spec.yaml"
	run=$(seconds ballast start wide)
	report=$(seconds api /runs/1/files/report.html -f)
	printf '%9d %9s %9s %9s %9s %9s\n' "$n" "$upload" "$run" "$report" "$(awk "BEGIN { print $upload + $run + $report }")" "$(peak "$server")" >"$work/$n"
	cat "$work/$n"
	stop "$server"
done
cat "$work/$((rows / 10))" "$work/$rows" | awk '{ total[NR] = $5; peak = $6 }
	END { printf "Ten times the rows took %.1f times as long.\n", total[2] / total[1]; exit total[2] > 12 * total[1] || peak >= 6000 }'
