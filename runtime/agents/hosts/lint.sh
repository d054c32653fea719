#!/bin/sh
# Lints the plugins, and checks their types against the hosts that setup.sh put in FOLDER.
set -eu
folder=$(cd "${1:?usage: lint.sh FOLDER}" && pwd)
PATH="$folder/node/bin:$folder/node_modules/.bin:$PATH"
cd "$(dirname "$0")/plugins"
biome ci --error-on-warnings .
# tsc looks for packages only in the folders above a file.
rm -rf "$folder/plugins"
cp -R . "$folder/plugins"
tsc --project "$folder/plugins"
