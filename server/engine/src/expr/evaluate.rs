//! Evaluates an expression, and finds the rows for which it fails.
//!
//! A row is bad if the expression fails for it alone. Our own functions say which rows they refuse; for any other
//! error the batch is cut up until single rows are left, which takes linear time.

use std::{fmt::Write, sync::Arc};

use arrow::{
    array::{Array, ArrayRef, BooleanArray, RecordBatch, new_null_array},
    compute::{cast, concat, filter_record_batch, interleave},
};
use datafusion::{
    common::{
        DataFusionError, Result,
        tree_node::{Transformed, TreeNode},
    },
    physical_expr::{
        PhysicalExpr,
        expressions::{Column, lit},
    },
};
use lenswork_tables::{names, text::as_text};

use super::{Expression, Scalars, describe, functions::Refusal};
use crate::rows::{BadRows, mask_of};

const PIECES: usize = 32;

impl Expression {
    /// The value for each row, NULL for those that are bad, and the bad rows with `label`, cause and values.
    pub fn evaluate(&self, batch: &RecordBatch, scalars: &Scalars, label: &str) -> Result<(ArrayRef, BadRows)> {
        let (values, mut bad) = self.search(&self.with_scalars(scalars)?, batch)?;
        if bad.is_empty() {
            return Ok((values, bad));
        }
        let shown = self
            .columns
            .iter()
            .take(4)
            .map(|&at| Ok((batch.schema_ref().field(at).name(), as_text(batch.column(at))?)));
        let shown: Vec<_> = shown.collect::<lenswork_tables::Result<_>>().unwrap_or_default();
        for (row, cause) in &mut bad {
            cause.insert_str(0, label);
            for (at, (name, texts)) in shown.iter().enumerate() {
                let value = names::show(texts, *row);
                let _ = write!(cause, "{} `{name}` is {value}", if at == 0 { ", where" } else { " and" });
            }
        }
        Ok((values, bad))
    }

    fn with_scalars(&self, scalars: &Scalars) -> Result<Arc<dyn PhysicalExpr>> {
        if !self.uses_scalars {
            return Ok(self.physical.clone());
        }
        let bound = self.physical.clone().transform_up(|expr| {
            let scalar =
                expr.downcast_ref::<Column>().and_then(|column| scalars.get(column.index().checked_sub(self.width)?));
            Ok(scalar.map_or(Transformed::no(expr), |scalar| Transformed::yes(lit(scalar.clone()))))
        });
        Ok(bound?.data)
    }

    fn attempt(&self, expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<ArrayRef> {
        let values = expr.evaluate(batch)?.into_array(batch.num_rows())?;
        Ok(if *values.data_type() == self.data_type { values } else { cast(&values, &self.data_type)? })
    }

    fn search(&self, expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<(ArrayRef, BadRows)> {
        let rows = batch.num_rows();
        if rows == 0 {
            return Ok((new_null_array(&self.data_type, 0), Vec::new()));
        }
        let error = match self.attempt(expr, batch) {
            Ok(values) => return Ok((values, Vec::new())),
            // Its pieces would pass, and take as much together.
            Err(error @ DataFusionError::ResourcesExhausted(_)) => return Err(error),
            Err(error) if rows == 1 => return Ok((new_null_array(&self.data_type, 1), vec![(0, describe(&error))])),
            Err(error) => error,
        };
        match error {
            // Inside a CASE a function sees only some rows, and its row numbers are not ours.
            DataFusionError::External(error)
                if error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.rows == rows) =>
            {
                self.set_aside(expr, batch, error.downcast::<Refusal>().map(|refusal| refusal.bad).unwrap_or_default())
            }
            _ => self.search_pieces(expr, batch, rows.div_ceil(PIECES)),
        }
    }

    fn search_pieces(
        &self,
        expr: &Arc<dyn PhysicalExpr>,
        batch: &RecordBatch,
        size: usize,
    ) -> Result<(ArrayRef, BadRows)> {
        let (mut pieces, mut bad) = (Vec::new(), Vec::new());
        for start in (0..batch.num_rows()).step_by(size) {
            let (values, found) = self.search(expr, &batch.slice(start, size.min(batch.num_rows() - start)))?;
            pieces.push(values);
            bad.extend(found.into_iter().map(|(row, cause)| (start + row, cause)));
        }
        Ok((concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?, bad))
    }

    /// Evaluates the rows that were not refused as one batch.
    fn set_aside(
        &self,
        expr: &Arc<dyn PhysicalExpr>,
        batch: &RecordBatch,
        refused: BadRows,
    ) -> Result<(ArrayRef, BadRows)> {
        let is_refused = mask_of(&refused, batch.num_rows());
        let part = |mask| filter_record_batch(batch, &BooleanArray::new(mask, None));
        let (accepted_values, accepted_bad) = self.search(expr, &part(!&is_refused)?)?;
        let (refused_values, refused_bad) = if self.refusals_are_exact {
            (
                new_null_array(&self.data_type, refused.len()),
                refused.into_iter().map(|(_, cause)| cause).enumerate().collect(),
            )
        } else {
            // Most often a guard settles them all, once no other row is among them.
            let suspects = part(is_refused.clone())?;
            self.attempt(expr, &suspects)
                .map(|values| (values, Vec::new()))
                .or_else(|_| self.search_pieces(expr, &suspects, 1))?
        };

        let mut rows_of = [Vec::new(), Vec::new()];
        let places = is_refused.iter().enumerate().map(|(row, is_refused)| {
            let part = usize::from(is_refused);
            rows_of[part].push(row);
            (part, rows_of[part].len() - 1)
        });
        let values = interleave(&[&accepted_values, &refused_values], &places.collect::<Vec<_>>())?;
        let bad = [accepted_bad, refused_bad].into_iter().zip(&rows_of);
        Ok((values, bad.flat_map(|(bad, rows)| bad.into_iter().map(|(row, cause)| (rows[row], cause))).collect()))
    }
}
