//! The docs are held against the product: their commands run, and what they name exists.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command, CommandFactory};
use dda_record::guard::Guard;
use dda_workflow::Gate;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};

use crate::args::Args;
use crate::lab::{Lab, Said, files_in, project};
use crate::study;

fn pages() -> Vec<PathBuf> {
    let docs = files_in(&project("docs")).into_iter().map(|(path, _)| path);
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain(["README.md", "SPEC.md", "CONTRIBUTING.md"].map(project)).collect()
}

#[derive(Default)]
struct Page {
    /// Each with the text before it.
    spans: Vec<(String, String)>,
    blocks: Vec<Block>,
    links: Vec<String>,
    anchors: Vec<String>,
}

struct Block {
    language: String,
    /// The span in "`path`:", if that comes just before it.
    file: Option<String>,
    text: String,
}

impl Page {
    fn parse(markdown: &str) -> Self {
        let (mut page, mut text, mut file) = (Self::default(), String::new(), None);
        let mut heading = String::new();
        for event in TextMergeStream::new(Parser::new_ext(markdown, Options::ENABLE_TABLES)) {
            match event {
                Event::Text(words) => {
                    heading += &words;
                    text = words.to_string();
                }
                Event::Code(code) => {
                    heading += &code;
                    page.spans.push((std::mem::take(&mut text), code.to_string()));
                }
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::End(TagEnd::Heading(_)) => {
                    let kept =
                        heading.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                    page.anchors.push(kept.to_lowercase().replace(' ', "-"));
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    let span = page.spans.last().filter(|_| text == ":");
                    file = Some((language.to_string(), span.map(|(_, path)| path.clone())));
                }
                Event::End(TagEnd::CodeBlock) => {
                    let (language, file) = file.take().unwrap_or_default();
                    page.blocks.push(Block { language, file, text: text.clone() });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Html(html) | Event::InlineHtml(html) => {
                    let source =
                        html.split("src=\"").nth(1).and_then(|rest| rest.split('"').next());
                    page.links.extend(source.map(String::from));
                }
                _ => {}
            }
        }
        page
    }
}

/// The exit code that the comment on a shell block's last line promises.
fn promised_exit(script: &str) -> i32 {
    match script.trim_end().rsplit("# ").next() {
        Some("refused") => 1,
        Some("blocked") => 2,
        Some("waits") => 3,
        Some("incomplete") => 5,
        _ => 0,
    }
}

/// Writes a page's files and runs its shell blocks that begin with `dda` or `echo`. A `text` block is part of
/// what the block before it prints.
fn follow(page: &str) -> usize {
    let mut lab = Lab::new();
    lab.write("nsw.csv", study::data());
    lab.write("analysis.ipynb", study::notebook(&[study::READ, study::ESTIMATE]).to_string());
    let bin = Path::new(env!("CARGO_BIN_EXE_dda")).with_file_name("");
    let (mut printed, mut commands) = (String::new(), 0);
    for Block { language, file, text } in
        Page::parse(&fs::read_to_string(project(page)).unwrap()).blocks
    {
        match (language.as_str(), file) {
            ("sh", _) if text.starts_with("dda ") || text.starts_with("echo ") => {
                let script = format!("PATH=\"$0:$PATH\"; trap 'pwd > \"$1\"' EXIT\n{text}");
                let mut shell = lab.command("sh");
                shell.args(["-ec", &script]).arg(&bin).arg(lab.outside("folder"));
                let said = Said::from(shell.output().unwrap()).exits(promised_exit(&text));
                lab.work = fs::read_to_string(lab.outside("folder")).unwrap().trim_end().into();
                printed = said.stdout + &said.stderr;
                commands += text.lines().count();
            }
            ("text", _) => {
                text.lines()
                    .for_each(|line| assert!(printed.contains(line), "no {line:?} in\n{printed}"));
            }
            (_, Some(file)) => lab.write(&file, text),
            _ => {}
        }
    }
    commands
}

#[test]
fn the_readme_can_be_followed() {
    assert!(follow("README.md") >= 6);
}

#[test]
fn the_guide_for_analysts_can_be_followed() {
    assert!(follow("docs/guides/analyst.md") >= 10);
}

#[test]
fn the_guide_for_readers_can_be_followed() {
    assert!(follow("docs/guides/reader.md") >= 5);
}

#[test]
fn the_guide_for_approvers_can_be_followed() {
    assert!(follow("docs/guides/approver.md") >= 10);
}

#[test]
fn the_guide_for_custodians_can_be_followed() {
    assert!(follow("docs/guides/custodian.md") >= 10);
}

#[test]
fn the_guide_to_agents_can_be_followed() {
    assert!(follow("docs/guides/agents.md") >= 8);
}

/// Words as a shell would split them, up to a comment, a pipe or a redirection.
fn words_of(line: &str) -> Vec<String> {
    let quoted =
        line.split('"').enumerate().map(|(index, part)| if index % 2 == 1 { "TEXT" } else { part });
    let line = quoted.collect::<String>().replace(['[', ']', '…', ')'], "");
    let words =
        line.split_whitespace().take_while(|word| !["#", "|", "<", ">", "&&", "||"].contains(word));
    words.map(String::from).collect()
}

/// What dda's own parser has against a command. It may be incomplete, and have `PLACEHOLDERS` and
/// `either|or`.
fn objection(words: &[String]) -> Option<String> {
    if let Some(at) = words.iter().position(|word| word.contains('|')) {
        return words[at].split('|').find_map(|choice| {
            objection(&[&words[..at], &[choice.into()], &words[at + 1..]].concat())
        });
    }
    let error = Args::command().try_get_matches_from(words).err()?;
    let culprit = match error.kind() {
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => ContextKind::InvalidValue,
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        _ => return None,
    };
    let culprit = error.get(culprit)?.to_string();
    if culprit.chars().all(|c| c.is_ascii_uppercase() || "_=/".contains(c)) {
        let flags = words.iter().filter(|word| word.starts_with("--"));
        return flags.filter_map(|flag| unknown_flag(flag)).next();
    }
    Some(format!("`{}`: dda does not take `{culprit}`", words.join(" ")))
}

fn unknown_flag(word: &str) -> Option<String> {
    fn takes(command: &Command, flag: &str) -> bool {
        command.get_arguments().any(|argument| argument.get_long() == Some(flag))
            || command.get_subcommands().any(|command| takes(command, flag))
    }
    let flag = word.strip_prefix("--")?.split('=').next()?;
    let is_flag = flag.starts_with(char::is_alphabetic) && flag != "help";
    (is_flag && !takes(&Args::command(), flag)).then(|| format!("no command takes --{flag}"))
}

fn fault_in_code(code: &str) -> Option<String> {
    let words = words_of(code);
    match words.first()?.as_str() {
        "dda" => objection(&words),
        "make" => {
            let makefile = fs::read_to_string(project("Makefile")).unwrap();
            let mut targets = words[1..].iter().filter(|word| !word.contains('='));
            let unknown = targets.find(|target| !makefile.contains(&format!("\n{target}:")));
            unknown.map(|target| format!("there is no `make {target}`"))
        }
        // Such as `verify --deep`.
        first if Args::command().find_subcommand(first).is_some() => {
            objection(&[&["dda".into()], &words[..]].concat())
        }
        first => unknown_flag(first),
    }
}

fn faults(path: &Path, markdown: &str) -> Vec<String> {
    let page = Page::parse(markdown);
    let scripts = page.blocks.iter().filter(|block| block.language == "sh");
    let lines = scripts.flat_map(|block| block.text.lines()).flat_map(|line| line.split("&& "));
    let code = page.spans.iter().map(|(_, code)| code.as_str()).chain(lines);
    let mut faults: Vec<_> = code.filter_map(fault_in_code).collect();

    let guards = page.spans.iter().filter(|(before, _)| before.ends_with("guard "));
    let guards = guards.filter(|(_, name)| name.parse::<Guard>().is_err());
    faults.extend(guards.map(|(_, name)| format!("there is no guard {name}")));
    let gates = markdown
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.strip_prefix('G').is_some_and(|number| number.parse::<u8>().is_ok()));
    let gates = gates.filter(|gate| gate.parse::<Gate>().is_err());
    faults.extend(gates.map(|gate| format!("there is no gate {gate}")));

