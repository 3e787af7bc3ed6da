#!/usr/bin/env bash
# Races `ballast run` against its peers, whole process against whole process, on every core.
# A peer takes its folds and lambdas from Ballast's fits.csv, and both report their best mean test score.
# In the scorecard case the peer is one fit of EBM, and both report their AUC on the holdout.
#
#   bench/race.sh [CASE...]    # scorecard large medium wide linear trees lending-club
#
# RSCRIPT needs glmnet and data.table; PYTHON needs scikit-learn, LightGBM, interpret-core, pandas and pyarrow.
# The last case reads lending_club.csv in BALLAST_TEST_DATA.
. "$(dirname "$0")/server.sh"
glmnet=("${RSCRIPT:-Rscript}" bench/race.R) python=("${PYTHON:-python3}" bench/race.py)
net='[{method: elastic_net, lambda: {count: 50, min_ratio: 0.001}}]'
book=$work/book.csv spec=$work/spec.yaml fits=$work/out/fits.csv

# generate ROWS COLUMNS FOLDS GRID
generate() {
	wide -rows "$1" -columns "$2" >"$book"
	wide_spec "$4" | sed "s/folds: 12/folds: $3/" >"$spec"
}

# best_mean METRIC prints the best candidate's mean over the folds.
best_mean() {
	awk -F, -v metric="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; sign = metric == "mse" ? -1 : 1; next }
		$at["fold"] != "final" { sum[$1] += $at[metric]; n[$1]++ }
		END {
			for (c in sum) if (best == "" || sign * sum[c] / n[c] > sign * best) best = sum[c] / n[c]
			printf "%.6f", best
		}' "$fits"
}

holdout_auc() { "${python[0]}" -c 'import json, sys; print(json.load(sys.stdin)["holdout"]["auc"])' <"$work/out/summary.json"; }

[ $# -gt 0 ] || set -- scorecard large medium wide linear trees lending-club
printf '%-13s %9s %9s %7s %12s %12s\n' case Ballast peer ratio 'our score' 'their score'
for case in "$@"; do
	peer=("${glmnet[@]}" "$book" "$fits" month) metric=auc
	case $case in
	scorecard)
		generate 300000 100 12 "$net"
		scorecard_spec >"$spec"
		peer=("${python[@]}" "$book" "$fits" ebm)
		;;
	large) generate 300000 100 12 "$net" ;;
	medium) generate 50000 128 12 "$net" ;;
	wide) generate 20000 600 4 "$net" ;;
	linear)
		generate 300000 100 12 "$net"
		sed -i.bak 's/column: bad/&, type: numeric/' "$spec"
		peer=("${python[@]}" "$book" "$fits") metric=mse
		;;
	trees)
		generate 300000 100 3 '[{method: trees, rounds: 200, depth: 4, learning_rate: 0.1}]'
		peer=("${python[@]}" "$book" "$fits")
		;;
	lending-club)
		cp "$BALLAST_TEST_DATA/lending_club.csv" "$book" && chmod u+w "$book"
		# The peer can rebuild only folds that are ranges of months.
		sed 's/^validation: {/&scheme: walk_forward, /' examples/lending-club.yaml >"$spec"
		peer=("${glmnet[@]}" "$book" "$fits" issue_d loan_id addr_state grade sub_grade int_rate installment earliest_cr_line)
		;;
	*) echo "there is no case $case" >&2 && exit 2 ;;
	esac
	ours=$(seconds ballast run "$spec" --data "$book" --out "$work/out")
	theirs=$(seconds "${peer[@]}")
	if [ "$case" = scorecard ]; then score=$(holdout_auc); else score=$(best_mean $metric); fi
	their_score=$(awk 'END { print $1 }' "$work/output")
	printf '%-13s %9s %9s %7.1f %12.6f %12.6f\n' "$case" "$ours" "$theirs" "$(awk "BEGIN { print $theirs / $ours }")" "$score" "$their_score"
done
