#!/bin/sh
# Builds dda for aarch64, and has it verify a bundle from this machine under qemu-user.
# Usage: cross-verify.sh DDA [BUNDLE]. Without a bundle, DDA makes one with SQL and Rust runs.
set -eu
dda=$1 bundle=${2:-}
triple=aarch64-unknown-linux-gnu
for program in aarch64-linux-gnu-gcc qemu-aarch64; do
    command -v $program > /dev/null || {
        echo "no $program: install Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user" >&2
        exit 2
    }
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export DDA_STATE_DIR="$scratch/state"

if [ -z "$bundle" ]; then
    bundle=$scratch/analysis.zip
    "$dda" init --example=sql "$scratch/work"
    cp variants/adjusted.rs "$scratch/work/variants"
    (
        cd "$scratch/work"
        "$dda" lock
        "$dda" profile
        "$dda" run --all
        "$dda" run --variant adjusted variants/adjusted.rs --why "a regression and a bootstrap"
        "$dda" report
        "$dda" export "$bundle"
    )
fi

[ -d "$(rustc --print sysroot)/lib/rustlib/$triple" ] || rustup target add $triple
CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    cargo build --locked --profile cross --target $triple --package dda
# The cache stays, since compiling an engine under emulation is the slow part.
built=${CARGO_TARGET_DIR:-target}/$triple
DDA_CACHE_DIR=$built/cache qemu-aarch64 -L /usr/aarch64-linux-gnu "$built/cross/dda" verify "$bundle"
