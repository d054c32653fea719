#!/bin/sh
# Installs into FOLDER the agent hosts that the tests drive, and the tools that check the plugins.
set -eu
HERMES=hermes-agent==0.19.0
NODE=nodejs=26.10

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: setup.sh FOLDER}"
cd "$1"

if [ "$(cat hermes/ready 2> /dev/null)" != "$HERMES" ]; then
    python3 -m venv --clear hermes
    hermes/bin/pip install --quiet --no-compile "$HERMES"
    echo "$HERMES" > hermes/ready
fi

is_recent() {
    "$1" -e 'const [a, b] = process.versions.node.split("."); process.exit(+(a * 1000 + +b < 22019))' 2> /dev/null
}
if ! is_recent node/bin/node; then
    rm -rf node
    if is_recent node; then
        mkdir -p node/bin
        ln -s "$(command -v node)" "$(command -v npm)" node/bin
    elif command -v micromamba > /dev/null; then
        micromamba create --quiet --yes --prefix "$PWD/node" --channel conda-forge "$NODE"
    else
        echo "setup.sh: put Node 22.19 or later, or micromamba, on the path" >&2
        exit 1
    fi
fi

# package.json names dsh's peer dependencies, so that npm need not search for them, and the Cordis
# of its day: with a later one it does not start. After a change to it, run
# `npm install --package-lock-only` beside it.
if ! cmp -s "$here/package-lock.json" node_modules/ready; then
    cp "$here/package.json" "$here/package-lock.json" "$here/.npmrc" .
    PATH="$PWD/node/bin:$PATH" npm ci --loglevel error --prefer-offline --no-audit --no-fund --no-update-notifier
    cp package-lock.json node_modules/ready
fi
