//! The pure-Python wheels that a spec asks for, with those that they need.
//!
//! pip resolves nothing here: a package's bounds on the engine's own libraries are often narrower
//! than what works, and a rehearsal shows whether it does.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{Cursor, Read};
use std::path::Path;

use dda_core::{Error, Hashed, IoContext, MIB, Progress, Result, Wheel};
use zip::ZipArchive;

use crate::pip::{self, Pip};

const MAX_WHEELS: usize = 50;
const MAX_WHEEL_MB: u64 = 32;
const IN_THE_ENGINE: &str = "attrs beautifulsoup4 charset_normalizer cloudpickle contourpy cycler \
    defusedxml et_xmlfile fonttools formulaic html5lib interface_meta jinja2 joblib kiwisolver lxml \
    markupsafe matplotlib more_itertools mpmath narwhals networkx numpy openpyxl packaging pandas \
    patsy pillow pyparsing pypdf python_dateutil pyyaml regex reportlab scikit_learn scipy seaborn \
    six soupsieve statsmodels sympy tabulate threadpoolctl tomli_w toolz tqdm typing_extensions \
    tzdata webencodings wrapt xlrd xlsxwriter xmltodict";
/// These publish no pure wheel, and have Python that stands in for their native code.
const NATIVE_CODE_IS_OPTIONAL: [&str; 1] = ["linearmodels"];
/// One platform everywhere gives one digest everywhere. Asked for `any`, pip would go back to
/// whichever old version was pure.
const LATEST: [&str; 3] = [
    "--python-version=3.13",
    "--platform=manylinux2014_x86_64",
    "--platform=manylinux_2_28_x86_64",
];
const PURE: [&str; 2] = ["--python-version=3.13", "--platform=any"];

/// As a wheel's file spells it, in lower case.
fn name_of(requirement: &str) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let name = requirement.split(|c| !is_part(c)).next().unwrap_or_default();
    name.to_lowercase().replace(['-', '.'], "_")
}

/// Downloads them through the empty `folder`. A dependency with native code is left out, and is
/// missed only by code that imports it.
///
/// # Errors
/// If one of `requirements` is part of the engine, has native code, or cannot be fetched.
pub fn wheels(
    requirements: &[String],
    folder: &Path,
    progress: &dyn Progress,
) -> Result<Vec<Wheel>> {
    let mut seen: BTreeSet<_> = IN_THE_ENGINE.split(' ').map(String::from).collect();
    let refused = |package: &str, why: &str| {
        Error::input(
            format!("the package {package} {why}"),
            "take it out of `packages` in the spec",
        )
    };
    if let Some(own) = requirements.iter().find(|it| seen.contains(&name_of(it))) {
        return Err(refused(own, "is part of the engine, whose version every run gets"));
    }
    let pip = pip::find(&pip::USUAL, folder)?;
    let (mut wanted, mut wheels) = (VecDeque::from(requirements.to_vec()), Vec::new());
    while let Some(requirement) = wanted.pop_front() {
        let name = name_of(&requirement);
        if seen.contains(&name) {
            continue;
        }
        progress.doing(&format!("fetching {name} with pip"));
        // pip passes over one whose marker does not hold.
        let Some(mut wheel) = fetch(pip, folder, &LATEST, &requirement)? else { continue };
        seen.insert(name.clone());
        if contents(&wheel)?.0 && !NATIVE_CODE_IS_OPTIONAL.contains(&name.as_str()) {
            let same = format!("{name}=={}", wheel.name.split('-').nth(1).unwrap_or_default());
            match fetch(pip, folder, &PURE, &same).ok().flatten() {
                Some(pure) if !contents(&pure)?.0 => wheel = pure,
                _ if requirements.contains(&requirement) => {
                    return Err(refused(
                        &requirement,
                        "has native code, which the sandbox cannot run",
                    ));
                }
                _ => continue,
            }
        }
        if wheel.file.bytes().len() as u64 > MAX_WHEEL_MB * MIB || wheels.len() == MAX_WHEELS {
            let why =
                format!("goes over the limit of {MAX_WHEELS} wheels of {MAX_WHEEL_MB} MiB each");
            return Err(refused(&requirement, &why));
        }
        wanted.extend(contents(&wheel)?.1);
        wheels.push(wheel);
    }
    Ok(wheels)
}

fn fetch(pip: Pip, folder: &Path, options: &[&str], requirement: &str) -> Result<Option<Wheel>> {
    pip::download(pip, folder, options, requirement)
        .map_err(|error| error.within(format!("cannot fetch a wheel of {requirement}")))?;
    let Some(entry) = fs::read_dir(folder).or_cannot("list", folder)?.flatten().next() else {
        return Ok(None);
    };
    let file = Hashed::new(fs::read(entry.path()).or_cannot("read", entry.path())?);
    fs::remove_file(entry.path()).or_cannot("remove", entry.path())?;
    Ok(Some(Wheel { name: entry.file_name().to_string_lossy().into(), file }))
}

/// Whether it has native code, and what it needs from an index.
fn contents(wheel: &Wheel) -> Result<(bool, Vec<String>)> {
    let read = || -> std::io::Result<_> {
        let mut zip = ZipArchive::new(Cursor::new(wheel.file.bytes()))?;
        let (mut is_native, mut metadata) = (!wheel.name.ends_with("-any.whl"), String::new());
        for index in 0..zip.len() {
            let entry = zip.by_index(index)?;
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            is_native |= [".so", ".pyd", ".dylib", ".dll"].iter().any(|end| name.ends_with(end));
            if name.ends_with(".dist-info/METADATA") && name.matches('/').count() == 1 {
                entry.take(MIB).read_to_string(&mut metadata)?;
            }
        }
        Ok((is_native, metadata))
    };
    let (is_native, metadata) = read().or_cannot("unpack", &wheel.name)?;
    let headers = metadata.lines().take_while(|line| !line.is_empty());
    let needs = headers.filter_map(|line| line.strip_prefix("Requires-Dist:")).map(str::trim);
    let is_wanted = |need: &&str| !need.contains(['@', '/']) && !need.contains("extra ==");
    Ok((is_native, needs.filter(is_wanted).map(String::from).collect()))
}
