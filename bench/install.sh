#!/usr/bin/env bash
# Installs Ballast outside the checkout, from its archive and from a clone of HEAD, and runs
# `ballast demo --exit` from each. Started by root, it does both as the user nobody.
#
#   bench/install.sh
set -euo pipefail
cd "$(dirname "$0")/.."
home=$(mktemp -d)
trap 'chmod -R u+w "$home"; rm -rf "$home"' EXIT

git clone --quiet --no-hardlinks . "$home/clone"
make -s -C "$home/clone" dist PLATFORMS="$(go env GOOS)/$(go env GOARCH)"
mv "$home"/clone/dist/*.tar.gz "$home/ballast.tar.gz"

as_user=(env -u GOPATH -u GOBIN -u GOCACHE -u GOMODCACHE -u XDG_CACHE_HOME HOME="$home" PATH="$(go env GOROOT)/bin:/usr/local/bin:/usr/bin:/bin")
if [ "$(id -u)" = 0 ]; then
	chown -R nobody "$home"
	as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "${as_user[@]}")
fi
cd "$home"
"${as_user[@]}" bash -euc '
	demo() {
		SECONDS=0
		"$2" demo --exit >demo.log 2>&1 || { cat demo.log && exit 1; }
		echo "From $1, as $(id -un): the demo took $SECONDS s."
	}
	tar -xzf ballast.tar.gz
	demo "the archive" ballast-*/ballast
	(cd clone && go install ./cmd/...) 2>install.log || { cat install.log && exit 1; }
	rm -rf clone
	demo "go install" go/bin/ballast
'
