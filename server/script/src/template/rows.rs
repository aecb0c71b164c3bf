//! A command for the rows of a source. With only `:field` it is made once, and with any `#field` for each row.

use std::{cell::RefCell, sync::Arc};

use super::{Template, references, references::Fields, skeleton};
use crate::{
    Kind, Result, Scripts, Text, World,
    machine::Holes,
    syntax::{Level, Program},
};

/// A field's value in one row.
pub type Cell<'a> = (&'a str, Kind);

pub enum Command<'a> {
    Once(Text),
    EachRow(EachRow<'a>),
}

pub struct EachRow<'a> {
    template: &'a Template,
    names: Names<'a>,
    way: Way,
}

enum Way {
    /// One program for all rows, with each hole that a field fills, and that field.
    Parsed(Arc<Program>, Holes, Vec<(usize, usize)>),
    /// Some field is code, so every row has a text of its own.
    Anew(Text),
}

#[derive(Clone, Copy)]
struct Names<'a> {
    all: &'a [String],
    raw: &'a [String],
}

/// By its exact name, or else in any case.
pub fn position_of_field(names: &[String], name: &str) -> Option<usize> {
    let in_any_case = || names.iter().position(|known| known.to_lowercase() == name.to_lowercase());
    names.iter().position(|known| known == name).or_else(in_any_case)
}

/// Leaves a hole for each field, and notes it.
struct Survey<'a> {
    names: Names<'a>,
    found: RefCell<Vec<(usize, usize)>>,
}

impl Fields for Survey<'_> {
    fn push(&self, name: &str, out: &mut Text) -> bool {
        let Some(field) = position_of_field(self.names.all, name) else { return false };
        self.found.borrow_mut().push((out.data_count(), field));
        out.push(&Text::null());
        true
    }
}

struct Row<'a, F>(Names<'a>, F);

impl<'c, F: Fn(usize) -> Cell<'c>> Fields for Row<'_, F> {
    fn push(&self, name: &str, out: &mut Text) -> bool {
        match position_of_field(self.0.all, name).map(&self.1) {
            None => return false,
            Some((chars, kind)) if kind != Kind::Null && position_of_field(self.0.raw, name).is_some() => {
                out.push_code(chars)
            }
            Some((chars, kind)) => out.push_data(chars, kind),
        }
        true
    }
}

impl Template {
    /// The last phase, for rows with `fields`, of which those in `raw` are code.
    pub fn command<'a>(
        &'a self,
        text: Text,
        fields: &'a [String],
        raw: &'a [String],
        scripts: &mut Scripts,
        world: &mut dyn World,
    ) -> Result<Command<'a>> {
        let names = Names { all: fields, raw };
        let survey = |text: &Text, world: &dyn World| {
            let survey = Survey { names, found: RefCell::default() };
            (references::hashes(text.clone(), &survey, world), survey.found.take())
        };
        let (mut text, (mut surveyed, mut found)) = (text.clone(), survey(&text, world));
        let has_tags = self.has(Level::Command, &text) && !found.is_empty();
        if found.is_empty() {
            // The tag runs once, but what it prints may have a `#field`.
            text = self.run(Level::Command, surveyed, scripts, world)?;
            (surveyed, found) = survey(&text, world);
        }
        let way = if found.is_empty() {
            return Ok(Command::Once(surveyed));
        } else if found.iter().any(|(_, field)| position_of_field(raw, &fields[*field]).is_some()) {
            Way::Anew(text)
        } else {
            let (skeleton, holes) = skeleton(&surveyed)?;
            let program =
                if has_tags { self.program(Level::Command, skeleton)? } else { Program::plain(&skeleton)?.into() };
            Way::Parsed(program, holes, found)
        };
        Ok(Command::EachRow(EachRow { template: self, names, way }))
    }
}

impl EachRow<'_> {
    /// `cell` gives the value of the field at a position.
    pub fn make<'c>(
        &mut self,
        cell: impl Fn(usize) -> Cell<'c>,
        scripts: &mut Scripts,
        world: &mut dyn World,
    ) -> Result<Text> {
        let (program, holes, fields) = match &mut self.way {
            Way::Parsed(program, holes, fields) => (program, holes, fields),
            Way::Anew(text) => return self.template.command_with(text.clone(), &Row(self.names, cell), scripts, world),
        };
        // The last row's buffers serve again, unless a script has kept them.
        let buffers = Arc::make_mut(holes);
        for &(hole, field) in fields.iter() {
            let (buffer, (chars, kind)) = (Arc::make_mut(&mut buffers[hole]), cell(field));
            buffer.clear();
            buffer.push_data(chars, kind);
        }
        let printed = self.template.execute(program, holes.clone(), scripts, world)?;
        Ok(references::hashes(printed, &Row(self.names, cell), world))
    }
}
