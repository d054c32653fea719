use dda_core::{IoContext, Result};
use dda_evidence::{ANALYSIS, CONFIG, SPEC, Workdir};
use dda_record::layout::VARIANTS;
use dda_record::spec;

use crate::files::session::Session;

pub(crate) const CONFIG_TEMPLATE: &str = include_str!("../../templates/config.yaml");
const TEMPLATES: [(&str, &str); 2] = [(CONFIG, CONFIG_TEMPLATE), (SPEC, spec::TEMPLATE)];

/// Begins an analysis, or adds what an existing one lacks. No file is overwritten. Returns its id.
pub fn init(workdir: &Workdir) -> Result<String> {
    let session = Session::over(workdir, workdir.begin()?)?;
    for (name, template) in TEMPLATES {
        if !workdir.has_file(name) {
            workdir.write_file(&format!("{ANALYSIS}/{name}"), template.as_bytes())?;
        }
    }
    let variants = workdir.root().join(VARIANTS);
    std::fs::create_dir_all(&variants).or_cannot("make", &variants)?;
    Ok(session.writer.id().into())
}
