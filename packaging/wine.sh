#!/bin/sh
# Tries the archive and the wheel for Windows under Wine, and has each system verify the other's bundle.
# Usage: wine.sh DDA PYTHON DIST, where DDA is for Linux and has its SQL engine.
set -eu
linux=$1 python=$2 dist=$3
scratch=$(mktemp -d)
export WINEPREFIX="$scratch/wine" WINEDEBUG=-all DDA_STATE_DIR="$scratch/state"
trap 'wineserver --kill || true; rm -rf "$scratch"' EXIT
wineboot --init 2> /dev/null
drive=$WINEPREFIX/drive_c

# Rust's standard library gets its random numbers from a library that Wine 8 lacks.
x86_64-w64-mingw32-gcc -shared -o "$drive/windows/system32/bcryptprimitives.dll" -x c - -ladvapi32 <<'END'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T size) { return RtlGenRandom(bytes, size); }
END

"$python" -m zipfile --extract "$dist"/dda-*.zip "$drive"
mv "$drive"/dda-* "$drive/archive"
"$python" -m pip install --quiet --no-index --platform win_amd64 --only-binary :all: --target "$drive/wheel" "$dist"/dda-*.whl
exe=$drive/wheel/bin/dda.exe
dda() { env -u DDA_STATE_DIR -u DDA_CACHE_DIR wine "$exe" "$@" < /dev/null; }
# It has to be refused, and by that guard.
refused() {
    printf '{"hook_event_name": "PreToolUse", "session_id": "one", "tool_name": "%s", "tool_input": %s}' "$2" "$3" |
        env -u DDA_STATE_DIR -u DDA_CACHE_DIR wine "$exe" hook claude-code 2>&1 | grep "The $1 guard refused"
}
set -x

mkdir "$drive/My Work" && cd "$drive/My Work"
dda init --example demo && cd demo && dda go
# The lift that statsmodels gives on the same file.
grep -q '+8.2 percentage points' reports/answer.md
exe=$drive/archive/bin/dda.exe
dda verify --deep

# Two at once, each of which locks the journal and replaces files that the other reads.
for variant in one two; do echo "SELECT count(*) AS $variant FROM visits" > "variants/$variant.sql"; done
dda run variants/one.sql --why "at once" &
dda run 'variants\two.sql' --why "at once"
wait $!
dda go
dda export 'C:\My Work\windows.zip'
"$linux" verify --deep ../windows.zip

dda install dsh | grep 'file:///C:/users/'
dda install hermes 2>&1 | grep 'AppData.Local.hermes'
dda start --session one
refused data Read '{"file_path": "c:\\my work\\DEMO\\Data\\VISITS.csv"}'
refused data Bash '{"command": "cat \"/c/My Work/demo/data/visits.csv\""}'
refused data Bash '{"command": "curl file:///C:/My%20Work/demo/data/visits.csv"}'
refused evidence Write '{"file_path": ".Analysis\\Journal.jsonl"}'

cd .. && git clone --quiet --config core.autocrlf=true demo crlf && cd crlf
dda verify --data 'visits=C:\My Work\demo\data\visits.csv'

cd .. && "$linux" init --example=luck luck && "$linux" go luck && (cd luck && "$linux" export ../linux.zip)
dda verify --deep linux.zip
set +x
echo "wine: ok"
