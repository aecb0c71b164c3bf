//! Where variables and functions live.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Holes, Machine};
use crate::{
    Error, Result,
    library::Regexes,
    syntax::{Level, Name, Program},
    value::{
        Type, Value,
        saved::{Heap, Saved, Saver},
    },
};

/// The variables and functions of a job's scripts: a set for each level, which lasts through the job.
#[derive(Default, Deserialize)]
#[serde(from = "Stored")]
pub struct Scripts {
    scopes: [Scope; 5],
    pub(crate) regexes: Regexes,
    /// Bytes since the variables were last weighed.
    pub(super) allocated: usize,
}

#[derive(Default)]
pub struct Scope {
    variables: HashMap<Name, Slot, foldhash::fast::RandomState>,
    /// By name and number of parameters.
    pub functions: HashMap<(Name, usize), Defined, foldhash::fast::RandomState>,
}

pub struct Slot {
    pub kind: Type,
    pub value: Value,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "StoredFunction", try_from = "StoredFunction")]
pub struct Defined {
    pub program: Arc<Program>,
    pub holes: Holes,
    pub index: usize,
}

/// The variables of one call, or of the blocks outside all functions.
#[derive(Default)]
pub struct Frame {
    /// Each ends with its block.
    pub declared: Vec<(Name, Slot)>,
    /// Those that were only assigned to, which end with the call.
    pub loose: Vec<(Name, Slot)>,
    pub blocks: usize,
}

impl Frame {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.declared.iter().chain(&self.loose).map(|(_, slot)| &slot.value)
    }
}

impl Machine<'_> {
    pub(super) fn scope(&mut self) -> &mut Scope {
        &mut self.scripts.scopes[self.level as usize]
    }

    pub(super) fn slot(&mut self, name: &str) -> Option<&mut Slot> {
        let mut locals = self.frame.declared.iter_mut().rev().chain(&mut self.frame.loose);
        let local = locals.find(|(known, _)| **known == *name).map(|(_, slot)| slot);
        local.or_else(|| self.scripts.scopes[self.level as usize].variables.get_mut(name))
    }

    pub(super) fn declare(&mut self, name: &Name, kind: Type, value: Value) -> Result<()> {
        let slot = Slot { kind, value: kind.assign(value)? };
        if self.frame.blocks == 0 {
            self.scope().variables.insert(name.clone(), slot);
        } else {
            self.frame.declared.push((name.clone(), slot));
        }
        Ok(())
    }

    /// Makes a variable that was never declared.
    pub(super) fn introduce(&mut self, name: &Name, value: Value) {
        let slot = Slot { kind: Type::Any, value };
        if self.callers.is_empty() {
            self.scope().variables.insert(name.clone(), slot);
        } else {
            self.frame.loose.push((name.clone(), slot));
        }
    }

    /// A script's variable, or else the job's parameter or variable.
    pub(super) fn lookup(&mut self, name: &str) -> Option<Value> {
        if let Some(slot) = self.slot(name) {
            return Some(slot.value.clone());
        }
        let variable = || self.world.variable(name).filter(|_| self.level != Level::Job);
        self.world.param(name).or_else(variable).map(|data| Value::typed(data.into()))
    }

    pub(super) fn undefined(&self, name: &str) -> Error {
        let levels = [Level::Job, Level::Step, Level::Task, Level::Command];
        let elsewhere = levels.iter().find(|level| self.scripts.scopes[**level as usize].variables.contains_key(name));
        Error::new(match elsewhere.map(|level| level.signs()) {
            Some((open, close)) => format!("`{name}` is not defined at this level; it belongs to `{open} {close}`"),
            None if self.level == Level::Expression => format!("there is no parameter or variable `{name}`"),
            None => format!("`{name}` is not defined"),
        })
    }
}

impl Scripts {
    /// The bytes that all variables hold, with `locals`.
    pub(super) fn weigh<'a>(&'a mut self, locals: impl Iterator<Item = &'a Value>) -> usize {
        self.allocated = 0;
        let mut saver = Saver::default();
        let globals = self.scopes.iter().flat_map(|scope| scope.variables.values().map(|slot| &slot.value));
        globals.chain(locals).for_each(|value| _ = saver.save(value));
        saver.finish().bytes()
    }

    fn stored(&self) -> Stored {
        let mut saver = Saver::default();
        let scopes = self.scopes.each_ref().map(|scope| StoredScope {
            variables: scope
                .variables
                .iter()
                .map(|(name, it)| (name.clone(), it.kind, saver.save(&it.value)))
                .collect(),
            functions: scope.functions.values().cloned().collect(),
        });
        Stored { scopes, heap: saver.finish() }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    scopes: [StoredScope; 5],
    heap: Heap,
}

#[derive(Serialize, Deserialize)]
struct StoredScope {
    variables: Vec<(Name, Type, Saved)>,
    functions: Vec<Defined>,
}

impl Serialize for Scripts {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored().serialize(serializer)
    }
}

impl Clone for Scripts {
    /// The copy shares no list or map with the original. Its result sets are closed.
    fn clone(&self) -> Self {
        self.stored().into()
    }
}

impl From<Stored> for Scripts {
    fn from(Stored { scopes, heap }: Stored) -> Self {
        let restore = heap.restore();
        let key = |defined: &Defined| {
            let function = &defined.program.functions[defined.index];
            (function.name.clone(), function.params.len())
        };
        let scopes = scopes.map(|StoredScope { variables, functions }| Scope {
            variables: variables
                .into_iter()
                .map(|(name, kind, it)| (name, Slot { kind, value: restore(&it) }))
                .collect(),
            functions: functions.into_iter().map(|defined| (key(&defined), defined)).collect(),
        });
        Self { scopes, regexes: Regexes::default(), allocated: 0 }
    }
}

/// A function is stored as the text that defined it.
#[derive(Serialize, Deserialize)]
struct StoredFunction {
    level: Level,
    skeleton: String,
    holes: Holes,
    index: usize,
}

impl From<Defined> for StoredFunction {
    fn from(Defined { program, holes, index }: Defined) -> Self {
        Self { level: program.level, skeleton: program.skeleton.clone(), holes, index }
    }
}

impl TryFrom<StoredFunction> for Defined {
    type Error = Error;

    fn try_from(StoredFunction { level, skeleton, holes, index }: StoredFunction) -> Result<Self> {
        Ok(Self { program: Arc::new(Program::parse(level, &skeleton)?), holes, index })
    }
}
