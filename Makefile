# Everything uses the release profile and the whole workspace, so dependencies are built once.
CARGO_TARGET_DIR ?= $(CURDIR)/target
export CARGO_TARGET_DIR
ALL := --release --workspace --locked
DDA := $(CARGO_TARGET_DIR)/release/dda
DEMO := $(CARGO_TARGET_DIR)/demo
GUESTS := $(wildcard variants/*.rs guest-sdk/profile/main.rs runtime/cli/tests/guests/*.rs)
GUEST_LINT := $(CARGO_TARGET_DIR)/guest-lint
GUEST_FLAGS := --edition 2024 --target wasm32-wasip1 --emit metadata --out-dir "$(GUEST_LINT)"

.PHONY: build demo test lint bench wasm-target

build: wasm-target
	cargo build $(ALL) --all-targets

wasm-target:
	@test -d "$$(rustc --print sysroot)/lib/rustlib/wasm32-wasip1" || rustup target add wasm32-wasip1

# The demo has a repository and a register of its own, and starts afresh each time.
demo: export DDA_STATE_DIR := $(DEMO)/state
demo: build
	@rm -rf "$(DEMO)" && mkdir -p "$(DEMO)" && git init --quiet "$(DEMO)/checkout"
	@"$(DDA)" init "$(DEMO)/checkout" > /dev/null
	@cp -R snapshots/checkout/data variants "$(DEMO)/checkout"
	@cp snapshots/checkout/spec.md snapshots/checkout/config.yaml "$(DEMO)/checkout/.analysis"
	@cd "$(DEMO)/checkout" && for step in "meta visits" "rehearse variants/baseline.rs" lock profile "run --all" verify; do \
		printf '\n$$ dda %s\n' "$$step" && "$(DDA)" $$step || exit; done

test: wasm-target
	cargo test $(ALL)

lint: wasm-target
	cargo fmt --all --check
	rustfmt --edition 2024 --check $(GUESTS)
	cargo clippy $(ALL) --all-targets -- -D warnings
	clippy-driver $(GUEST_FLAGS) -D warnings --crate-type lib --crate-name dda_guest guest-sdk/rust/src/lib.rs
	for guest in $(GUESTS); do \
		clippy-driver $(GUEST_FLAGS) -D warnings --extern dda_guest="$(GUEST_LINT)/libdda_guest.rmeta" $$guest || exit; done

bench: wasm-target
	cargo bench --profile release --workspace --locked --bench '*'
