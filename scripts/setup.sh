#!/bin/sh
# Installs what the demo, the tests and the linters need, under .tools/ and scripts/node_modules/.
# Each argument names a step, and a step with nothing to do is quick.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$tools/node/bin:$PATH
mkdir -p "$tools"

refresh_apt() {
	if [ "$(id -u)" = 0 ]; then apt-get -qq update; fi
}

install_packages() {
	if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
		echo "The tests need these packages: $*" >&2
		exit 1
	fi
	refresh_apt
	DEBIAN_FRONTEND=noninteractive apt-get -qq -y install --no-install-recommends "$@" >/dev/null
}

step_node() {
	if node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null && command -v npm >/dev/null; then return; fi
	echo "Installing Node in $tools/node"
	rm -rf "$tools/node"
	if command -v micromamba >/dev/null; then
		micromamba create -q -y -p "$tools/node" -c conda-forge 'nodejs>=20'
		return
	fi
	command -v curl >/dev/null || { refresh_apt && apt-get -qq -y install curl ca-certificates; }
	release=v24.21.0
	platform=$(go env GOOS)-$(go env GOARCH | sed s/amd64/x64/)
	curl -fsSL -o "$tools/node.tgz" "https://nodejs.org/dist/$release/node-$release-$platform.tar.gz"
	tar -xzf "$tools/node.tgz" -C "$tools"
	mv "$tools/node-$release-$platform" "$tools/node"
	rm "$tools/node.tgz"
}

# Some tests show a real window, look at the processes that are left, type the curl line of a guide, or call an exported Python package.
step_desktop() {
	missing=
	command -v Xvfb >/dev/null || missing="$missing xvfb"
	command -v ps >/dev/null || missing="$missing procps"
	command -v python3 >/dev/null || missing="$missing python3"
	command -v curl >/dev/null || missing="$missing curl"
	command -v chromium >/dev/null || command -v google-chrome >/dev/null || missing="$missing chromium"
	# shellcheck disable=SC2086 # One word for each package.
	if [ -n "$missing" ]; then install_packages $missing; fi
}

# The tests start servers of their own, on loopback.
step_postgres() {
	PATH=$PATH:/usr/sbin command -v pgbouncer >/dev/null || install_packages pgbouncer
	if command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then return; fi
	install_packages postgresql
}

# The tests serve it with php -S, from data of their own.
step_dokuwiki() {
	if [ -f /usr/share/dokuwiki/doku.php ] && command -v php >/dev/null; then return; fi
	install_packages dokuwiki php-cli
}

step_mediawiki() {
	if [ -f /usr/share/mediawiki/index.php ] && php -m 2>/dev/null | grep -q pdo_sqlite; then return; fi
	install_packages mediawiki php-cli php-sqlite3
}

step_firefox() {
	command -v firefox-esr >/dev/null || install_packages firefox-esr
}

# For a program that Debian lacks. It takes the name, and perhaps a version such as =1.2.
from_conda() {
	if [ -x "$tools/$1/bin/$1" ]; then return; fi
	if ! command -v micromamba >/dev/null; then
		echo "The slow tests need micromamba, to install $1 with" >&2
		exit 1
	fi
	micromamba create -q -y -p "$tools/$1" -c conda-forge "$1${2-}"
}

step_gitea() {
	command -v git >/dev/null || install_packages git
	command -v gitea >/dev/null || from_conda gitea
}

step_traefik() {
	from_conda traefik =3.7.1
}

# Its module holds the built console, and examples/base is the program that its makers release.
step_pocketbase() {
	[ -x "$tools/pocketbase/base" ] || GOBIN=$tools/pocketbase CGO_ENABLED=0 go install github.com/pocketbase/pocketbase/examples/base@v0.36.8
}

step_packages() {
	if cmp -s scripts/package-lock.json scripts/node_modules/.installed; then return; fi
	npm ci --prefix scripts --ignore-scripts --no-audit --no-fund --loglevel=error
	cp scripts/package-lock.json scripts/node_modules/.installed
}

# Scrapy and Crawlee, for the benchmark alone.
step_rivals() {
	/usr/bin/python3 -c 'import scrapy' 2>/dev/null || install_packages python3-scrapy
	rivals=scripts/bench/rivals
	if cmp -s $rivals/package-lock.json $rivals/node_modules/.installed; then return; fi
	npm ci --prefix $rivals --ignore-scripts --no-audit --no-fund --loglevel=error
	cp $rivals/package-lock.json $rivals/node_modules/.installed
}

# unpack FOLDER PACKAGE...: unlike installing, this needs no root, starts no service, and keeps
# /usr/share/doc on slim images.
unpack() {
	folder=$tools/$1
	shift
	if [ -d "$folder" ]; then return; fi
	if ! command -v apt-get >/dev/null; then
		echo "The tests need these Debian packages, unpacked in $folder: $*" >&2
		exit 1
	fi
	refresh_apt
	staging=$(mktemp -d "$tools/staging.XXXXXX")
	(cd "$staging" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@")
	for package in "$staging"/*.deb; do dpkg-deb -x "$package" "$staging/root"; done
	mv "$staging/root" "$folder"
	rm -rf "$staging"
}

step_python_docs() {
	unpack python-docs python3.11-doc libjs-jquery libjs-underscore
}

step_prometheus() {
	unpack prometheus prometheus fonts-glyphicons-halflings libjs-bootstrap4 libjs-d3 libjs-eonasdan-bootstrap-datetimepicker \
		libjs-jquery libjs-jquery-hotkeys libjs-moment libjs-moment-timezone libjs-mustache libjs-popper.js libjs-rickshaw
}

for step in "$@"; do "step_$(echo "$step" | tr - _)"; done
