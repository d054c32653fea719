//! `packages` in the spec. pip finds the wheels in a folder of the test's own.

use std::io::Write;

use dda_core::Digest;

use crate::lab::{Lab, SPEC, project};
use crate::python::assert_close;
use crate::study::begun;

const CODE: &str = "import dda, doubler\ndda.figure('n', doubler.twice(len(dda.table('nsw'))))";

fn publish(
    lab: &Lab,
    (name, version, tag): (&str, &str, &str),
    needs: &[&str],
    files: &[(&str, &str)],
) -> Digest {
    let needs: String = needs.iter().map(|need| format!("Requires-Dist: {need}\n")).collect();
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}");
    let info = [("METADATA", metadata.as_str()), ("WHEEL", "Wheel-Version: 1.0\n")];
    let info = info.map(|(file, text)| (format!("{name}-{version}.dist-info/{file}"), text));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (file, text) in files.iter().map(|(file, text)| (file.to_string(), *text)).chain(info) {
        zip.start_file(file, zip::write::SimpleFileOptions::DEFAULT).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let bytes = zip.finish().unwrap().into_inner();
    lab.write(&format!("../../wheels/{name}-{version}-{tag}.whl"), &bytes);
    Digest::of(&bytes)
}

fn asking_for(packages: &str, code: &str) -> Lab {
    let lab = begun("a.py", code);
    lab.edit(
        SPEC,
        "prior_exposure: none",
        &format!("prior_exposure: none\npackages: [{packages}]"),
    );
    lab
}

fn offline(packages: &str) -> Lab {
    let mut lab = asking_for(packages, CODE);
    lab.env.extend([
        ("PIP_NO_INDEX", "1".into()),
        ("PIP_FIND_LINKS", lab.outside("wheels").to_string_lossy().into()),
    ]);
    lab
}

#[test]
fn a_package_is_pinned_listed_and_carried_and_another_version_costs_the_label() {
    // The cache is shared, and must not have this list from an earlier test run.
    let once = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let lab = offline(&format!("'doubler==1,!=0.{once}'"));
    let needs =
        ["pandas<1", "factor", "speedup", "absent; python_version < '3'", "absent; extra == 'x'"];
    let code = "from pathlib import Path\nimport factor\ndef twice(n):\n    return n * factor.N + int(Path(__file__).with_name('add.txt').read_text())";
    let pure = "py3-none-any";
    let digest = publish(
        &lab,
        ("doubler", "1", pure),
        &needs,
        &[("doubler/__init__.py", code), ("doubler/add.txt", "0")],
    );
    publish(
        &lab,
        ("doubler", "2", pure),
        &needs,
        &[("doubler/__init__.py", code), ("doubler/add.txt", "1")],
    );
    publish(&lab, ("factor", "1", pure), &[], &[("factor.py", "N = 2")]);
    publish(&lab, ("speedup", "1", "cp313-cp313-manylinux2014_x86_64"), &[], &[("speedup.so", "")]);

    let gone = lab.json("go");
    assert_eq!(gone["runs"][0]["figures"]["n"], 480);
    let wheels = gone["packages"].as_object().unwrap();
    assert!(wheels.keys().eq(["doubler-1-py3-none-any.whl", "factor-1-py3-none-any.whl"]));
    assert!(lab.read("reports/answer.md").contains(&digest.to_string()));

    lab.edit(SPEC, "doubler==1", "doubler==2");
    lab.dda("lock --amend newer").ok();
    let again = lab.dda("run a --json").ok().run();
    assert_eq!(
        (&again["figures"]["n"], &again["label"]),
        (&481.into(), &"post-data-locked".into())
    );
    std::fs::remove_dir_all(lab.outside("wheels")).unwrap();
    lab.dda("report").ok();
    lab.dda("export ../study.zip").ok();
    let reviewer = Lab::new();
    reviewer
        .dda_command("verify")
        .arg(lab.path("../study.zip"))
        .output()
        .map(crate::lab::Said::from)
        .unwrap()
        .ok();
}

#[test]
fn what_cannot_run_is_refused_by_name_before_the_lock() {
    for (package, said) in [
        ("speedup", "speedup has native code"),
        ("hidden", "hidden has native code"),
        ("Scikit-Learn==1.0", "is part of the engine"),
        ("absent", "cannot fetch a wheel of absent"),
        ("climber", "lies outside it"),
        ("'--index-url=http://x'", "is not a name with a version"),
        ("'a @ https://example.org/a.whl'", "is not a name with a version"),
    ] {
        let lab = offline(package);
        publish(
            &lab,
            ("speedup", "1", "cp313-cp313-manylinux2014_x86_64"),
            &[],
            &[("speedup.so", "")],
        );
        publish(&lab, ("hidden", "1", "py3-none-any"), &[], &[("hidden/fast.dll", "")]);
        publish(&lab, ("climber", "1", "py3-none-any"), &[], &[("../engine/dda/__init__.py", "")]);
        lab.dda("lock").exits(2).says(said);
        assert_eq!(lab.kinds(), ["init"]);
    }
}

#[test]
#[ignore = "it fetches from the index that pip is set up for; `make python-sweep` runs it"]
fn four_real_packages_agree_with_native_python() {
    let read =
        |name| std::fs::read_to_string(project("runtime/cli/tests/python").join(name)).unwrap();
    let packages = "linearmodels==7.1, lifelines==0.30.3, plotnine==0.15.9, pingouin==0.7";
    let mut lab = asking_for(packages, &read("packages.py"));
    let settings = ["PIP_INDEX_URL", "PIP_CERT", "PIP_CONFIG_FILE", "HTTPS_PROXY"];
    lab.env.extend(settings.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?))));
    assert_close(
        &lab.json("go --anyway")["runs"][0]["figures"],
        &read("packages.json").parse().unwrap(),
    );
}
