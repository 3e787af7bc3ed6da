#!/usr/bin/env bash
# Measures the decision log on a card fitted to generated loans: it fills a log with DECISIONS rows (10 million
# by default, which need about 8 GB in TMPDIR), and times single records with the log off, on and with a shadow, and then readings.
#
#   bench/decisions.sh [DECISIONS]
#
# Needs wrk, curl, psql and Postgres. DURATION is in seconds.
command -v wrk >/dev/null || { echo "wrk is missing: install Debian's or Homebrew's package" >&2; exit 1; }
. "$(dirname "$0")/server.sh"
decisions=${1:-10000000} duration=${DURATION:-10} connections=${CONNECTIONS:-64} name=consumer-pd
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
as_validator log $name on

# The loans are scored under their own ids, which have outcomes. Postgres then copies those decisions under other ids, to three
# years of months. This month gets 28% of them, which at 10 million is as many as each month of a log of 100 million holds.
score() { BALLAST_TOKEN=$client api "$alias/score?confirm=true" -f -o /dev/null -H 'Content-Type: text/csv' --data-binary @"$loans"; }
sql() { psql -XAtq -v ON_ERROR_STOP=1 "$BALLAST_DATABASE_URL" "$@"; }
echo "Scoring and logging a file of $(($(wc -l <"$loans") - 1)) rows: $(seconds score) s"
fill() {
	sql -v wanted="$decisions" <<-'END'
		CREATE TEMPORARY TABLE seed AS SELECT * FROM decisions WHERE id LIKE 'L%' ORDER BY id;
		SELECT ceil(:wanted / count(*)::float8) AS rounds FROM seed \gset
		CREATE TEMPORARY TABLE rounds AS SELECT round, now() - CASE WHEN round <= 0.28 * :rounds THEN 0 ELSE 1 + round % 35 END * interval '1 month' AS at
		FROM generate_series(1, :rounds) round;
		SELECT open_log_month(at) FROM rounds;
		SELECT format('INSERT INTO decisions SELECT %L, number + %s * 1000000::bigint, prediction, score, version, model, alias, asked_by, %s || id, grade, reasons, inputs FROM seed',
			at, round, quote_literal(1000 + round)) FROM rounds ORDER BY round \gexec
		ANALYZE decisions;
		CHECKPOINT;
	END
}
echo "Filling the log: $(seconds fill) s"
sql -c "SELECT format('%s decisions, of %s bytes each with their indexes', n, round(bytes / n)) FROM (SELECT count(*) n FROM decisions) counted,
	(SELECT sum(pg_total_relation_size(relid)) bytes FROM pg_partition_tree('decisions')) sized"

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
measure 'log on'
as_validator log $name --shadow 2
measure 'log and shadow'
as_validator log $name off
measure 'log off'

id=$(awk -F, 'NR == 1 { for (j = 1; j <= NF; j++) if ($j == "loan_id") id = j } NR == 2 { print $id }' "$loans")
echo "Looking up an id: $(api "/models/$name/decisions?id=$id" -f -o /dev/null -w '%{time_total}') s"
echo "Listing the latest: $(api "/models/$name/decisions" -f -o /dev/null -w '%{time_total}') s"
echo "Joining to outcomes: $(seconds ballast performance $name) s" && cat "$work/output"
echo "Erasing a person: $(BALLAST_TOKEN=$admin seconds ballast erase "$id" --reason "To be timed.") s" && tail -n 1 "$work/output"
