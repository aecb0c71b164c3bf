//! Runs programs, under limits on their steps, depth and memory.

mod expressions;
mod operators;
mod scope;
mod statements;

use std::sync::Arc;

use chrono_tz::Tz;
pub use scope::Scripts;
use scope::{Defined, Frame};

use crate::{
    Error, Result, Text, World,
    syntax::{Level, Program},
    value::{Value, check_length},
};

/// The most steps in making one text. A step is a statement, a call, a few operators, or the copying of a few hundred
/// bytes.
const MAX_STEPS: u64 = 20_000_000;
const STEPS_BETWEEN_LOOKS: u64 = 1 << 14;
/// The sum of the depths of the functions that are running.
const MAX_CALL_DEPTH: usize = 10_000;
/// The most that a job's script variables may hold.
const MAX_HELD_BYTES: usize = 128 << 20;

/// The data that a program's holes stand for.
pub type Holes = Arc<Vec<Arc<Text>>>;

pub struct Machine<'a> {
    pub level: Level,
    pub world: &'a mut dyn World,
    pub scripts: &'a mut Scripts,
    pub zone: Tz,
    pub out: Text,
    holes: Holes,
    frame: Frame,
    callers: Vec<Frame>,
    /// Values that wait for the rest of their expression or loop. They are weighed with the variables.
    waiting: Vec<Value>,
    depth: usize,
    steps: u64,
    /// Expressions that were evaluated, and are not yet among the steps.
    evaluated: usize,
    next_look: u64,
    /// Steps beyond the limit, earned by reading a long result.
    allowance: u64,
}

impl<'a> Machine<'a> {
    pub fn new(level: Level, holes: Holes, scripts: &'a mut Scripts, world: &'a mut dyn World) -> Self {
        let (out, frame, callers, waiting, depth, steps, evaluated, allowance) = Default::default();
        let (zone, next_look) = (world.job().zone, STEPS_BETWEEN_LOOKS);
        Self {
            level,
            world,
            scripts,
            zone,
            out,
            holes,
            frame,
            callers,
            waiting,
            depth,
            steps,
            evaluated,
            next_look,
            allowance,
        }
    }

    /// Returns what the program printed.
    pub fn run(mut self, program: &Arc<Program>) -> Result<Text> {
        for (index, function) in program.functions.iter().enumerate() {
            let defined = Defined { program: program.clone(), holes: self.holes.clone(), index };
            self.scope().functions.insert((function.name.clone(), function.params.len()), defined);
        }
        self.out = Text::with_capacity(2 * program.skeleton.len());
        self.statements(&program.statements)?;
        Ok(self.out)
    }

    #[inline]
    pub fn step(&mut self, steps: usize) -> Result<()> {
        self.steps += steps as u64;
        if self.steps < self.next_look { Ok(()) } else { self.look_at_limits() }
    }

    #[cold]
    fn look_at_limits(&mut self) -> Result<()> {
        if self.world.is_stopped() {
            return Err(Error::new("the job was stopped"));
        } else if self.steps > MAX_STEPS + self.allowance {
            return Err(Error::limit(format!("the script has run for {MAX_STEPS} steps; does a loop never end?")));
        }
        self.next_look = self.steps + STEPS_BETWEEN_LOOKS;
        Ok(())
    }

    /// Counts the work of having fetched `items`, for which a set hashes or compares them.
    pub fn go_through(&mut self, items: &[Value]) -> Result<()> {
        self.step((items.len() >> 2) + items.iter().map(Value::steps_to_read).sum::<usize>())
    }

    /// Runs `next` while `value` waits, and gives both back.
    fn holding<T>(&mut self, value: Value, next: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Value, T)> {
        self.waiting.push(value);
        let outcome = next(self);
        let value = self.waiting.pop().unwrap_or_default();
        outcome.map(|outcome| (value, outcome))
    }

    pub fn allow(&mut self, steps: u64) {
        self.allowance = (self.allowance + steps).min(50 * MAX_STEPS);
    }

    /// To be called before one text or list of `bytes` is made, or after one has grown by so much.
    #[inline]
    pub fn allocate(&mut self, bytes: usize) -> Result<()> {
        const OVERHEAD: usize = 64;
        check_length(bytes)?;
        self.scripts.allocated += bytes + OVERHEAD;
        if self.scripts.allocated > MAX_HELD_BYTES / 2 {
            self.weigh()?;
        }
        self.step(bytes >> 8)
    }

    /// Most of what is allocated is soon freed, so what is held is counted only now and then.
    #[cold]
    fn weigh(&mut self) -> Result<()> {
        let locals = self.callers.iter().chain([&self.frame]).flat_map(Frame::values).chain(&self.waiting);
        let held = self.scripts.weigh(locals);
        if held > MAX_HELD_BYTES {
            return Err(Error::limit(format!("the scripts' variables hold more than {} MiB", MAX_HELD_BYTES >> 20)));
        }
        self.step(held >> 6)
    }

    pub fn print(&mut self, value: &Value) -> Result<()> {
        let before = self.out.bytes_held();
        value.print_to(&mut self.out, self.zone)?;
        let bytes = self.out.bytes_held().saturating_sub(before);
        self.step((bytes >> 8) + value.steps_to_write(bytes))
    }

    pub fn equals(&mut self, a: &Value, b: &Value) -> Result<bool> {
        let mut work = 0;
        let is_equal = a.equals(b, &mut work)?;
        self.step(work).map(|()| is_equal)
    }
}
