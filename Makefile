# Everything uses the release profile and the whole workspace, so dependencies are built once.
CARGO_TARGET_DIR ?= $(CURDIR)/target
export CARGO_TARGET_DIR
ALL := --release --workspace --locked
DDA := $(CARGO_TARGET_DIR)/release/dda
DEMO := $(CARGO_TARGET_DIR)/demo
GUESTS := $(wildcard variants/*.rs benches/variants/*.rs guest-sdk/profile/main.rs runtime/cli/tests/guests/*.rs)
GUEST_LINT := $(CARGO_TARGET_DIR)/guest-lint
GUEST_FLAGS := --edition 2024 --target wasm32-wasip1 --emit metadata --out-dir "$(GUEST_LINT)"

PYTHON_TOOLS := $(CARGO_TARGET_DIR)/python-tools
HOSTS := $(CARGO_TARGET_DIR)/hosts
SET_UP_HOSTS := sh runtime/agents/hosts/setup.sh "$(HOSTS)"
PEERS := $(CARGO_TARGET_DIR)/peers
# The folder of the server's programs, which Debian keeps off the path.
POSTGRES = $(shell dirname "$$(command -v initdb || ls /usr/lib/postgresql/*/bin/initdb 2> /dev/null | tail -1)" | grep -v '^\.$$')
SSHD = $(shell PATH="$$PATH:/usr/sbin" command -v sshd)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo -n)

.PHONY: programs build demo engines hosts test redteam faults redteam-certify lint fuzz bench wasm-target

build: wasm-target
	cargo build $(ALL) --all-targets

wasm-target:
	@test -d "$$(rustc --print sysroot)/lib/rustlib/wasm32-wasip1" || rustup target add wasm32-wasip1

# The tests hold dda against these. Debian's names for them are installed where that takes no password.
# The empty file keeps the machine's own SSH server from starting; the tests run one on loopback.
programs:
	@missing=; for pair in git:git ssh-keygen:openssh-client openssl:openssl chromium:chromium \
		strace:strace prlimit:util-linux sqlite3:sqlite3; do \
		command -v $${pair%:*} > /dev/null || missing="$$missing $${pair#*:}"; done; \
	[ -n "$(POSTGRES)" ] || missing="$$missing postgresql"; \
	[ -n "$(SSHD)" ] || { $(SUDO) install -D -m 644 /dev/null /etc/ssh/sshd_not_to_be_run && missing="$$missing openssh-server"; }; \
	[ -z "$$missing" ] || { $(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq $$missing; } \
		|| echo "could not install$$missing; the tests that need them will fail or skip"

# The demo has a repository and a register of its own, and starts afresh each time.
demo: export DDA_STATE_DIR := $(DEMO)/state
demo: build
	@rm -rf "$(DEMO)" && mkdir -p "$(DEMO)" && git init --quiet "$(DEMO)/checkout"
	@cd "$(DEMO)/checkout" && for step in "init --example" "meta visits" lock profile "run --all" \
		report "export ../checkout.zip" "verify ../checkout.zip"; do \
		printf '\n$$ dda %s\n' "$$step" && "$(DDA)" $$step || exit; done
	@printf '\nThe report:\n%s\n' "$(DEMO)/checkout/reports/answer.html"

# Into the cache that the tests use.
.PHONY: sql-engine
engines sql-engine: export DDA_CACHE_DIR := $(CARGO_TARGET_DIR)/tmp/cache
sql-engine: build
	CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)/sql" "$(DDA)" engine install sql
engines: sql-engine
	"$(DDA)" engine install python

# Hermes, pi and dsh, which the tests drive, and the tools that check dda's plugins for them.
# Where they cannot be installed, `lint` fails, and their tests say that they skip.
hosts:
	$(SET_UP_HOSTS)

test: export DDA_TEST_PYTHON := $(PYTHON_TOOLS)/bin/python
test: export DDA_TEST_PAGE = $(PAGE)
test: engines page programs $(PYTHON_TOOLS)/ready redteam faults sql-fuzz
	if $(SET_UP_HOSTS); then export DDA_TEST_HOSTS="$(HOSTS)"; fi; \
		if [ -n "$(SSHD)" ]; then export DDA_TEST_SSHD="$(SSHD)"; fi; \
		if [ -n "$(POSTGRES)" ]; then export DDA_TEST_POSTGRES="$(POSTGRES)"; fi; cargo test $(ALL)

# The files for LaTeX and the copies for Word, held against those programs.
.PHONY: paper
paper: export DDA_CACHE_DIR := $(CARGO_TARGET_DIR)/tmp/cache
paper: sql-engine
	which pandoc pdflatex pdftotext rsvg-convert || { $(SUDO) apt-get update -qq && \
		$(SUDO) apt-get install -y -qq --no-install-recommends pandoc texlive-latex-recommended \
			texlive-fonts-recommended lmodern librsvg2-bin poppler-utils; }
	cargo test $(ALL) --test it -- --ignored paper::

