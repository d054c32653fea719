//! Building a Rust variant. The compiler runs outside the sandbox, so it gets a neutral folder and
//! an empty environment, and nothing it says is shown until the source is known to have read only
//! its own files.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use dda_core::text::one_line;
use dda_core::{Built, Digest, Error, Hashed, IoContext, Result, Source};
use serde_json::Value;

use crate::cache::Cache;
use crate::capped;

const TARGET: &str = "wasm32-wasip1";
const SDK_LIBRARY: &str = "libdda_guest.rlib";
const SDK: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The user's Rust compiler.
pub struct Rustc {
    sysroot: PathBuf,
    /// What `rustc -vV` prints.
    about: String,
    /// Names what it has built in the cache. A wrapper may answer as the compiler does, and is another file.
    identity: Digest,
}

impl Rustc {
    /// The compiler that `rustc` names on the path.
    ///
    /// # Errors
    /// If there is no `rustc` on the path, or it lacks the standard library for WASI.
    pub fn find() -> Result<Self> {
        let sysroot = PathBuf::from(ask("rustc".as_ref(), &["--print=sysroot"])?);
        if !sysroot.join("lib/rustlib").join(TARGET).is_dir() {
            return Err(Error::input(
                format!("rustc has no standard library for {TARGET}"),
                format!("run `rustup target add {TARGET}`"),
            ));
        }
        let program = sysroot.join("bin/rustc").with_extension(std::env::consts::EXE_EXTENSION);
        let about = ask(&program, &["-vV"])?;
        let identity = Digest::derive(
            "dda rustc",
            &[
                sdk_digest(&about).as_bytes(),
                sysroot.as_os_str().as_encoded_bytes(),
                &fs::read(&program).or_cannot("read", &program)?,
            ],
        );
        Ok(Self { sysroot, about, identity })
    }

    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`.
    pub fn version(&self) -> &str {
        self.about.lines().next().unwrap_or_default()
    }

    /// `verify` builds every variant again, so the module is kept for this source and this compiler.
    pub(crate) fn build(&self, source: &Source, shown_as: &str, cache: &Cache) -> Result<Built> {
        let files = source.files.iter().flat_map(|(name, file)| [name.as_bytes(), file.bytes()]);
        let parts: Vec<_> = [&self.identity.as_bytes()[..]].into_iter().chain(files).collect();
        let name = format!("{}.wasm", Digest::derive("dda built", &parts));
        let module = match cache.read(&name) {
            Some(module) => module,
            None => self.module(source, shown_as, cache).inspect(|it| cache.write(&name, it))?,
        };
        let compiler = format!("{}, dda_guest {}", self.version(), sdk_digest(&self.about).short());
        Ok(Built { module: Hashed::new(module), compiler: Some(compiler) })
    }

    fn module(&self, source: &Source, shown_as: &str, cache: &Cache) -> Result<Vec<u8>> {
        let sdk = self.sdk(cache)?;
        let files = source.files.iter().map(|(name, file)| (name.as_str(), file.bytes()));
        let folder = Neutral::with(files.chain([(SDK_LIBRARY, sdk.as_slice())]))?;
        let said = self
            .compile(
                &folder,
                &[
                    "main.rs",
                    "--crate-name=variant",
                    "--crate-type=bin",
                    "--emit=link=variant.wasm,dep-info=variant.d",
                    "--print=link-args=variant.link",
                    &format!("--extern=dda_guest={SDK_LIBRARY}"),
                    // A wrapped integer is a wrong number that nobody notices.
                    "-Coverflow-checks=on",
                    "-Cstrip=debuginfo",
                    "-Clink-arg=-zstack-size=8388608",
                ],
            )
            .map_err(|error| error.within(shown_as))?;

        let dependencies = fs::read_to_string(folder.path.join("variant.d")).ok();
        let linked = fs::read_to_string(folder.path.join("variant.link")).unwrap_or_default();
        let reach = reach_outside(source, dependencies.as_deref(), &said);
        if let Some(reach) = reach.or_else(|| foreign_library(&linked)) {
            return Err(Error::refused(
                format!("{shown_as} reaches outside itself while it is built: {reach}"),
                "read data from /data at run time, pass values with --param, and keep shared code in variants/lib/",
            ));
        }
        fs::read(folder.path.join("variant.wasm")).map_err(|_| {
            let diagnostics = errors(&said)
                .replace(" main.rs:", &format!(" {shown_as}:"))
                .replace("--> lib/", "--> variants/lib/");
            crate::does_not_compile(shown_as, diagnostics)
        })
    }

    /// `dda_guest`, built once for each compiler.
    fn sdk(&self, cache: &Cache) -> Result<Vec<u8>> {
        let name = format!("{}.rlib", self.identity);
        if let Some(library) = cache.read(&name) {
            return Ok(library);
        }
        let folder = Neutral::with(SDK.iter().map(|(name, text)| (*name, text.as_bytes())))?;
        let said = self.compile(
            &folder,
            &["dda_guest/lib.rs", "--crate-name=dda_guest", "--crate-type=rlib"],
        )?;
        let library = fs::read(folder.path.join(SDK_LIBRARY)).map_err(|_| {
            Error::input(
                format!("{} cannot build dda_guest", self.version()),
                "run `rustup update`",
            )
            .with_detail(errors(&said))
        })?;
        cache.write(&name, &library);
        Ok(library)
    }

    /// Runs the compiler once, and returns its diagnostics.
    fn compile(&self, folder: &Neutral, arguments: &[&str]) -> Result<Vec<Value>> {
        let remap = |from: &Path, to: &str| {
            OsString::from_iter([
                "--remap-path-prefix=".as_ref(),
                from.as_os_str(),
                "=".as_ref(),
                to.as_ref(),
            ])
        };
        // With the rust-src component installed, rustc would name std's files by their local path.
        let commit = self.about.lines().find_map(|line| line.strip_prefix("commit-hash: "));
        let std_source = self.sysroot.join("lib/rustlib/src/rust");
        let program = self.sysroot.join("bin/rustc");
        let log = folder.path.join("diagnostics");
        let mut command = Command::new(&program);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(&log).or_cannot("write", &log)?)
            .current_dir(&folder.path)
            .env_clear()
            // Windows loads no system library without it.
            .envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)))
            .args(["--edition=2024", "--target", TARGET, "--error-format=json"])
            .args(["-Copt-level=3", "-Ccodegen-units=1", "-Ctarget-feature=+simd128"])
            .arg(remap(&folder.path, ""))
            .arg(remap(&std_source, &format!("/rustc/{}", commit.unwrap_or_default())))
            .args(arguments);
        let ended = capped::run(&mut command).or_cannot("run", &program)?;
        // A cap ends it with a signal.
        if ended.is_none_or(|status| status.code().is_none()) {
            return Err(Error::refused(
                format!(
                    "the compiler was stopped: a build gets {} seconds, {} of them on a processor, and {} MiB",
                    capped::SECONDS,
                    capped::CPU_SECONDS,
                    capped::MEMORY_MB
                ),
                "the variant has to do its work when it runs, and not while it is built",
            ));
        }
        Ok(diagnostics(&String::from_utf8_lossy(&fs::read(&log).or_cannot("read", &log)?)))
    }
}

/// Stands for the SDK, the compiler's host and dda's flags, all of which shape a module.
fn sdk_digest(about: &str) -> Digest {
    let mut parts = vec![about.as_bytes(), env!("CARGO_PKG_VERSION").as_bytes()];
    parts.extend(SDK.iter().map(|(_, text)| text.as_bytes()));
    Digest::derive("dda guest sdk", &parts)
}

/// Asks from the root folder, where no rust-toolchain.toml of a project can redirect rustup.
fn ask(rustc: &Path, question: &[&str]) -> Result<String> {
    let complaint = match Command::new(rustc).args(question).current_dir("/").output() {
        Ok(answer) if answer.status.success() => {
            return Ok(String::from_utf8_lossy(&answer.stdout).trim().to_owned());
        }
        Ok(answer) => one_line(&String::from_utf8_lossy(&answer.stderr)),
        Err(error) => error.to_string(),
    };
    let complaint = complaint.trim_start_matches("error: ").trim_end_matches('.');
    Err(Error::input(
        format!("building a Rust variant needs rustc, which did not run: {complaint}"),
        format!("install Rust with rustup, then run `rustup target add {TARGET}`"),
    ))
}

/// A temporary folder that holds the given files and nothing else.
struct Neutral {
    path: PathBuf,
    _removed_on_drop: dda_scratch::Scratch,
}

impl Neutral {
    fn with<'a>(files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<Self> {
        let temporary =
            dda_scratch::Scratch::new().or_cannot("make a folder in", std::env::temp_dir())?;
        // As rustc will see its folder, or the remapping would miss: on Windows, without `\\?\`.
        let path = dunce::canonicalize(temporary.path()).or_cannot("resolve", temporary.path())?;
        for (name, bytes) in files {
            if !stays_inside(name) {
                return Err(Error::refused(
                    format!("`{name}` cannot be a file of a variant"),
                    "rename it",
                ));
            }
            let file = path.join(name);
            fs::create_dir_all(file.with_file_name("")).or_cannot("make a folder for", &file)?;
            fs::write(&file, bytes).or_cannot("write", &file)?;
        }
        Ok(Self { path, _removed_on_drop: temporary })
    }
}

fn stays_inside(path: &str) -> bool {
    let depth =
        Path::new(path).components().try_fold(0_usize, |depth, component| match component {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
    depth.is_some()
}

/// How the source read something other than its own files, if it did.
fn reach_outside(source: &Source, dependencies: Option<&str>, said: &[Value]) -> Option<String> {
    // rustc's own list of every file and variable that it read, however a macro spelled them.
    if let Some(dependencies) = dependencies {
        return dependencies.lines().find_map(|line| match line.strip_prefix("# env-dep:") {
            Some(variable) => {
                Some(format!("it reads the variable {}", variable.split('=').next()?))
            }
            None => {
                let file = line.strip_suffix(':').filter(|file| !stays_inside(file))?;
                Some(format!("it reads {file}"))
            }
        });
    }
    // A syntax error ends rustc before it writes that list. Its message may quote another file.
    let errors = said.iter().filter(|diagnostic| diagnostic["level"] == "error");
    let spans = errors.filter_map(|diagnostic| diagnostic["spans"].as_array()).flatten();
    let mut files = spans.filter_map(|span| span["file_name"].as_str());
    if let Some(file) = files.find(|file| !stays_inside(file) && !file.starts_with("/rustc/")) {
        return Some(format!("it reads {file}"));
    }
    let mentions = |word: &str| {
        source.files.values().any(|file| String::from_utf8_lossy(file.bytes()).contains(word))
    };
    (mentions("include") && mentions("compile_error"))
        .then(|| "its compile_error! could quote a file that it includes".into())
}

/// rustc's list leaves out what `#[link]` names. The linker's command has it, each word quoted.
fn foreign_library(command: &str) -> Option<String> {
    let mut libraries = command.split(r#""-l" "#).skip(1);
    libraries.any(|rest| !rest.starts_with(r#""c" "#)).then(|| "it links to a library".into())
}

/// A line that is not JSON, as when rustc crashes, is kept as text with its line end.
fn diagnostics(stderr: &str) -> Vec<Value> {
    let lines = stderr.split_inclusive('\n');
    lines.map(|line| serde_json::from_str(line).unwrap_or(Value::from(line))).collect()
}

/// The errors as rustc prints them. Warnings are left out.
fn errors(said: &[Value]) -> String {
    let errors = said.iter().filter(|diagnostic| diagnostic["level"] != "warning");
    errors
        .filter_map(|diagnostic| diagnostic["rendered"].as_str().or(diagnostic.as_str()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_complaint_of_rustup_is_told_on_one_line() {
        let rustup = r"printf 'error: no default.\nhelp: set one.\n' >&2; exit 1";
        let cause = ask("/bin/sh".as_ref(), &["-c", rustup]).unwrap_err().cause;
        assert!(cause.ends_with("did not run: no default. help: set one"), "{cause}");
    }

    #[test]
    fn the_lines_of_a_crash_stay_apart() {
        let stderr = [
            r#"{"level":"warning","rendered":"unused\n"}"#,
            r#"{"level":"error","rendered":"wrong\n"}"#,
            "rustc panicked",
            "query stack\n",
        ];
        assert_eq!(
            errors(&diagnostics(&stderr.join("\n"))),
            "wrong\nrustc panicked\nquery stack\n"
        );
    }
}
