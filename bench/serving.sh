#!/usr/bin/env bash
# Times single-record scoring, with a token and reasons, against `mlflow models serve`
# on the same model. Everything runs on loopback, in a folder that is removed.
#
#   bench/serving.sh SPEC DATA     # such as examples/lending-club.yaml lending_club.csv
#
# Needs wrk, curl and Postgres. MLflow comes from conda-forge by micromamba, unless
# MLFLOW_ENV names an environment that has it. DURATION is in seconds.
set -euo pipefail
[ $# = 2 ] || { sed -n '2,8s/^# \?//p' "$0" >&2; exit 2; }
spec=$(realpath "$1") data=$(realpath "$2")
cd "$(dirname "$0")/.."
duration=${DURATION:-15} connections=${CONNECTIONS:-32} env=${MLFLOW_ENV:-$PWD/.tools/mlflow}
command -v wrk >/dev/null || { echo "wrk is missing: install Debian's or Homebrew's package" >&2; exit 1; }
[ -x "$env/bin/mlflow" ] || micromamba create --quiet --yes --prefix "$env" --override-channels --channel conda-forge mlflow >&2
export PATH="$env/bin:$PATH" MLFLOW_DISABLE_TELEMETRY=true DO_NOT_TRACK=true MLFLOW_LOGGING_LEVEL=ERROR PYTHONWARNINGS=ignore

work=$(mktemp -d) servers=()
stop() {
	for pid in "${servers[@]}"; do kill -- "-$pid" 2>/dev/null || true; done
	wait 2>/dev/null
	rm -rf "$work"
}
trap stop EXIT
set -m # each server leads its own process group, so that its workers stop with it

# await PATTERN LOG prints the match once the server that was started last has written it.
await() {
	for _ in $(seq 1200); do
		grep -om1 "$1" "$2" && return
		kill -0 "${servers[-1]}" 2>/dev/null || break
		sleep 0.1
	done
	cat "$2" >&2
	return 1
}

go build -o "$work/ballast" ./cmd/ballast
"$work/ballast" up --dir "$work/data" --listen 127.0.0.1:0 >"$work/ballast.log" 2>&1 &
servers+=($!)
BALLAST_SERVER=$(await 'http://127.0.0.1:[0-9]*' "$work/ballast.log")
export BALLAST_SERVER
token() {
	curl -fsS -H "Authorization: Bearer $(cat "$work/data/admin.token")" "$BALLAST_SERVER/api/v1/users" \
		-d "{\"name\": \"$1-1\", \"roles\": [\"$1\"]}" | cut -d'"' -f8
}
modeller=$(token modeller) validator=$(token validator) client=$(token client)
field() { python -c 'import sys, yaml; print(yaml.safe_load(open(sys.argv[1]))[sys.argv[2]])' "$spec" "$1"; }
name=$(field name)
{
	BALLAST_TOKEN=$modeller "$work/ballast" upload "$(field dataset)" "$data"
	BALLAST_TOKEN=$modeller "$work/ballast" apply "$spec"
	BALLAST_TOKEN=$modeller "$work/ballast" start "$name"
	BALLAST_TOKEN=$validator "$work/ballast" review "$name" 1 approve --override "It is only to be timed."
	BALLAST_TOKEN=$validator "$work/ballast" promote "$name" 1
	BALLAST_TOKEN=$client "$work/ballast" fetch "$name" --out "$work/model.json"
} >/dev/null
(cd "$work" && python "$OLDPWD/bench/mlflow_model.py" .) # MLflow leaves files where it runs

port=$(python -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
(cd "$work" && exec mlflow models serve --model-uri "$work/mlflow" --env-manager local --host 127.0.0.1 --port "$port" \
	--workers "$(getconf _NPROCESSORS_ONLN)") >"$work/mlflow.log" 2>&1 &
servers+=($!)
await 'Application startup complete' "$work/mlflow.log" >/dev/null

# measure LABEL URL KEY TOKEN prints a line of the table, and keeps it.
measure() {
	local load=(wrk -t1 -c"$connections" --timeout 30s -s bench/serving.lua -H "Authorization: Bearer $4")
	"${load[@]}" -d3s "$2" -- "$work/records" "$3" >/dev/null # to warm up
	printf '%-22s %s\n' "$1" "$("${load[@]}" -d"${duration}s" "$2" -- "$work/records" "$3" | tail -n 1)" | tee -a "$work/table"
}
alias=$BALLAST_SERVER/api/v1/models/$name/aliases/champion
echo "$connections connections for $duration s; $(mlflow --version)"
printf '%-22s %10s %8s %8s %8s\n' server requests/s 'p50 ms' 'p99 ms' errors
measure ballast/score "$alias/score" records "$client"
measure ballast/invocations "$alias/invocations" dataframe_records "$client"
measure mlflow/invocations "http://127.0.0.1:$port/invocations" dataframe_records none
awk '{ rate[NR] = $2; errors += $5 } END { printf "Ballast, with reasons, is %.1f times MLflow.\n", rate[1] / rate[3]; exit errors > 0 }' "$work/table"