# The slow part of the comparison with native Python, and that of real packages.
.PHONY: python-sweep
python-sweep: build
	DDA_CACHE_DIR="$(CARGO_TARGET_DIR)/tmp/cache" "$(DDA)" engine install python
	cargo test $(ALL) --test it -- --ignored python:: packages::

# ONLY=WORDS picks the rows that hold those words, or the protections to certify.
redteam: build programs
	python3 -m redteam.certify --check "$(CARGO_TARGET_DIR)"
	python3 -m redteam cheats "$(DDA)" "$(ONLY)"

faults: build programs
	python3 -m redteam faults "$(DDA)" "$(ONLY)"

# One build for each protection in redteam/patches.toml.
redteam-certify: build programs
	python3 -m redteam.certify "$(CARGO_TARGET_DIR)" $(ONLY)

$(PYTHON_TOOLS)/ready: requirements-dev.txt
$(PEERS)/ready: benches/requirements.txt
$(PYTHON_TOOLS)/ready $(PEERS)/ready:
	python3 -m venv "$(@D)"
	"$(@D)/bin/pip" install --quiet --requirement $<
	touch "$@"

# The checker has to run where there is no git, file, clock or network. The page holds this build.
WEB := --package dda-web --locked --target wasm32-wasip1
PAGE_BUILD := $(CARGO_TARGET_DIR)/page
PAGE_TOOLS := $(PAGE_BUILD)/tools
PAGE := $(CARGO_TARGET_DIR)/dist/dda-verify.html
.PHONY: pure page
pure: wasm-target
	RUSTFLAGS="-Ctarget-feature=+simd128 -Clink-arg=-zstack-size=8388608" \
		cargo rustc $(WEB) --lib --crate-type cdylib --profile page --target-dir "$(PAGE_BUILD)"
	cargo tree $(WEB) --edges normal --prefix none > "$(PAGE_BUILD)/dependencies"
	! grep -E '^(gix|wasmtime|wiggle|cap-std|ureq|tokio|tempfile|dda-(evidence|kernel|keys|review|scratch))' "$(PAGE_BUILD)/dependencies"

# On a machine without Node, the page is built with the one that `hosts` installs.
page lint $(PAGE_TOOLS)/ready: export PATH := $(PATH):$(HOSTS)/node/bin
$(PAGE_TOOLS)/ready: runtime/web/page/package-lock.json | $(if $(shell command -v npm),,hosts)
	mkdir -p "$(@D)" && cd runtime/web/page && cp package.json package-lock.json .npmrc "$(@D)"
	cd "$(@D)" && npm ci --loglevel error --no-audit --no-fund --no-update-notifier && touch ready

page: pure $(PAGE_TOOLS)/ready
	for part in page worker; do "$(PAGE_TOOLS)/node_modules/.bin/tsc" \
		--project runtime/web/page/tsconfig.$$part.json --outDir "$(PAGE_BUILD)/scripts" || exit; done
	python3 runtime/web/assemble.py "$(PAGE_BUILD)/wasm32-wasip1/page/dda_web.wasm" "$(PAGE_BUILD)/scripts" "$(PAGE)"

# The SQL engine is linted in the copy that `engines` builds, whose dependencies stay built.
lint: page engines hosts $(PYTHON_TOOLS)/ready
	for workspace in . guest-sdk/sql fuzz; do (cd $$workspace && cargo fmt --all --check) || exit; done
	rustfmt --edition 2024 --check $(GUESTS)
	cargo clippy $(ALL) --all-targets -- -D warnings
	cargo clippy $(WEB) --target-dir "$(PAGE_BUILD)/lint" -- -D warnings
	cd runtime/web/page && "$(PAGE_TOOLS)/node_modules/.bin/biome" ci --error-on-warnings .
	clippy-driver $(GUEST_FLAGS) -D warnings --crate-type lib --crate-name dda_guest guest-sdk/rust/src/lib.rs
	for guest in $(GUESTS); do \
		clippy-driver $(GUEST_FLAGS) -D warnings --extern dda_guest="$(GUEST_LINT)/libdda_guest.rmeta" $$guest || exit; done
	cd "$(CARGO_TARGET_DIR)/sql/dda-sql-source" && \
		cargo clippy --locked --target wasm32-wasip1 --target-dir "$(CARGO_TARGET_DIR)/sql-lint" -- -D warnings
	cd fuzz && cargo clippy --locked --no-default-features --target-dir "$(CARGO_TARGET_DIR)/fuzz-lint" -- -D warnings
	"$(PYTHON_TOOLS)/bin/ruff" check --no-cache
	"$(PYTHON_TOOLS)/bin/ruff" format --no-cache --check
	cd guest-sdk/python && "$(PYTHON_TOOLS)/bin/mypy" --cache-dir "$(PYTHON_TOOLS)/cache" dda ../../benches/compare ../../cluster ../../packaging ../../runtime/web/assemble.py
	"$(PYTHON_TOOLS)/bin/mypy" --cache-dir "$(PYTHON_TOOLS)/cache" --strict --package redteam
	"$(PYTHON_TOOLS)/bin/mypy" --cache-dir "$(PYTHON_TOOLS)/cache" --strict fuzz/against_duckdb
	sh runtime/agents/hosts/lint.sh "$(HOSTS)"

