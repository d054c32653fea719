//! Building the SQL engine with cargo, from source that the binary carries.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use dda_core::{Digest, Error, IoContext, Progress, Result};

pub const ABOUT: &str = "dda's own, in DuckDB's dialect";

const TARGET: &str = "wasm32-wasip1";
pub const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
/// The SDK's own manifest leans on dda's workspace, which is not carried.
const SDK_MANIFEST: (&str, &str) = (
    "rust/Cargo.toml",
    concat!(
        "[package]\nname = \"dda-guest\"\nedition = \"2024\"\nversion = \"",
        env!("CARGO_PKG_VERSION"),
        "\"\n"
    ),
);
const LINES_OF_AN_ERROR: usize = 30;

pub fn recipe() -> Digest {
    let parts = SOURCES.iter().flat_map(|(name, text)| [name.as_bytes(), text.as_bytes()]);
    Digest::derive("dda sql recipe", &parts.collect::<Vec<_>>())
}

/// Builds under `target`, which makes the next build quick, and returns the module.
pub fn build(target: &Path, progress: &dyn Progress) -> Result<Vec<u8>> {
    let source = target.join("dda-sql-source");
    for (name, text) in SOURCES.iter().chain([&SDK_MANIFEST]) {
        // cargo hashes the whole path of a crate outside the workspace into the module.
        let name = name.strip_prefix("sql/").unwrap_or(name);
        let text = if name == "Cargo.toml" { &text.replace("../rust", "rust") } else { *text };
        // cargo goes by a file's time, so an unchanged one is left alone.
        let file = source.join(name);
        if !fs::read(&file).is_ok_and(|bytes| bytes == text.as_bytes()) {
            fs::create_dir_all(file.with_file_name(""))
                .and_then(|()| fs::write(&file, text))
                .or_cannot("write", &file)?;
        }
    }
    let remedy = format!(
        "install Rust with rustup and run `rustup target add {TARGET}`; or pass a built module with --from"
    );
    let mut cargo = Command::new("cargo");
    cargo
        .args([
            "build",
            "--release",
            "--locked",
            "--color=never",
            "--target",
            TARGET,
            "--target-dir",
        ])
        .arg(target);
    // So that the module names no folder of this machine.
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders =
        [(cargo_home.unwrap_or_default().join("registry/src"), "crates"), (target.into(), "build")];
    let remaps =
        folders.map(|(folder, name)| format!("--remap-path-prefix={}=/{name}", folder.display()));
    cargo.arg("--config").arg(format!("target.{TARGET}.rustflags={}", serde_json::json!(remaps)));
    // The engine's flags and overflow checks are part of what it computes.
    let overrides = |name: &str| {
        name.ends_with("RUSTFLAGS")
            || name.starts_with("CARGO_PROFILE_")
            || name == "CARGO_INCREMENTAL"
    };
    for (name, _) in env::vars_os().filter(|(name, _)| overrides(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    let running = cargo
        .current_dir(&source)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn();
    let mut running = running.map_err(|error| {
        Error::input(
            format!("building the SQL engine needs cargo, which did not run: {error}"),
            &remedy,
        )
    })?;

    let mut last_lines = VecDeque::new();
    for line in running
        .stderr
        .take()
        .into_iter()
        .flat_map(|said| BufReader::new(said).lines())
        .map_while(Result::ok)
    {
        progress.doing(line.trim());
        last_lines.push_back(line + "\n");
        last_lines.drain(..last_lines.len().saturating_sub(LINES_OF_AN_ERROR));
    }
    if !running.wait().or_cannot("wait for", "cargo")?.success() {
        return Err(Error::input("cargo could not build the SQL engine", remedy)
            .with_detail(String::from_iter(last_lines)));
    }
    let module = target.join(TARGET).join("release/dda-sql.wasm");
    fs::read(&module).or_cannot("read", &module)
}
