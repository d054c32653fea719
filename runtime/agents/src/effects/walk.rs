//! Lists, pipelines and compound commands.

use std::mem;
use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, Command, CompoundCommand, CompoundList, CompoundListItem, ExtendedTestExpr,
    ForClauseCommand, Pipeline, RedirectList, SeparatorOperator,
};
use dda_core::Result;
use dda_core::text::thousands;

use super::command::Streams;
use super::status::Status;
use super::walker::Walker;
use super::{UNKNOWN, syntax};

const MAX_STEPS: usize = 20_000;
const MAX_EXPANDED: usize = 64 << 20;
/// After this many commands, a loop is followed for one round only.
const LOOP_STEPS: usize = 300;

impl Walker {
    pub fn script(&mut self, text: &str) -> Result<Status> {
        self.deeper(|walker| {
            let mut status = Status::default();
            for list in &syntax::program(text)?.complete_commands {
                status = status.then(walker.list(list)?);
            }
            Ok(status)
        })
    }

    pub fn step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            let limit = thousands(MAX_STEPS as u64);
            return Err(syntax::too_much(format!("runs over {limit} commands")));
        }
        Ok(())
    }

    /// Counts memory: with variables and globs a short command can stand for any amount of text.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_EXPANDED {
            return Err(syntax::too_much("expands to over 64 MiB"));
        }
        Ok(())
    }

    pub fn may_loop(&self) -> bool {
        self.steps < LOOP_STEPS
    }

    pub fn list(&mut self, list: &CompoundList) -> Result<Status> {
        let mut status = Status::default();
        for CompoundListItem(chain, separator) in &list.0 {
            status = status.then(match separator {
                SeparatorOperator::Sequence => self.chain(chain)?,
                SeparatorOperator::Async => {
                    self.subshell(|walker| walker.chain(chain)).map(|_| Status::default())?
                }
            });
        }
        Ok(status)
    }

    fn chain(&mut self, chain: &AndOrList) -> Result<Status> {
        let outer = self.shell.stayed.take();
        let mut status = self.pipeline(&chain.first, !chain.additional.is_empty())?;
        let mut sure = self.strictness();
        for (index, link) in chain.additional.iter().enumerate() {
            let tested = index + 1 < chain.additional.len();
            status = match link {
                AndOr::And(next) => status.and(self.pipeline(next, tested)?),
                AndOr::Or(next) => {
                    self.no_stricter_than(sure);
                    let stayed = self.shell.stayed.take();
                    let missing = stayed.map(|cwd| mem::replace(&mut self.shell.cwd, cwd));
                    self.shell.after_failure = true;
                    let next = self.pipeline(next, tested)?;
                    // After `cd missing || exit` nothing runs, so nothing is touched.
                    if let Some(missing) = missing.filter(|_| next.exits) {
                        self.shell.cwd = missing;
                    }
                    self.no_stricter_than(sure);
                    status.or(next)
                }
            };
            sure = (sure.0 && self.shell.errexit, sure.1 && self.shell.pipefail);
        }
        self.no_stricter_than(sure);
        let stayed = mem::replace(&mut self.shell.stayed, outer);
        if let Some(cwd) = stayed.filter(|_| !self.shell.errexit) {
            self.shell.cwd = cwd;
        }
        Ok(status)
    }

    fn strictness(&self) -> (bool, bool) {
        (self.shell.errexit, self.shell.pipefail)
    }

    /// A `set -e` or `set -o pipefail` in a branch may never have run.
    fn no_stricter_than(&mut self, (errexit, pipefail): (bool, bool)) {
        self.shell.errexit &= errexit;
        self.shell.pipefail &= pipefail;
    }

    fn pipeline(&mut self, pipeline: &Pipeline, tested: bool) -> Result<Status> {
        let outer = self.shell.tested;
        self.shell.tested |= tested || pipeline.bang;
        let stops = self.shell.errexit && !self.shell.tested;
        let (status, is_group) = match pipeline.seq.as_slice() {
            [only] => {
                let is_group = matches!(only, Command::Compound(CompoundCommand::BraceGroup(_), _));
                (self.command(only)?, is_group)
            }
            stages => (self.stages(stages)?, false),
        };
        self.shell.tested = outer;
        self.shell.after_failure = false;
        Ok(match status {
            _ if pipeline.bang => Status::default(),
            // `set -e` acts on the commands in a group, and not on the group.
            status if stops && !is_group => status.or_exit(),
            status => status,
        })
    }

    fn stages(&mut self, stages: &[Command]) -> Result<Status> {
        let outer = (self.input.clone(), self.fed.clone());
        let mut status = Status::default();
        for stage in stages {
            let before = self.reads_so_far();
            let (next, printed) =
                self.capture(|walker| walker.subshell(|walker| walker.command(stage)))?;
            status = if self.shell.pipefail { status.and(next) } else { next };
            self.input = if printed.is_empty() { UNKNOWN.into() } else { printed };
            self.fed.extend(self.read_since(before));
        }
        let printed = mem::take(&mut self.input);
        self.print(&printed);
        (self.input, self.fed) = outer;
        Ok(status)
    }

    fn command(&mut self, command: &Command) -> Result<Status> {
        self.step()?;
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirects) => self.redirected(compound, redirects.as_ref()),
            Command::Function(function) => {
                let body = Rc::new(function.body.clone());
                self.shell.functions.insert(function.fname.value.clone(), body);
                Ok(Status::default())
            }
            Command::ExtendedTest(test, redirects) => {
                self.streams(redirects.as_ref())?;
                self.test(&test.expr).and_then(|()| self.run(&["test".into()]))
            }
        }
    }

    fn streams(&mut self, redirects: Option<&RedirectList>) -> Result<Streams> {
        let mut streams = Streams::default();
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut streams)?;
        }
        Ok(streams)
    }

    pub fn redirected(
        &mut self,
        compound: &CompoundCommand,
        redirects: Option<&RedirectList>,
    ) -> Result<Status> {
        let before = self.reads_so_far();
        let streams = self.streams(redirects)?;
        streams.files.iter().for_each(|file| self.read(file));
        self.with_streams(streams, before, |walker| walker.compound(compound))
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Result<Status> {
        let (mut branches, before) = (Vec::new(), self.strictness());
        match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list),
            CompoundCommand::Subshell(child) => {
                return self.subshell(|walker| walker.list(&child.list));
            }
            CompoundCommand::ForClause(clause) => self.for_loop(clause)?,
            CompoundCommand::Coprocess(child) => {
                self.subshell(|walker| walker.command(&child.body))?;
            }
            CompoundCommand::Arithmetic(_) => {}
            CompoundCommand::ArithmeticForClause(clause) => branches.push(&clause.body.list),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => loop {
                // Another round is worth following only while `read` takes lines of known input.
                let unread = self.input.len();
                self.list(&clause.0)?;
                self.list(&clause.1.list)?;
                if self.input.is_empty() || self.input.len() >= unread || !self.may_loop() {
                    break;
                }
            },
            CompoundCommand::CaseClause(clause) => {
                self.text(&clause.value.value)?;
                branches.extend(clause.cases.iter().filter_map(|case| case.cmd.as_ref()));
            }
            CompoundCommand::IfClause(clause) => {
                branches.extend([&clause.condition, &clause.then]);
                for other in clause.elses.iter().flatten() {
                    branches.extend(other.condition.iter().chain([&other.body]));
                }
            }
        }
        self.no_stricter_than(before);
        for branch in branches {
            let before = self.strictness();
            self.list(branch)?;
            self.no_stricter_than(before);
        }
        Ok(Status::default())
    }

    fn for_loop(&mut self, clause: &ForClauseCommand) -> Result<()> {
        let mut values = Vec::new();
        match &clause.values {
            Some(words) => {
                for word in words {
                    values.extend(self.fields(&word.value)?);
                }
            }
            None => values = self.shell.positional.as_deref().unwrap_or_default().to_vec(),
        }
        if values.is_empty() {
            values.push(UNKNOWN.into());
        }
        for value in values {
            self.set(&clause.variable_name, vec![value]);
            self.list(&clause.body.list)?;
            if !self.may_loop() {
                break;
            }
        }
        Ok(())
    }

    /// A test reads nothing, but its words may hold commands.
    fn test(&mut self, test: &ExtendedTestExpr) -> Result<()> {
        match test {
            ExtendedTestExpr::And(a, b) | ExtendedTestExpr::Or(a, b) => {
                self.test(a).and_then(|()| self.test(b))
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test(inner)
            }
            ExtendedTestExpr::UnaryTest(_, word) => self.text(&word.value).map(drop),
            ExtendedTestExpr::BinaryTest(_, a, b) => {
                self.text(&a.value).and_then(|_| self.text(&b.value)).map(drop)
            }
        }
    }
}
