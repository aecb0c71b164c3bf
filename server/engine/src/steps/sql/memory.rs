//! The memory of an `sql` step.
//!
//! In DataFusion's fair pool, the operators that can spill take all there is, and the merge that a spill needs
//! then finds none. So here they share only a quarter, since merging a buffer takes up to twice its size.

use std::{
    fmt,
    sync::atomic::{AtomicUsize, Ordering},
};

use datafusion::{
    common::{DataFusionError, Result},
    execution::memory_pool::{GreedyMemoryPool, MemoryConsumer, MemoryPool, MemoryReservation},
};

use crate::run::Held;

#[derive(Debug)]
pub struct StepPool {
    bytes: usize,
    all: GreedyMemoryPool,
    /// How many operators can spill.
    spillers: AtomicUsize,
    /// What it has of the job's memory.
    held: Held,
}

impl StepPool {
    pub fn new(bytes: usize, held: Held) -> Self {
        Self { bytes, all: GreedyMemoryPool::new(bytes), spillers: AtomicUsize::new(0), held }
    }

    /// Whether an operator that holds `size` had better spill than take `additional`.
    fn should_spill(&self, size: usize, additional: usize) -> bool {
        let share = self.bytes / 4 / self.spillers.load(Ordering::Relaxed).max(1);
        // A sort that holds only a batch or two asks for more while it spills them, and fails if it is refused.
        let is_first_batches = additional >= size / 2 && size + additional <= self.bytes / 8;
        size + additional > share && !is_first_batches
    }
}

impl fmt::Display for StepPool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.all.fmt(formatter)
    }
}

impl MemoryPool for StepPool {
    fn name(&self) -> &str {
        "step"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.spillers.fetch_add(consumer.can_spill().into(), Ordering::Relaxed);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.spillers.fetch_sub(consumer.can_spill().into(), Ordering::Relaxed);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.all.grow(reservation, additional);
        self.held.force(additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.all.shrink(reservation, shrink);
        self.held.shrink(shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let consumer = reservation.consumer();
        if consumer.can_spill() && self.should_spill(reservation.size(), additional) {
            return Err(DataFusionError::ResourcesExhausted(format!("{} has used its share", consumer.name())));
        }
        self.held.grow(additional).map_err(|error| DataFusionError::ResourcesExhausted(error.to_string()))?;
        self.all.try_grow(reservation, additional).inspect_err(|_| self.held.shrink(additional))
    }

    fn reserved(&self) -> usize {
        self.all.reserved()
    }
}