# The SQL engine against DuckDB. `make test` gives the same queries each time, and `make fuzz` new ones.
.PHONY: sql-fuzz
QUERIES ?= 400
SEED ?= 1
sql-fuzz: export DDA_CACHE_DIR := $(CARGO_TARGET_DIR)/tmp/cache
sql-fuzz: sql-engine $(PYTHON_TOOLS)/ready
	cd fuzz && "$(PYTHON_TOOLS)/bin/python" -B -m against_duckdb "$(DDA)" $(SEED) $(QUERIES)

fuzz: QUERIES = 5000
fuzz: SEED = $(shell date +%s)
fuzz: sql-fuzz

# The flags of `cargo fuzz run --sanitizer none`, which then need not be installed. The demo's journal,
# manifest, chunks and data are the seeds. What fails is left in fuzz/artifacts.
FUZZ_SECONDS ?= 30
FUZZ_HOST = $(shell rustc --print host-tuple)
COVERAGE := level=4 inline-8bit-counters pc-table trace-compares
FUZZ_FLAGS := --cfg fuzzing -Cpasses=sancov-module $(COVERAGE:%=-Cllvm-args=-sanitizer-coverage-%)
fuzz: demo
	cd fuzz && for target in $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs))); do \
		case $$target in cell | csv) bytes=128 ;; readers) bytes=32768 ;; *) bytes=8192 ;; esac; \
		mkdir -p corpus/$$target artifacts && \
		RUSTFLAGS="$(FUZZ_FLAGS)" cargo run --release --locked --target $(FUZZ_HOST) \
			--target-dir "$(CARGO_TARGET_DIR)/fuzz" --bin $$target -- \
			-max_total_time=$(FUZZ_SECONDS) -max_len=$$bytes -artifact_prefix=artifacts/$$target- \
			corpus/$$target "$(DEMO)/checkout/.analysis" "$(DEMO)/checkout/.git/dda/store" || exit; done

# PARTS names some of the comparisons; `PARTS=--help` lists them.
bench: export DDA_CACHE_DIR := $(CARGO_TARGET_DIR)/tmp/cache
bench: export DDA_TEST_PAGE = $(PAGE)
bench: engines page $(PEERS)/ready
	[ -n "$(PARTS)" ] || cargo bench --profile release --workspace --locked --bench '*'
	cd benches && "$(PEERS)/bin/python" -m compare "$(DDA)" $(PARTS)

.PHONY: docs dist dist-test dist-check cross-verify windows macos
DIST := $(CARGO_TARGET_DIR)/dist

docs:
	DDA_TEST_REWRITE=1 cargo test $(ALL) --test it docs::the_page_of_commands

dist dist-test cross-verify windows: export DDA_CACHE_DIR := $(CARGO_TARGET_DIR)/tmp/cache
dist: sql-engine page $(PYTHON_TOOLS)/ready
	sh packaging/build.sh "$(DDA)" "$(PYTHON_TOOLS)/bin/python" "$(DIST)"

# The quick form of dist-check, which borrows the SQL engine's compiled code.
test: dist-test
dist-test: dist
	for route in archive wheel; do COMPILED="$(DDA_CACHE_DIR)/compiled" sh packaging/check.sh $$route "$(DIST)" || exit; done

# INSTALL_TARGET_DIR=DIR is where `cargo install` builds; what is built there is used again.
dist-check: dist
	for route in archive wheel cargo; do sh packaging/check.sh $$route "$(DIST)" || exit; done

# BUNDLE=FILE is verified in place of the example, and then only the aarch64 dda is built.
cross-verify: $(if $(BUNDLE),,sql-engine)
	sh packaging/cross-verify.sh "$(DDA)" "$(BUNDLE)"

# PROFILE=cross is quicker to build, and too slow to ship.
PROFILE ?= release
WINDOWS := x86_64-pc-windows-gnu
windows: sql-engine page $(PYTHON_TOOLS)/ready
	which wine x86_64-w64-mingw32-gcc || { $(SUDO) apt-get update -qq && \
		$(SUDO) apt-get install -y -qq --no-install-recommends gcc-mingw-w64-x86-64 wine wine64; }
	rustup target add $(WINDOWS)
	cargo build --locked --profile $(PROFILE) --target $(WINDOWS) --package dda
	install -D "$(PAGE)" "$(DIST)/windows/dda-verify.html"
	sh packaging/build.sh "$(DDA)" "$(PYTHON_TOOLS)/bin/python" "$(DIST)/windows" "$(CARGO_TARGET_DIR)/$(WINDOWS)/$(PROFILE)/dda.exe"
	sh packaging/wine.sh "$(DDA)" "$(PYTHON_TOOLS)/bin/python" "$(DIST)/windows"

# A check of types needs no C to be compiled, which would take Apple's SDK.
macos:
	rustup target add aarch64-apple-darwin
	CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true cargo check --locked --target aarch64-apple-darwin --package dda
