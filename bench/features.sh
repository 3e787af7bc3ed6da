#!/usr/bin/env bash
# Times each feature through the command line and the API, on generated books of 100 predictors.
#
#   bench/features.sh [ROWS...]    # 10000 and 300000 by default
#
# PYTHON needs pandas, pyarrow, openpyxl and scikit-learn, to write the other formats and read them as a peer.
. "$(dirname "$0")/server.sh"
book=$work/book.csv spec=$work/spec.yaml
show() { printf '%-56s %8s\n' "$1" "$(seconds "${@:2}")"; }
run() { show "run: $1" ballast run <(wide_spec "$2" && echo "${3:-}") --data "$book" --out "$work/${4:-other}"; }
discard() { "$@" >/dev/null; }

[ $# -gt 0 ] || set -- 10000 300000
for rows in "$@"; do
	echo "$rows rows"
	wide -rows "$rows" >"$book"
	gzip -1 <"$book" >"$book.gz"
	show 'inspect' ballast inspect "$book"
	show 'inspect, gzip' ballast inspect "$book.gz"
	for format in parquet svmlight xlsx; do
		peer=$("${PYTHON:-python3}" bench/formats.py "$book" "$format" "$work/converted")
		show "inspect, $peer" ballast inspect "$work/converted"
	done
	show 'init' ballast init "$book" --outcome bad --time month --known-after-months 0
	run 'default grid' '[{method: [lasso, ridge, elastic_net]}]' '' out
	run 'default grid, WoE' '[{method: [lasso, ridge, elastic_net]}]' 'features: {encoding: woe}'
	for solver in auto cd admm gd fista sgd adam; do run "10 lambdas by $solver" "[{method: lasso, solver: $solver, lambda: {count: 10}}]"; done
	run '10 lambdas of l1_minus_l2' '[{method: l1_minus_l2, lambda: {count: 10}}]'
	run 'unpenalized' '[{method: unpenalized}]'
	run 'best_subset of 10' '[{method: best_subset, size: 10}]'
	run 'rls' '[{method: rls}]'
	run 'trees' '[{method: trees}]'
	show 'score' discard ballast score "$work/out/model.json" --data "$book"
	show 'export as PMML' discard ballast export "$work/out/model.json" --format pmml

	up
	modeller=$BALLAST_TOKEN
	grep -v '^2023-12' "$book" >"$work/earlier.csv"
	grep -E '^(month|2023-12)' "$book" >"$work/latest.csv"
	show 'upload' ballast upload wide "$work/earlier.csv" --time month
	wide_spec '[{method: [lasso, ridge, elastic_net]}]' >"$spec"
	quietly ballast apply "$spec"
	show 'run on the server: default grid' ballast start wide
	show 'report' api /runs/1/files/report.html -f -o /dev/null
	show 'vintages' api /experiments/wide/vintages -f
	BALLAST_TOKEN=$(cat "$dir/admin.token")
	BALLAST_TOKEN=$(api /users -f -d '{"name": "validator-1", "roles": ["validator"]}' | grep -o '"token":"[^"]*' | cut -d'"' -f4)
	show 'approve' ballast review wide 1 approve --override 'A benchmark.'
	quietly ballast promote wide 1
	BALLAST_TOKEN=$modeller
	show 'append a month' ballast upload wide "$work/latest.csv" --mode append --time month
	monitored() { until api /models/wide/aliases/champion/monitoring | grep -q '"2023-12"'; do sleep 0.05; done; }
	show 'wait for its monitoring' monitored
	head -n 10001 "$book" >"$work/batch.csv"
	show 'score 10,000 rows of CSV' api /models/wide/aliases/champion/score -f -o /dev/null -H 'Content-Type: text/csv' --data-binary "@$work/batch.csv"
	show 'export as SQL' api '/models/wide/aliases/champion/export?format=sql' -f
	stop "$server"
done
