//! The SQL functions that Lenswork adds to DataFusion's, or puts in their place.

mod arithmetic;
mod bounded;
mod cast;
mod parse;
mod pattern;
pub mod portable;
mod regexp;
mod sum;

use std::sync::Arc;

pub use arithmetic::Arithmetic;
pub use bounded::Bounded;
pub use cast::TextCast;
use datafusion::{common::DataFusionError, logical_expr::ScalarUDF};
pub use regexp::precompile;
pub use sum::checked_sum;

use crate::rows::BadRows;

/// The functions that users call by name.
pub fn scalar() -> Vec<Arc<ScalarUDF>> {
    vec![Arc::new(regexp::Extract::default().into()), Arc::new(parse::Parse::default().into())]
}

/// A function's error that names all the rows that it cannot process, which saves searching for them.
#[derive(thiserror::Error)]
#[error("{}", bad[0].1)]
pub struct Refusal {
    /// How many rows it was given.
    pub rows: usize,
    /// In row order, and never empty.
    pub bad: BadRows,
}

/// This is what a cluster passes on, so it has only the first cause too.
impl std::fmt::Debug for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.bad[0].1.fmt(formatter)
    }
}

impl Refusal {
    fn unless_empty(rows: usize, bad: BadRows) -> Result<(), DataFusionError> {
        if bad.is_empty() { Ok(()) } else { Err(DataFusionError::External(Box::new(Self { rows, bad }))) }
    }
}
