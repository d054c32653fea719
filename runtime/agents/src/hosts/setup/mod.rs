//! What dda puts in a host's folder.

mod files;
mod liveness;

use std::env;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use dda_core::{Error, IoContext, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::Host;
use super::settings::{self, Hook, Merged};
use crate::effects::resolve;
use files::Saved;

const SKILLS: [(&str, &str); 3] = [
    ("dda-builder", include_str!("../../../skills/dda-builder/SKILL.md")),
    ("dda-judge", include_str!("../../../skills/dda-judge/SKILL.md")),
    ("dda-corrections", include_str!("../../../skills/dda-corrections/SKILL.md")),
];
const BRIDGE: &str = include_str!("../../../hosts/plugins/bridge.js");
const PI: &str = include_str!("../../../hosts/plugins/pi.js");
const DSH: &str = include_str!("../../../hosts/plugins/dsh.js");
/// A plugin's manifest, which also tells it where dda is.
const MANIFEST: &str = "package.json";
const ENTRY: &str = "index.js";
/// Where Hermes keeps the hooks that the user has agreed to.
const CONSENTS: &str = "shell-hooks-allowlist.json";
const ACTIVE: &str = "active_profile";

/// dda's place in one host's settings.
pub struct Setup {
    /// Whose settings they are.
    pub host: Host,
    /// Where the host keeps this user's settings.
    pub folder: PathBuf,
}

/// A file that [`Setup::write`] changed.
pub struct Written {
    /// The file.
    pub path: PathBuf,
    /// Where its earlier text was kept, if it was.
    pub backup: Option<PathBuf>,
}

/// The running dda, by its name on the path if it has one: that link outlasts an upgrade.
pub fn this_dda() -> Result<String> {
    let file = env::current_exe().and_then(dunce::canonicalize).or_cannot("find", "dda")?;
    let is_this =
        |link: &PathBuf| link.is_absolute() && dunce::canonicalize(link).is_ok_and(|to| to == file);
    let path = which::which("dda").ok().filter(is_this).unwrap_or(file);
    path.into_os_string().into_string().map_err(|path| {
        Error::input(format!("{} is not UTF-8", path.display()), "move dda to another folder")
    })
}

/// The files on which the hosts' hooks depend. Each is there as it is spelt, with the links above it
/// resolved, and with all resolved: a link can be removed as well as written through.
pub fn hook_files(home: &Path) -> Vec<PathBuf> {
    let mut setups = Vec::from(Host::ALL.map(|host| Setup::of(host, home)));
    // Hermes can be switched to any of its profiles, wherever its home is.
    let own = &Setup::of(Host::Hermes, home).folder;
    let root = own
        .ancestors()
        .nth(2)
        .filter(|_| own.with_file_name("").ends_with("profiles"))
        .unwrap_or(own)
        .to_owned();
    let profiles =
        root.join("profiles").read_dir().into_iter().flatten().flatten().map(|it| it.path());
    setups
        .extend(profiles.chain([root.clone()]).map(|folder| Setup { host: Host::Hermes, folder }));
    let files = setups.into_iter().flat_map(|setup| {
        let consents = (setup.host == Host::Hermes).then(|| setup.folder.join(CONSENTS));
        let plugin = setup.plugin("").into_iter().map(|(file, _)| file);
        plugin.chain(setup.settings_file()).chain(consents)
    });
    let spellings = |file: PathBuf| {
        let folder = resolve(&file.with_file_name(""), home, None);
        [folder.join(file.file_name().unwrap_or_default()), resolve(&file, home, None), file]
    };
    files.chain([root.join(ACTIVE)]).flat_map(spellings).collect()
}

impl Setup {
    /// Finds the folder as the host itself does.
    pub fn of(host: Host, home: &Path) -> Self {
        let folder = |usual: &dyn AsRef<Path>| {
            let given = host.variable().and_then(env::var_os).filter(|given| !given.is_empty());
            let given = given.map(PathBuf::from).and_then(|given| match given.strip_prefix("~") {
                Ok(below) => Some(home.join(below)),
                Err(_) => std::path::absolute(given).ok(),
            });
            given.unwrap_or_else(|| home.join(usual))
        };
        let folder = match host {
            Host::Hermes if cfg!(windows) => {
                let local = env::var_os("LOCALAPPDATA").unwrap_or("AppData/Local".into());
                active_profile(folder(&Path::new(&local).join("hermes")))
            }
            Host::Hermes => active_profile(folder(&".hermes")),
            Host::ClaudeCode => folder(&".claude"),
            Host::Pi => folder(&".pi/agent"),
            Host::Dsh => folder(&".dsh"),
        };
        Self { host, folder }
    }

    /// pi has none to change: it loads whatever is in its folder of extensions.
    pub fn settings_file(&self) -> Option<PathBuf> {
        Some(self.folder.join(match self.host {
            Host::Hermes => "config.yaml",
            Host::ClaudeCode => "settings.json",
            Host::Dsh => "cordis.patch.yml",
            Host::Pi => return None,
        }))
    }

    /// What the settings would be if they held nothing else.
    pub fn settings(&self, dda: &str) -> String {
        self.merged("", dda).expect("empty settings have nothing to be refused for")
    }

    fn merged(&self, text: &str, dda: &str) -> Merged {
        let hook = Hook { host: self.host, dda };
        match self.host {
            Host::Hermes => settings::with_hermes_hooks(text, &hook),
            Host::ClaudeCode => settings::with_claude_code_hooks(text, &hook),
            Host::Dsh => settings::with_dsh_plugin(text, &self.plugin_url()),
            Host::Pi => Ok(text.into()),
        }
    }

    fn plugin_folder(&self) -> PathBuf {
        self.folder.join(if self.host == Host::Pi { "extensions/dda" } else { "plugins/dda" })
    }

    fn plugin_url(&self) -> String {
        const ESCAPED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');
        let file = self.plugin_folder().join(ENTRY).to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let path = utf8_percent_encode(&file, ESCAPED).to_string();
        format!("file:///{}", path.trim_start_matches('/'))
    }

    fn plugin(&self, dda: &str) -> Vec<(PathBuf, String)> {
        let entry = match self.host {
            Host::Pi => PI,
            Host::Dsh => DSH,
            Host::Hermes | Host::ClaudeCode => return Vec::new(),
        };
        let manifest = format!("{:#}\n", json!({"private": true, "type": "module", "dda": dda}));
        [(MANIFEST, manifest.as_str()), ("bridge.js", BRIDGE), (ENTRY, entry)]
            .map(|(name, text)| (self.plugin_folder().join(name), text.into()))
            .into()
    }

    /// The files that are wholly dda's: its skills, and its plugin if the host takes one.
    pub fn files(&self, dda: &str) -> Vec<(PathBuf, String)> {
        let skills = SKILLS.map(|(name, text)| {
            (self.folder.join("skills").join(name).join("SKILL.md"), text.into())
        });
        self.plugin(dda).into_iter().chain(skills).collect()
    }

    /// Writes nothing unless the settings can be merged, and writes those last.
    pub fn write(&self, dda: &str) -> Result<Vec<Written>> {
        let mut changes = Vec::new();
        for (path, text) in self.files(dda) {
            changes.push((Saved::read(&path)?, text));
        }
        if let Some(path) = self.settings_file() {
            let saved = Saved::read(&path)?;
            let merged = self.merged(&saved.text, dda).map_err(|why| {
                Error::input(
                    format!("cannot merge into {}: {why}", path.display()),
                    format!("correct the file, or add by hand what `dda install {}` prints; then run this again", self.host),
                )
            })?;
            changes.push((saved, merged));
        }
        let changes = changes.into_iter().filter(|(saved, text)| saved.text != *text);
        changes.map(|(saved, text)| saved.replace(&text)).collect()
    }
}

/// After `hermes profile use NAME`, Hermes reads that profile's folder.
fn active_profile(root: PathBuf) -> PathBuf {
    match std::fs::read_to_string(root.join(ACTIVE)).unwrap_or_default().trim() {
        "" | "default" => root,
        name => root.join("profiles").join(name),
    }
}
