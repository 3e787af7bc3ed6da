#!/usr/bin/env bash
# Times single-record scoring, with a token and reasons, against `mlflow models serve`
# on the same model. Everything runs on loopback, in a folder that is removed.
#
#   bench/serving.sh SPEC DATA     # such as examples/lending-club.yaml lending_club.csv
#
# Needs wrk, curl and Postgres. MLflow comes from conda-forge by micromamba, unless
# MLFLOW_ENV names an environment that has it. DURATION is in seconds.
[ $# = 2 ] || { sed -n '2,8s/^# \?//p' "$0" >&2; exit 2; }
command -v wrk >/dev/null || { echo "wrk is missing: install Debian's or Homebrew's package" >&2; exit 1; }
spec=$(realpath "$1") && data=$(realpath "$2") || exit
. "$(dirname "$0")/server.sh"
duration=${DURATION:-15} connections=${CONNECTIONS:-32} env=${MLFLOW_ENV:-$PWD/.tools/mlflow}
[ -x "$env/bin/mlflow" ] || micromamba create --quiet --yes --prefix "$env" --override-channels --channel conda-forge mlflow >&2
export PATH="$env/bin:$PATH" MLFLOW_DISABLE_TELEMETRY=true DO_NOT_TRACK=true MLFLOW_LOGGING_LEVEL=ERROR PYTHONWARNINGS=ignore

up
token() { BALLAST_TOKEN=$(cat "$dir/admin.token") api /users -f -d "{\"name\": \"$1-1\", \"roles\": [\"$1\"]}" | cut -d'"' -f8; }
validator=$(token validator) client=$(token client)
field() { python -c 'import sys, yaml; print(yaml.safe_load(open(sys.argv[1]))[sys.argv[2]])' "$spec" "$1"; }
name=$(field name)
quietly ballast upload "$(field dataset)" "$data"
quietly ballast apply "$spec"
quietly ballast start "$name"
BALLAST_TOKEN=$validator quietly ballast review "$name" 1 approve --override "It is only to be timed."
quietly ballast promote "$name" 1
quietly ballast fetch "$name" --out "$work/model.json"
(cd "$work" && python "$OLDPWD/bench/mlflow_model.py" .) # MLflow leaves files where it runs

# serve_mlflow gives MLflow a process group of its own, so that its workers stop with it.
serve_mlflow() {
	cd "$work"
	set -m
	mlflow models serve --model-uri "$work/mlflow" --env-manager local --host 127.0.0.1 --port "$port" --workers "$(getconf _NPROCESSORS_ONLN)" &
	trap 'kill -- -$!' TERM
	wait || wait
}
port=$(python -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
launch 'Application startup complete' serve_mlflow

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