    for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let file = if file.is_empty() { path.into() } else { path.with_file_name(file) };
        let has_anchor = |text: String| Page::parse(&text).anchors.iter().any(|has| has == anchor);
        if !file.exists() || !(anchor.is_empty() || fs::read_to_string(&file).is_ok_and(has_anchor))
        {
            faults.push(format!("{link} leads nowhere"));
        }
    }
    faults
}

#[test]
fn all_that_the_docs_name_exists() {
    let mut found = String::new();
    for page in pages() {
        for fault in faults(&page, &fs::read_to_string(&page).unwrap()) {
            writeln!(found, "{}: {fault}", page.file_name().unwrap().display()).unwrap();
        }
    }
    assert!(found.is_empty(), "{found}");
}

#[test]
fn each_kind_of_false_name_is_caught() {
    for false_name in [
        "`dda unlock`",
        "`dda lock --deep`",
        "`dda gate GATE --force`",
        "`review run|skip`",
        "`--force`",
        "```sh\ncd x && dda approve everything\n```",
        "`dda allow peeking`",
        "guard `peeking`",
        "G10",
        "`make release`",
        "[a](docs/none.md)",
        "[a](docs/reference/gates.md#none)",
        "<img src=\"none.png\">",
    ] {
        assert_eq!(faults(&project("README.md"), false_name).len(), 1, "{false_name}");
    }
}

