#!/usr/bin/env bash
# Uploads a generated book of 100 predictors month by month, runs the scorecard that `ballast init`
# drafts, fetches the report and the vintages, and monitors one more month. It does so for a
# tenth of the rows and for all, each on a new `ballast up` with the limit that a container of 6 GB gives.
# The larger must stay under 6,000 MB, and take at most 12 times the CPU time of the smaller.
# The figures leave out Postgres. 20,000,000 rows need about 8 GB of disk.
#
#   bench/scale.sh [ROWS...]    # 2000000 and 20000000 by default
. "$(dirname "$0")/server.sh"
[ $# -gt 0 ] || set -- 2000000 20000000
wrap='env GOMEMLIMIT=5400000000'

cpu() { awk -v tick="$(getconf CLK_TCK)" '{ print ($14 + $15) / tick }' "/proc/$server/stat"; }

# step NAME COMMAND... prints what a command costs the server.
step() {
	local before took
	before=$(cpu)
	echo 5 >"/proc/$server/clear_refs" # which resets its peak
	took=$(seconds "${@:2}")
	printf '%9d %-11s %8.1f %8.1f %8d\n' "$rows" "$1" "$took" "$(awk "BEGIN { print $(cpu) - $before }")" "$(peak "$server")" | tee -a "$work/steps"
}

upload() {
	for month in "$@"; do
		wide -rows "$rows" -month "$month" >"$work/month.csv"
		ballast upload wide "$work/month.csv" --time month --mode "$([ "$month" = 1 ] && echo replace || echo append)" || return
	done
}

monitor() {
	upload 37 || return
	until api /models/wide/aliases/champion/monitoring | grep -q '"2024-01"'; do sleep 0.2; done
}

scorecard_spec >"$work/spec.yaml"
printf '%9s %-11s %8s %8s %8s\n' rows step seconds CPU 'peak MB'
for rows in "$@"; do
	up
	step upload upload $(seq 36)
	quietly ballast apply "$work/spec.yaml"
	step run ballast start wide
	step report api /runs/1/files/report.html -f
	step vintages api /experiments/wide/vintages -f
	validator=$(BALLAST_TOKEN=$(cat "$dir/admin.token") api /users -f -d '{"name": "validator-1", "roles": ["validator"]}' | grep -o '"token":"[^"]*' | cut -d'"' -f4)
	BALLAST_TOKEN=$validator quietly ballast review wide 1 approve --override 'A benchmark.'
	BALLAST_TOKEN=$validator quietly ballast promote wide 1
	step monitoring monitor
	stop "$server"
	du -sh "$dir" | awk '{ print "The database takes " $1 "." }'
	rm -rf "$dir"
done
awk -v small="$1" -v large="$rows" '{ cpu[$1] += $4; if ($5 > peak) peak = $5 }
	END {
		printf "%.1f times the rows took %.1f times the CPU time, and at most %d MB.\n", large / small, cpu[large] / cpu[small], peak
		exit cpu[large] / cpu[small] > 1.2 * large / small || peak >= 6000
	}' "$work/steps"
