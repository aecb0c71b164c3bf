//! Reading a review's rows: a page for a reviewer, or all approved ones as examples.

use std::sync::Arc;

use arrow::{
    array::{Array, ArrayRef, BooleanArray, Int64Array, RecordBatch},
    compute::filter_record_batch,
    datatypes::SchemaRef,
};
use lenswork_engine::{Rulings, Verdict};
use lenswork_store::frames::Frames;
use lenswork_tables::{ipc, text::columns_as_text, types};

use super::JobReview;
use crate::{Error, Jobs, Output, Priority, Result, intake::append};

pub struct Page {
    pub schema: SchemaRef,
    pub rulings: Arc<Rulings>,
    pub rows: Vec<ReviewRow>,
    /// The offset of the next page.
    pub next: Option<u64>,
}

pub struct ReviewRow {
    /// From 0.
    pub row: u64,
    /// As it came.
    pub cells: Vec<Option<String>>,
}

impl Jobs {
    /// Each batch with the number of rows before it.
    fn review_batches(
        &self,
        review: &JobReview,
        offset: u64,
    ) -> Result<impl Iterator<Item = Result<(u64, RecordBatch)>> + use<>> {
        Ok(self.stored_output(&review.job, review.step, offset)?.frames.map(|frame| {
            let frame = frame?;
            Ok((frame.first_row, ipc::decode(frame.body).map_err(Error::damaged_output)?))
        }))
    }

    /// This may block.
    pub(super) fn review_schema(&self, review: &JobReview) -> Result<SchemaRef> {
        let first = self.review_batches(review, 0)?.next().ok_or_else(|| Error::damaged_output("it has no frames"))?;
        Ok(first?.1.schema())
    }

    /// Up to `limit` rows from `offset` on, and fewer if they are long.
    pub async fn review_page(
        self: &Arc<Self>,
        review: JobReview,
        offset: u64,
        limit: usize,
        only: Option<Verdict>,
    ) -> Result<Page> {
        let jobs = self.clone();
        self.offload(Priority::High, move || {
            let rulings = jobs.rulings(review.job.id, &review)?;
            let is_wanted = |row: &u64| only.is_none_or(|verdict| verdict == rulings.verdict(*row));
            let mut wanted = (offset..rulings.rows()).filter(is_wanted).peekable();
            let (mut rows, mut bytes, mut schema) = (Vec::new(), 0, None);
            for batch in jobs.review_batches(&review, wanted.peek().copied().unwrap_or(0))? {
                let (first, batch) = batch?;
                let has_room = |rows: &[ReviewRow], bytes| rows.len() < limit && bytes < ipc::FRAME_BYTES;
                while let Some(row) =
                    wanted.next_if(|row| *row < first + batch.num_rows() as u64 && has_room(&rows, bytes))
                {
                    let texts = columns_as_text(batch.slice((row - first) as usize, 1).columns())?;
                    let cells: Vec<_> = texts.iter().map(|it| it.is_valid(0).then(|| it.value(0).to_owned())).collect();
                    let edits = rulings.of(row).map_or(0, |ruling| ruling.weight());
                    bytes += edits + cells.iter().map(|cell| 8 + cell.as_ref().map_or(0, String::len)).sum::<usize>();
                    rows.push(ReviewRow { row, cells });
                }
                schema = Some(batch.schema());
                if wanted.peek().is_none() || !has_room(&rows, bytes) {
                    break;
                }
            }
            let (next, schema) = (wanted.next(), schema.ok_or_else(|| Error::damaged_output("it has no frames"))?);
            Ok(Page { schema, rulings: rulings.clone(), rows, next })
        })
        .await
    }

    /// The rows that people have approved, with their edits. Only `text` stays as it came, since the rest is its label.
    /// Of pairs, the rejected ones are examples too, with the `label` 0.
    pub async fn examples(self: &Arc<Self>, review: JobReview) -> Result<Output> {
        let jobs = self.clone();
        self.offload(review.job.priority, move || {
            let (rulings, columns) = (jobs.rulings(review.job.id, &review)?, &review.terms.examples);
            let are_pairs = review.terms.judges_pairs();
            let counts = |verdict| verdict == Verdict::Approved || are_pairs && verdict == Verdict::Rejected;
            let is_example = |row| rulings.of(row).is_some_and(|it| counts(it.verdict) && !it.by.is_empty());
            let (mut writer, mut rows) = (jobs.ledger.store.new_payload(), 0);
            for batch in jobs.review_batches(&review, 0)? {
                let (first, batch) = batch?;
                let edited = rulings.edited(&batch, first)?;
                let cell = |name: &str, at: usize| if name == "text" { &batch } else { &edited }.column(at).clone();
                let mut cells: Vec<(&str, ArrayRef)> =
                    columns.iter().map(|(name, at)| (&**name, cell(name, *at))).collect();
                if are_pairs {
                    let labels = (first..).take(batch.num_rows()).map(|row| rulings.verdict(row) == Verdict::Approved);
                    cells.push(("label", Arc::new(Int64Array::from_iter_values(labels.map(i64::from)))));
                }
                let schema = types::schema(cells.iter().map(|(name, column)| (*name, column.data_type().clone())));
                let cells: Vec<ArrayRef> = cells.into_iter().map(|(_, column)| column).collect();
                let all = types::conform(&cells, batch.num_rows(), &schema)?;
                let keep = BooleanArray::from_iter((first..).take(batch.num_rows()).map(is_example));
                let examples = filter_record_batch(&all, &keep).map_err(Error::damaged_output)?;
                if examples.num_rows() > 0 || first + batch.num_rows() as u64 == rulings.rows() && rows == 0 {
                    append(&mut writer, &examples)?;
                }
                rows += examples.num_rows() as u64;
            }
            let (name, frames) = (format!("{}-examples", review.name()), Frames::new(writer.finish()?.open()?, 0));
            Ok(Output { step: review.step, name, rows, priority: review.job.priority, is_in_memory: false, frames })
        })
        .await
    }
}
