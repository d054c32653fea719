#!/bin/sh
# Makes the release archive and the wheel, which hold one tree: bin/ and share/.
# Usage: build.sh DDA PYTHON OUT [EXE], where DDA has its SQL engine, OUT has the page, and PYTHON has the package `wheel`.
# With EXE, a build for Windows, they are for Windows.
set -eu
dda=$1 python=$2 out=$3 exe=${4:-}
project=$(cd "$(dirname "$0")/.." && pwd)
[ "$(uname -s)" = Linux ] || { echo "releases are made on Linux only; elsewhere use cargo install" >&2; exit 2; }

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
version=$("$dda" --version | cut -d' ' -f2)
name=dda-$version-$(rustc --print host-tuple)
[ -z "$exe" ] || name=dda-$version-x86_64-pc-windows-gnu
tree=$stage/$name share=$stage/$name/share
mkdir -p "$out" "$tree/bin" "$share/man/man1" "$share/doc/dda" \
    "$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d"

"$dda" engine pack "$share/dda" > /dev/null
cp "$out/dda-verify.html" "$share/dda"
"$dda" completions bash > "$share/bash-completion/completions/dda"
"$dda" completions zsh > "$share/zsh/site-functions/_dda"
"$dda" completions fish > "$share/fish/vendor_completions.d/dda.fish"
sed -E -f "$project/packaging/man.sed" "$project/docs/reference/commands.md" > "$share/man/man1/dda.1"
cp -R "$project/README.md" "$project/SPEC.md" "$project/CHANGELOG.md" "$project/CONTRIBUTING.md" "$project/LICENSE" "$project/docs" "$share/doc/dda"
"$python" "$project/packaging/licences.py" > "$share/doc/dda/THIRD-PARTY-LICENCES"
rm -f "$out"/dda-*.tar.gz "$out"/dda-*.zip "$out"/dda-*.whl

if [ -n "$exe" ]; then
    x86_64-w64-mingw32-strip -o "$tree/bin/dda.exe" "$exe"
    (cd "$stage" && "$python" -m zipfile --create "$out/$name.zip" "$name")
    platform=win_amd64
else
    strip -o "$tree/bin/dda" "$dda"
    chmod -R u=rwX,go=rX "$tree"
    tar -C "$stage" --owner=0 --group=0 --numeric-owner --sort=name -czf "$out/$name.tar.gz" "$name"
    # A manylinux tag promises that these libraries are enough, and names the oldest glibc that will do.
    needs=$(objdump -p "$tree/bin/dda")
    if echo "$needs" | grep NEEDED | grep -vE ' (lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)' >&2; then
        echo "a manylinux wheel may not need that library" >&2
        exit 1
    fi
    glibc=$(echo "$needs" | sed -n 's/.* GLIBC_2\.\([0-9]*\).*/\1/p' | sort -n | tail -n 1)
    platform=manylinux_2_${glibc:?the binary does not use glibc}_$(uname -m)
fi

wheel=$stage/wheel/dda-$version
mkdir -p "$wheel.data/data" "$wheel.dist-info"
mv "$tree/bin" "$wheel.data/scripts"
mv "$share" "$wheel.data/data"
# The module, for work on synthetic data in the analyst's own Python.
mkdir "$stage/wheel/dda"
cp "$project"/guest-sdk/python/dda/*.py "$project/guest-sdk/python/dda/py.typed" "$stage/wheel/dda"
cat > "$wheel.dist-info/WHEEL" <<END
Wheel-Version: 1.0
Generator: dda
Root-Is-Purelib: false
Tag: py3-none-$platform
END
cat - "$project/README.md" > "$wheel.dist-info/METADATA" <<END
Metadata-Version: 2.1
Name: dda
Version: $version
Summary: Make a data analysis provable
License: MIT
Provides-Extra: notebook
Requires-Dist: pandas>=3; extra == "notebook"
Requires-Dist: matplotlib; extra == "notebook"
Description-Content-Type: text/markdown

END
"$python" -m wheel pack --dest-dir "$out" "$stage/wheel" > /dev/null
ls "$out"/dda-*
