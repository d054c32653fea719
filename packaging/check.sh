#!/bin/sh
# Installs dda as a user would, and takes the example from `init` to `verify` with an empty home.
# Usage: check.sh archive|wheel|cargo DIST
# The checkout and the build folder are hidden meanwhile, and only `cargo` leaves Rust on the path.
# COMPILED may name a cache's `compiled` folder, which saves compiling the SQL engine again.
set -eu
route=$1 dist=$2
project=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$project/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/prefix home=$scratch/home
path=$prefix/bin language=sql checkouts=$project
mkdir "$prefix" "$home"

case $route in
archive)
    tar -C "$prefix" --strip-components=1 -xzf "$dist"/dda-*.tar.gz
    ;;
wheel)
    python3 -m venv --without-pip "$prefix"
    python3 -m pip --python "$prefix/bin/python" install --quiet --no-index "$dist"/dda-*.whl
    (cd "$home" && "$prefix/bin/python" -c 'import dda; dda.figure("n", 1)') | grep -q 'n = 1 (made up)'
    ;;
cargo)
    # It installs the last commit, and not the files as they are now.
    cargo install --locked --git "file://$project" --rev "$(git -C "$project" rev-parse HEAD)" \
        --root "$prefix" --target-dir "${INSTALL_TARGET_DIR:-$target/install}" dda
    path=$path:$(rustc --print sysroot)/bin language=rs checkouts=${CARGO_HOME:-$HOME/.cargo}/git
    ;;
*)
    echo "the route is archive, wheel or cargo" >&2
    exit 2
    ;;
esac

if [ $language = sql ]; then
    for file in man/man1/dda.1 bash-completion/completions/dda zsh/site-functions/_dda; do
        grep -q 'verify.*chain' "$prefix/share/$file"
    done
    "$prefix/bin/dda" page "$scratch/page.html" > /dev/null
    cmp "$scratch/page.html" "$dist/dda-verify.html"
    if [ -n "${COMPILED:-}" ]; then
        mkdir -p "$home/.cache/dda" && mkdir -m 700 "$home/.cache/dda/compiled"
        for module in "$prefix"/share/dda/engines/objects/*; do
            find "$COMPILED/" -name "${module##*/}-*" -exec cp {} "$home/.cache/dda/compiled" ';'
        done
    fi
fi

cat > "$scratch/example.sh" <<END
dda init --example demo
cd demo
test -f variants/baseline.$language
dda go
dda export ../demo.zip
dda verify --deep
cd ..
DDA_STATE_DIR=reviewer dda verify --deep demo.zip
END
cat > "$scratch/hide.sh" <<'END'
for folder; do [ ! -d "$folder" ] || mount -t tmpfs hidden "$folder"; done
END

cd "$home"
example() { "$@" env -i HOME="$home" PATH="$path" /bin/sh -ex "$scratch/example.sh"; }
if unshare --map-root-user --mount true 2> /dev/null; then
    hidden() {
        unshare --map-root-user --mount sh -ec 'sh -e "$1" "$2" "$3" "$4"; shift 4; exec "$@"' - \
            "$scratch/hide.sh" "$target" "$checkouts" "$project" "$@"
    }
else
    echo "$route: the checkout stays in sight, as this account may not make a mount namespace"
    hidden() { "$@"; }
fi
# The lift that statsmodels gives on the same file.
if example hidden > "$scratch/log" 2>&1 && grep -q '+8.2 percentage points' demo/reports/answer.md; then
    echo "$route: ok"
else
    cat "$scratch/log"
    echo "$route: FAILED"
    exit 1
fi