fn describe(argument: &Arg) -> String {
    let values = argument.get_possible_values();
    let values: Vec<_> = values.iter().map(|value| format!("`{}`", value.get_name())).collect();
    let default = argument.get_default_values().first().filter(|_| !values.is_empty());
    let parts = [
        argument.get_help().map(ToString::to_string),
        (!values.is_empty()).then(|| format!("One of {}", values.join(", "))),
        default.map(|default| format!("The default is `{}`", default.display())),
    ];
    let about = parts.into_iter().flatten().collect::<Vec<_>>().join(". ");
    format!("- `{}`: {about}\n", argument.to_string().replace(['<', '>'], ""))
}

fn document(command: &Command, name: &str, page: &mut String) {
    let is_root = name == "dda";
    let own = |argument: &&Arg| argument.is_global_set() == is_root && !argument.is_hide_set();
    let arguments: String = command.get_arguments().filter(own).map(describe).collect();
    if is_root || !command.has_subcommands() {
        let after = command.get_after_help().unwrap().to_string();
        let examples: Vec<_> = after.lines().filter_map(|line| line.strip_prefix("  ")).collect();
        let (about, examples) = (command.get_about().unwrap().to_string(), examples.join("\n"));
        let about = about.trim_end_matches('.');
        let all = if is_root { " Every command takes these flags:" } else { "" };
        let gap = if arguments.is_empty() { "" } else { "\n" };
        write!(page, "\n## {name}\n\n{about}.{all}\n\n{arguments}{gap}```sh\n{examples}\n```\n")
            .unwrap();
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        document(inner, &format!("{name} {}", inner.get_name()), page);
    }
}

#[test]
fn the_page_of_commands_is_what_the_command_line_says() {
    let mut root = Args::command()
        .disable_help_flag(true)
        .disable_version_flag(true)
        .disable_help_subcommand(true);
    root.build();
    let mut page =
        "# Commands\n\n<!-- `make docs` writes this page from the command line's own help. -->\n\n\
        Exit codes, JSON and variables are in [analysis.md](analysis.md).\n"
            .to_owned();
    document(&root, "dda", &mut page);
    let file = project("docs/reference/commands.md");
    if std::env::var_os("DDA_TEST_REWRITE").is_some() {
        fs::write(&file, &page).unwrap();
    }
    assert!(
        fs::read_to_string(file).unwrap() == page,
        "docs/reference/commands.md is stale: run `make docs`"
    );
}
