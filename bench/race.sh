#!/usr/bin/env bash
# Races `ballast run` against its peers, whole process against whole process, on every core.
# A peer takes its folds and lambdas from Ballast's fits.csv, and both report their best mean test score.
#
#   bench/race.sh [CASE...]    # large medium wide linear trees lending-club
#
# RSCRIPT needs glmnet and data.table; PYTHON needs scikit-learn, LightGBM, pandas and pyarrow.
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

[ $# -gt 0 ] || set -- large medium wide linear trees lending-club
printf '%-13s %9s %9s %7s %12s %12s\n' case Ballast peer ratio 'our score' 'their score'
for case in "$@"; do
	peer=("${glmnet[@]}" "$book" "$fits" month) metric=auc
	case $case in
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
		sed '/^grid/,$d' examples/lending-club.yaml >"$spec"
		peer=("${glmnet[@]}" "$book" "$fits" issue_d loan_id addr_state grade sub_grade int_rate installment earliest_cr_line)
		;;
	*) echo "there is no case $case" >&2 && exit 2 ;;
	esac
	ours=$(seconds ballast run "$spec" --data "$book" --out "$work/out")
	theirs=$(seconds "${peer[@]}")
	awk -F, -v OFS=' ' -v name="$case" -v metric=$metric -v ours="$ours" -v theirs="$theirs" -v score="$(tail -n 1 "$work/output")" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; sign = metric == "mse" ? -1 : 1; next }
		$at["fold"] != "final" { sum[$1] += $at[metric]; n[$1]++ }
		END {
			for (c in sum) if (best == "" || sign * sum[c] / n[c] > sign * best) best = sum[c] / n[c]
			printf "%-13s %9s %9s %7.1f %12.6f %12.6f\n", name, ours, theirs, theirs / ours, best, score
		}' "$fits"
done
