#!/usr/bin/env bash
# Goes past each limit of a server whose memory the kernel caps at 1 GiB. Each try must
# be refused, and the server must then still carry out a run. It needs Linux.
#
#   bench/limits.sh
. "$(dirname "$0")/server.sh"
wrap="prlimit --data=$((1 << 30)) env GOMEMLIMIT=700MiB" up --rate-limit 200
body=$work/body failures=0

row() { printf '%-18s %6s %8s %8s  %.110s\n' "$@"; }
# try LIMIT STATUS METHOD PATH [CURL FLAG...] sends $body.
try() {
	local got
	kill -0 "$server" || { tail "$log" >&2 && exit 1; }
	got=$(api "$4" -X "$3" -T "$body" -o "$work/reply" -w '%{http_code} %{time_total}' "${@:5}") || true
	row "$1" "${got% *}" "${got#* }" "$(peak "$server")" "$(grep -o '"detail":"[^"]*' "$work/reply" | cut -c11-)"
	[ "${got% *}" = "$2" ] || failures=$((failures + 1))
}
upload() { try "$1" 413 POST /datasets/large/versions; }
repeat() { awk -v text="$1" -v n="$2" 'BEGIN { while (n--) printf text }'; }
# run LIMIT WORDS starts a run of the spec in $body, which must fail with WORDS in its reason.
run() {
	local began=$SECONDS reason
	quietly ballast apply "$body"
	reason=$(ballast start wide 2>&1 | tail -n 1) || true
	row "$1" failed $((SECONDS - began)) "$(peak "$server")" "${reason#*failed: }"
	[[ $reason == *"$2"* ]] || failures=$((failures + 1))
}

row limit status seconds 'peak MB' reason
truncate -s 17G "$body" && upload 'upload bytes'
{ echo a,b && repeat '1,2\n' 75000000; } | gzip >"$body" && upload 'unzipped bytes'
{ echo a && repeat '1\n' 50000001; } >"$body" && upload rows
wide -rows 3 -columns 20001 >"$body" && upload columns
{ echo a,b && repeat xxxxxxxxxxxxxxxx 1100000 && echo ,1; } >"$body" && upload 'bytes in a row'
echo '1 1:1 2000000:1' >"$body" && echo '-1 1:2' >>"$body" && upload 'sparse columns'
{ seq -s, -f 'c%g' 0 99 && repeat "$(repeat 1, 99)1\n" 1500000; } >"$body" && upload 'cells in memory'

repeat '# padding\n' 110000 >"$body" && try 'spec bytes' 413 PUT /experiments/wide
{ echo -n 'name: ' && repeat [ 5000 && repeat ] 5000; } >"$body" && try 'spec nesting' 422 PUT /experiments/wide
wide_spec '[{method: elastic_net, lambda: {count: 1000}}, {method: lasso}]' >"$body" && try 'grid size' 422 PUT /experiments/wide

wide -rows 7200 -columns 300 >"$work/book.csv"
quietly ballast upload wide "$work/book.csv"
wide_spec '[{method: elastic_net, lambda: {count: 1000}}]' >"$body" && run "a run's memory" 'of memory'

# Too many levels cost the variable, not the run, which also shows that the server is well.
wide -rows 36000 -columns 5 | awk '{ print $0 "," (NR == 1 ? "code" : "L" NR % 9000) }' >"$work/book.csv"
quietly ballast upload wide "$work/book.csv" --confirm
wide_spec '[{method: lasso}]' >"$body"
quietly ballast apply "$body"
took=$(seconds ballast start wide --out "$work/out")
row levels dropped "$took" "$(peak "$server")" "$(tr -d '\n' <"$work/out/model.json" | grep -o '"it has [^"]*levels[^"]*' | cut -c2-)"

{ echo -n '{"records": [' && repeat '{"x0": 1},' 10000 && echo '{}]}'; } >"$body" && try 'batch records' 413 POST /models/wide/versions/1/score
{ echo -n '{"records": [' && repeat '{"x0": 1},' 4000000 && echo '{}]}'; } >"$body" && try 'batch bytes' 413 POST /models/wide/versions/1/score

refused=$(curl -s -o /dev/null -w '%{http_code}\n' "$BALLAST_SERVER/api/v1/me?[1-2000]" | grep -c '429$') || failures=$((failures + 1))
row 'request rate' 429 - "$(peak "$server")" "$refused of 2,000 requests were refused, with --rate-limit 200"
echo "$failures tries went otherwise than they should."
exit $((failures > 0))
