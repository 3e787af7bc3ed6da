#!/usr/bin/env bash
# Measures the decision log on a card fitted to generated loans: single records with the log off, on and
# with a shadow, and then a log of DECISIONS rows (10 million by default, which need about 10 GB in TMPDIR).
#
#   bench/decisions.sh [DECISIONS]
#
# Needs wrk, curl and Postgres. DURATION is in seconds.
command -v wrk >/dev/null || { echo "wrk is missing: install Debian's or Homebrew's package" >&2; exit 1; }
. "$(dirname "$0")/server.sh"
decisions=${1:-10000000} duration=${DURATION:-15} connections=${CONNECTIONS:-64} name=consumer-pd
alias=/models/$name/aliases/champion loans=$work/sample/loans.csv

up
admin=$(cat "$dir/admin.token")
token() { BALLAST_TOKEN=$admin api /users -f -d "{\"name\": \"$1-1\", \"roles\": [\"$1\"]}" | cut -d'"' -f8; }
validator=$(token validator) client=$(token client)
as_validator() { BALLAST_TOKEN=$validator quietly ballast "$@"; }
(cd "$work" && quietly ballast sample)
quietly ballast apply "$work/sample/spec.yaml"
quietly ballast upload loans "$loans"
quietly ballast start $name
quietly ballast start $name
as_validator review $name 1 approve --override "It is only to be timed."
quietly ballast promote $name 1

# Each request has the fields of one of the first thousand loans, and an id drawn at random.
inputs=$(api $alias -f | grep -o '"inputs":\[[^]]*\]' | tail -n 1 | grep -o '"name":"[^"]*' | cut -d'"' -f4 | xargs)
awk -F, -v inputs=" $inputs " 'NR == 1 { split($0, names); next } NR <= 1001 {
	for (j = 1; j <= NF; j++) if (index(inputs, " " names[j] " ")) printf ", \"%s\": %s", names[j], $j == "" ? "null" : $j ~ /^[-0-9.]+$/ ? $j : "\"" $j "\""
	print "" }' "$loans" >"$work/fields"
measure() {
	local load=(wrk -t1 -c"$connections" --timeout 30s -s bench/decisions.lua -H "Authorization: Bearer $client")
	printf '%-22s %s\n' "$1" "$("${load[@]}" -d"${duration}s" "$BALLAST_SERVER/api/v1$alias/score" -- "$work/fields" | tail -n 1)"
}
echo "$(wc -w <<<"$inputs") inputs, $connections connections for $duration s"
printf '%-22s %10s %8s %8s %8s\n' 'single records' requests/s 'p50 ms' 'p99 ms' errors
measure 'log off'
as_validator log $name on
measure 'log on'
as_validator log $name --shadow 2
measure 'log and shadow'
as_validator log $name --shadow 0

# The loans are scored under their own ids, which have outcomes, and then again and again under others.
score() { BALLAST_TOKEN=$client api "$alias/score?confirm=true" -f -o /dev/null -H 'Content-Type: text/csv' --data-binary @-; }
fill() {
	score <"$loans"
	for ((round = 1; round * ($(wc -l <"$loans") - 1) < decisions; round++)); do
		awk -F, -v OFS=, -v round=$round 'NR == 1 { for (j = 1; j <= NF; j++) if ($j == "loan_id") id = j } NR > 1 { $id = $id "-" round } 1' "$loans" | score
	done
}
before=$(du -sk "$dir" | cut -f1)
echo "Logging at least $decisions more from files: $(seconds fill) s, and $((($(du -sk "$dir" | cut -f1) - before) / 1000)) MB with the write-ahead log"
measure 'log on, and large'
id=$(awk -F, 'NR == 1 { for (j = 1; j <= NF; j++) if ($j == "loan_id") id = j } NR == 2 { print $id }' "$loans")
echo "Looking up an id: $(api "/models/$name/decisions?id=$id" -f -o /dev/null -w '%{time_total}') s"
echo "Listing the latest: $(api "/models/$name/decisions" -f -o /dev/null -w '%{time_total}') s"
echo "Joining to outcomes: $(seconds ballast performance $name) s" && cat "$work/output"
echo "Erasing a person: $(BALLAST_TOKEN=$admin seconds ballast erase "$id" --reason "To be timed.") s" && tail -n 1 "$work/output"
