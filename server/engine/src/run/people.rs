//! Where a run meets people: what it sends them, and how it lets go while it waits for them.

use lenswork_connect::delivery::{Letter, parse_recipients};

use super::{
    Cause, Checkpoint, Concatenation, Dispatch, Failure, Result, Run, Standing, StepContext, checkpoint::Memory,
};
use crate::{
    plan::Outlet,
    steps::{matching::Matching, review::Terms},
};

impl StepContext<'_> {
    /// Gives the host `rows` as this step's, as an output does.
    pub fn hand_over(&self, rows: Concatenation) -> Result<()> {
        let Some((encoder, mut writer)) = self.run.host.open_output(self.node, &rows.schema)? else { return Ok(()) };
        for rows in rows.into_rows() {
            writer.write(encoder(&self.check_stop().and(rows)?.batch)?)?;
        }
        Ok(writer.finish()?)
    }

    /// The addresses among the defaults of the DSA's parameters, which its author has so named.
    pub fn default_recipients(&self) -> Vec<String> {
        let defaults = self.run.plan.params.values().filter_map(|param| param.default.as_ref());
        defaults.flat_map(|default| parse_recipients(default)).flatten().collect()
    }

    pub fn shows_readings(&self) -> bool {
        self.run.host.shows_readings()
    }

    pub fn post(&self, dispatch: Dispatch) {
        self.run.host.post(self.node, dispatch);
    }

    pub fn review_standing(&self) -> Result<Standing> {
        Ok(self.run.host.review(self.node)?)
    }

    /// The step's own rows are stored first, so that the rulings are about the same rows after a crash.
    pub fn open_review(&self, rows: Concatenation, terms: Terms, notice: Option<Letter>) -> Result<()> {
        self.store(&mut self.run.board.lock(), &[])?;
        self.hand_over(rows)?;
        let opened = self.run.host.open_review(self.node, terms, notice);
        self.check_stop().and(opened.map_err(Into::into))
    }

    /// The field that the nearest lens above has read.
    pub fn text_of_lens_above(&self) -> Option<&str> {
        let nodes = &self.run.plan.nodes;
        let mut above = std::iter::successors(Some(self.plan_node()), |node| Some(&nodes[node.reads().next()?.node]));
        above.find_map(|node| node.needs.lens_text.as_deref())
    }

    /// If its rows are those that a `match` above has found a counterpart for, that step.
    pub fn match_above(&self) -> Option<&Matching> {
        let nodes = &self.run.plan.nodes;
        let only_port = |node: usize| {
            nodes[node].reads().next().filter(|_| nodes[node].from.len() == 1 || nodes[node].reads().count() == 1)
        };
        let mut above = std::iter::successors(only_port(self.node), |port| only_port(port.node));
        let port = above.find(|port| matches!(nodes[port.node].kind, "match" | "review" | "lens"))?;
        nodes[port.node].matching().filter(|_| matches!(port.outlet, Outlet::Rows(1..)))
    }
}

impl Run<'_> {
    /// For a run in which all that can end has ended, and some stages are parked.
    ///
    /// Its marks move now. It holds the rows behind them, and the next job would otherwise bring them to review again.
    pub(super) fn suspend(&self) -> Failure {
        let stored = self.marks_of_held_rows().and_then(|variables| {
            let mut board = self.board.lock();
            board.marks.clear();
            board.is_suspended = true;
            self.store(&mut board, Checkpoint { variables, is_suspension: true, ..Checkpoint::default() }, &[])
        });
        let waiting = Failure { cause: Cause::Waiting, step: None, message: "the job waits for a review".to_owned() };
        stored.map_or_else(|error| self.unstored(0, error), |()| waiting)
    }

    /// Other jobs have had the turn of its variables while it waited. It keeps the values that it has already used.
    pub(super) fn take_turn_again(&self, memory: &mut Memory) -> Result<()> {
        let begun: Vec<usize> = memory.settled.keys().chain(memory.waited_in_try.keys()).copied().collect();
        let written = self.plan.variables.iter().filter(|(_, used)| used.variable.lasting && used.is_written());
        for (name, _) in written.filter(|(name, _)| !begun.iter().any(|&step| self.plan.nodes[step].uses(name))) {
            let (value, begun) = (self.stored_value(name)?, memory.flight.iter_mut().flat_map(|it| &mut it.made));
            for state in begun.map(|(state, _)| state).chain([&mut memory.state]) {
                state.variables.insert(name.clone(), value.clone());
            }
        }
        Ok(())
    }
}
