//! The memory of an `sql` step, in two parts.
//!
//! In DataFusion's one fair pool, the operators that can spill take all there is, and the merge that a spill needs
//! then finds none. So those that cannot spill have a part of their own. It is the larger, since merging
//! a buffer takes up to twice its size.

use std::fmt;

use datafusion::{
    common::{DataFusionError, Result},
    execution::memory_pool::{FairSpillPool, GreedyMemoryPool, MemoryConsumer, MemoryPool, MemoryReservation},
};

use crate::run::Held;

#[derive(Debug)]
pub struct SplitPool {
    spilling: FairSpillPool,
    fixed: GreedyMemoryPool,
    /// What both have of the job's memory.
    held: Held,
}

impl SplitPool {
    pub fn new(bytes: usize, held: Held) -> Self {
        Self { spilling: FairSpillPool::new(bytes / 4), fixed: GreedyMemoryPool::new(bytes / 4 * 3), held }
    }

    fn part(&self, consumer: &MemoryConsumer) -> &dyn MemoryPool {
        if consumer.can_spill() { &self.spilling } else { &self.fixed }
    }
}

impl fmt::Display for SplitPool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} and {}", self.spilling, self.fixed)
    }
}

impl MemoryPool for SplitPool {
    fn name(&self) -> &str {
        "split"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.part(consumer).register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.part(consumer).unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.part(reservation.consumer()).grow(reservation, additional);
        self.held.force(additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.part(reservation.consumer()).shrink(reservation, shrink);
        self.held.shrink(shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        self.held.grow(additional).map_err(|error| DataFusionError::ResourcesExhausted(error.to_string()))?;
        self.part(reservation.consumer())
            .try_grow(reservation, additional)
            .inspect_err(|_| self.held.shrink(additional))
    }

    fn reserved(&self) -> usize {
        self.spilling.reserved() + self.fixed.reserved()
    }
}
