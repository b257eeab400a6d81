#!/bin/sh
# Proves both ways of installing, on Linux: from a release archive, and by `go install` from a clone that is then deleted.
# Each program then registers, builds and runs a template in an empty folder, as a user with an empty home and no privileges.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
# Go makes its module cache read-only.
trap 'chmod -R u+w "$scratch" && rm -rf "$scratch"' EXIT

go run ./scripts/dist -version v0.0.0-check -targets "linux/$(go env GOARCH)" -o "$scratch/dist"
go build -o "$scratch/demo" ./scripts/demo
git clone -q --bare "file://$PWD" "$scratch/origin.git"
cat >"$scratch/browser" <<LAUNCHER
#!/bin/sh
exec '$(command -v chromium-headless-shell || command -v chromium || command -v google-chrome)' --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "\$@"
LAUNCHER
chmod +x "$scratch/browser"
mkdir "$scratch/home"

unprivileged=
if [ "$(id -u)" = 0 ]; then
	chown -R nobody "$scratch"
	unprivileged="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
fi
# shellcheck disable=SC2086 # One word for each argument.
$unprivileged env -i HOME="$scratch/home" PATH="$PATH" GOPROXY="$(go env GOPROXY)" GOFLAGS=-trimpath \
	APIMEMCP_BROWSER="$scratch/browser" sh -eu -s "$scratch" <<'USER'
scratch=$1

use() {
	cd "$(mktemp -d "$HOME/empty.XXXXXX")"
	"$1" --version
	"$scratch/demo" "$1" </dev/null | tee printed.json
	grep -q '"name": "Sencha"' printed.json
}

cd "$scratch/dist"
sha256sum -c SHA256SUMS
tar -xzf apimemcp-*.tar.gz -C "$HOME"
use "$HOME"/apimemcp-*/apimemcp

git clone -q "file://$scratch/origin.git" "$HOME/clone"
go -C "$HOME/clone" install ./cmd/apimemcp
rm -rf "$HOME/clone" "$scratch/origin.git"
use "$HOME/go/bin/apimemcp"
echo "Both ways work for $(id -un)."
USER
