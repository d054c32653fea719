//! Getting a request to a custodian, and its reply back: through a command, or as files.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use dda_core::text::shell_word;
use dda_core::{Digest, Error, IoContext, Result};
use dda_record::custody::Signed;
use dda_record::protocol::{Answer, Ask, Message};
use dda_snapshot::Custodian;

/// The variable whose command takes the place of the config's.
pub const ADDRESS: &str = "DDA_CUSTODIAN";
const MAX_REPLY_MB: u64 = 1024;

pub type Reply = Message<Answer<Signed>>;

/// `root` is where the command runs, and what a folder is found from.
///
/// # Errors
/// `Refused` if the custodian refuses; `Waiting` if the request is a file that has no reply yet.
pub fn ask(root: &Path, custodian: &Custodian, request: &Message<Ask>) -> Result<Reply> {
    let reply = match &custodian.folder {
        Some(folder) => by_files(&root.join(folder), request)?,
        None => by_command(root, &custodian.command, request)?,
    };
    match reply.body {
        Answer::Refused { cause, remedy } => {
            Err(Error::refused(format!("the custodian refused: {cause}"), remedy))
        }
        _ => Ok(reply),
    }
}

pub fn not_as_asked() -> Error {
    Error::refused(
        "the reply is not signed with the custodian's `key` in the config, or is not for what this record asked",
        "ask the custodian for its key; if the journal was rewritten or rolled back, run `dda recover`",
    )
}

fn by_command(root: &Path, words: &[String], request: &Message<Ask>) -> Result<Reply> {
    let shown = Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" ");
    let unreached = |why: String| {
        Error::input(
            format!("the custodian did not answer through `{shown}`: {why}"),
            format!(
                "check that this command reaches its `dda serve`, or set {ADDRESS} to one that does, and run dda again; nothing is lost"
            ),
        )
    };
    let (program, arguments) =
        words.split_first().ok_or_else(|| unreached("it is empty".into()))?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(root);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| unreached(error.to_string()))?;
    let (stdin, stdout, bytes) = (child.stdin.take(), child.stdout.take(), request.to_bytes());
    let (reply, ended) = std::thread::scope(|scope| {
        // A custodian that refuses a long request stops reading it, and still answers.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(&bytes)));
        let ended = scope.spawn(|| child.wait_with_output());
        (stdout.map(|stdout| Reply::read(stdout, MAX_REPLY_MB)), ended.join())
    });
    let said = ended.ok().and_then(Result::ok).map(|it| it.stderr).unwrap_or_default();
    reply
        .unwrap_or_else(|| Err(not_as_asked()))
        .map_err(|error| unreached(error.cause).with_detail(String::from_utf8_lossy(&said).trim()))
}

/// A reply to an earlier journal still holds its receipts, so all of one analysis's runs share a name.
fn by_files(folder: &Path, request: &Message<Ask>) -> Result<Reply> {
    let name = match &request.body {
        Ask::Runs { journal, .. } => {
            let first = request
                .objects
                .0
                .get(journal)
                .and_then(|it| it.bytes().split(|it| *it == b'\n').next());
            format!("runs-{}", Digest::of(first.unwrap_or_default()).short())
        }
        other => {
            format!("about-{}", Digest::of(serde_json::json!(other).to_string().as_bytes()).short())
        }
    };
    let [asked, answered] = ["request", "reply"].map(|end| folder.join(format!("{name}.{end}")));
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&asked, request.to_bytes()))
        .or_cannot("write", &asked)?;
    if !answered.exists() {
        return Err(Error::waiting(
            format!("the request {} has to be taken to the custodian", asked.display()),
            format!(
                "they run `dda serve --config FILE --analyst NAME < {name}.request > {name}.reply`; put the reply beside the request, and run the command again"
            ),
        ));
    }
    let file = fs::File::open(&answered).or_cannot("read", &answered)?;
    Reply::read(file, MAX_REPLY_MB).map_err(|error| error.within(answered.display()))
}
