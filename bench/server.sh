# Shared by the scripts that measure a server. It builds the programs into a
# folder that is removed afterwards, and everything listens on loopback.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d) started=()
stop() {
	for pid in "$@"; do kill "$pid" 2>/dev/null || true; done
	for pid in "$@"; do wait "$pid" || true; done
}
trap 'stop "${started[@]}"; rm -rf "$work"' EXIT
go build -o "$work/" ./cmd/ballast ./cmd/runner ./bench/wide
PATH=$work:$PATH

# launch PATTERN COMMAND... starts a program, and waits for PATTERN in its log, which is $log.
launch() {
	local pattern=$1
	shift
	log=$(mktemp "$work/log.XXXXXX")
	"$@" >"$log" 2>&1 &
	started+=($!)
	until grep -q "$pattern" "$log"; do
		kill -0 $! 2>/dev/null || { cat "$log" >&2 && return 1; }
		sleep 0.05
	done
}

# up FLAG... starts a new server, whose pid is $server, and signs in as a modeller. $wrap may prefix it.
up() {
	dir=$(mktemp -d "$work/data.XXXXXX")
	launch 'is serving' ${wrap:-} ballast up --dir "$dir" --listen 127.0.0.1:0 "$@"
	server=${started[-1]}
	BALLAST_SERVER=$(grep -om1 'http://127.0.0.1:[0-9]*' "$log") BALLAST_DATABASE_URL=$(cat "$dir/database.url")
	BALLAST_TOKEN=$(cat "$dir/admin.token")
	BALLAST_TOKEN=$(api /users -f -d '{"name": "modeller-1", "roles": ["modeller"]}' | grep -o '"token":"[^"]*' | cut -d'"' -f4)
	export BALLAST_SERVER BALLAST_TOKEN BALLAST_DATABASE_URL
}

api() { curl -sS -H "Authorization: Bearer $BALLAST_TOKEN" "$BALLAST_SERVER/api/v1$1" "${@:2}"; }

# quietly COMMAND... shows a command's output only if it fails.
quietly() { "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2 && return 1; }; }

# seconds COMMAND... prints how long a command takes.
seconds() {
	local began=$EPOCHREALTIME
	quietly "$@" || return
	awk "BEGIN { printf \"%.2f\", $EPOCHREALTIME - $began }"
}

# peak PID prints the most memory that a process has held, in MB. It needs Linux.
peak() { awk '/^VmHWM/ { printf "%.0f", $2 * 1024 / 1e6 }' "/proc/$1/status"; }

# wide_spec GRID prints a spec for the book that `wide` writes.
wide_spec() {
	cat <<-EOF
		name: wide
		dataset: wide
		outcome: {column: bad, known_after_months: 0}
		columns: {time: month}
		validation: {folds: 12, test_months: 1, holdout_months: 3}
		grid: $1
	EOF
}

# scorecard_spec prints the spec that `ballast init` drafts for that book.
scorecard_spec() {
	mkdir -p "$work/sample"
	wide -rows 100000 >"$work/sample/wide.csv"
	ballast init "$work/sample/wide.csv" --outcome bad --time month --known-after-months 0
}
