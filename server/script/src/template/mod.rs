//! A text with substitutions, and the order in which they are made.

mod check;
mod references;
mod rows;

use std::{collections::HashMap, sync::Arc};

pub use check::Uses;
use parking_lot::RwLock;
pub(crate) use references::variable;
pub(crate) use rows::position_of_field;
pub use rows::{Cell, Command, EachRow};

use crate::{
    Error, Piece, Result, Scripts, Text, World,
    machine::{Holes, Machine},
    syntax::{HOLE, Level, Program},
};

/// When something is made. A text goes through all four, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// `<% %>`
    Job,
    /// `<? ?>`, `${name}` and `#{…}`
    Step,
    /// `<$ $>`
    Task,
    /// `#name` and `<@ @>`
    Command,
}

impl Phase {
    pub const ALL: [Self; 4] = [Self::Job, Self::Step, Self::Task, Self::Command];
}

/// Which tags are made in a text. The others stay as they are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tags {
    All,
    OnlyCommand,
    None,
}

/// It keeps its parsed programs, which serve every job.
pub struct Template {
    source: String,
    tags: Tags,
    /// By level and skeleton.
    programs: RwLock<[HashMap<String, Arc<Program>>; 5]>,
}

impl Template {
    pub fn new(source: &str, tags: Tags) -> Self {
        Self { source: source.to_owned(), tags, programs: RwLock::default() }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Takes the text from the phase before, or for the first the source.
    pub fn make(&self, phase: Phase, text: Text, scripts: &mut Scripts, world: &mut dyn World) -> Result<Text> {
        match phase {
            Phase::Job if !self.has(Level::Job, &text) => Ok(text),
            Phase::Job => self.run(Level::Job, references::braces(text, world, false), scripts, world),
            Phase::Step => {
                // Before, so that a tag can hold one, and after, so that a tag can print one.
                let text = self.run(Level::Step, references::braces(text, world, true), scripts, world)?;
                self.run(Level::Expression, references::braces(text, world, true), scripts, world)
            }
            Phase::Task if !self.has(Level::Task, &text) => Ok(text),
            Phase::Task => self.run(Level::Task, references::hashes_in_task_tags(&text, world), scripts, world),
            Phase::Command => self.command_with(text, &references::NoFields, scripts, world),
        }
    }

    /// Makes `phases` one after another.
    pub fn make_all(&self, phases: &[Phase], text: Text, scripts: &mut Scripts, world: &mut dyn World) -> Result<Text> {
        phases.iter().try_fold(text, |text, phase| self.make(*phase, text, scripts, world))
    }

    /// All that there is to make, in one go.
    pub fn render(&self, scripts: &mut Scripts, world: &mut dyn World) -> Result<Text> {
        self.make_all(&Phase::ALL, Text::code(&self.source), scripts, world)
    }

    fn command_with(
        &self,
        text: Text,
        fields: &dyn references::Fields,
        scripts: &mut Scripts,
        world: &mut dyn World,
    ) -> Result<Text> {
        let text = references::hashes(text, fields, world);
        if !self.has(Level::Command, &text) {
            return Ok(text);
        }
        self.run(Level::Command, text, scripts, world).map(|printed| references::hashes(printed, fields, world))
    }

    fn makes(&self, level: Level) -> bool {
        self.tags == Tags::All
            || level == Level::Expression
            || level == Level::Command && self.tags == Tags::OnlyCommand
    }

    fn has(&self, level: Level, text: &Text) -> bool {
        self.makes(level) && text.code_has(level.signs().0)
    }

    fn run(&self, level: Level, text: Text, scripts: &mut Scripts, world: &mut dyn World) -> Result<Text> {
        if !self.has(level, &text) {
            return Ok(text);
        }
        let (skeleton, holes) = skeleton(&text)?;
        self.execute(&self.program(level, skeleton)?, holes, scripts, world)
    }

    fn execute(
        &self,
        program: &Arc<Program>,
        holes: Holes,
        scripts: &mut Scripts,
        world: &mut dyn World,
    ) -> Result<Text> {
        Machine::new(program.level, holes, scripts, world)
            .run(program)
            .map_err(|error| self.placed(error, &program.skeleton))
    }

    fn program(&self, level: Level, skeleton: String) -> Result<Arc<Program>> {
        /// An earlier tag may print other code in every job.
        const MOST_KEPT: usize = 32;
        if let Some(known) = self.programs.read()[level as usize].get(&skeleton) {
            return Ok(known.clone());
        }
        let program = Arc::new(Program::parse(level, &skeleton).map_err(|error| self.placed(error, &skeleton))?);
        let kept = &mut self.programs.write()[level as usize];
        if kept.len() == MOST_KEPT {
            kept.clear();
        }
        kept.insert(skeleton, program.clone());
        Ok(program)
    }

    /// Moves an error from the text that earlier levels made to where the same characters stand in the source.
    fn placed(&self, error: Error, skeleton: &str) -> Error {
        error.moved(|at| {
            if skeleton == self.source {
                return Some(at);
            }
            let (before, after) = skeleton.split_at(skeleton.floor_char_boundary(at));
            let line = after.split([HOLE, '\n']).next().unwrap_or_default();
            [40, 12, 4].into_iter().find_map(|most| {
                let start = Some(&line[..line.floor_char_boundary(most)]).filter(|start| !start.is_empty())?;
                self.source.match_indices(start).take(before.matches(start).count() + 1).last().map(|(at, _)| at)
            })
        })
    }
}

/// The text with a hole for each piece of data, and those pieces.
fn skeleton(text: &Text) -> Result<(String, Holes)> {
    let (mut skeleton, mut holes) = (String::new(), Vec::new());
    for piece in text.pieces() {
        match piece {
            Piece::Code(code) if code.contains(HOLE) => return Err(Error::new("a text with tags cannot hold a NUL")),
            Piece::Code(code) => skeleton.push_str(code),
            Piece::Data(chars, kind) => {
                skeleton.push(HOLE);
                holes.push(Arc::new(Text::data(chars, kind)));
            }
        }
    }
    Ok((skeleton, Arc::new(holes)))
}
