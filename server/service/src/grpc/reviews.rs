//! `ReviewService`.

use std::sync::Arc;

use arrow::datatypes::Schema;
use futures::TryStreamExt;
use lenswork_api::{self as api, review_service_server::ReviewService};
use lenswork_engine::{Ruling, Verdict};
use lenswork_jobs::{Decisions, Error, JobId, JobReview, Jobs, Page, Result, ReviewRow, ReviewState, RowDecision};
use lenswork_tables::ipc::FRAME_BYTES;
use tonic::Request;

use super::{
    Reply, answer, chunks, convert,
    results::{self, Replies},
};
use crate::status;

const PAGE_SIZE: usize = 1000;

const VERDICTS: [(Verdict, api::Verdict); 3] = [
    (Verdict::Undecided, api::Verdict::Undecided),
    (Verdict::Approved, api::Verdict::Approved),
    (Verdict::Rejected, api::Verdict::Rejected),
];

pub struct Handlers(pub Arc<Jobs>);

#[tonic::async_trait]
impl ReviewService for Handlers {
    type ExportExamplesStream = Replies<api::ExportExamplesResponse>;

    async fn list_reviews(&self, request: Request<api::ListReviewsRequest>) -> Reply<api::ListReviewsResponse> {
        answer(request, |caller, request| async move {
            let before = JobId(results::page_position(&request.page_token)?.unwrap_or(u64::MAX));
            let limit = results::page_limit(request.page_size)?.unwrap_or(100).min(PAGE_SIZE);
            let (found, next) = self.0.reviews(caller, !request.all, before, limit).await?;
            Ok(api::ListReviewsResponse { reviews: found.iter().map(review).collect(), next_page_token: token(next) })
        })
        .await
    }

    async fn get_review(&self, request: Request<api::GetReviewRequest>) -> Reply<api::GetReviewResponse> {
        answer(request, |caller, request| async move {
            Ok(api::GetReviewResponse { review: Some(review(&self.0.review(&caller, request.job_id, &request.step)?)) })
        })
        .await
    }

    async fn list_review_rows(
        &self,
        request: Request<api::ListReviewRowsRequest>,
    ) -> Reply<api::ListReviewRowsResponse> {
        answer(request, |caller, request| async move {
            let found = self.0.review_to_read(&caller, request.job_id, &request.step)?;
            let offset = u64::try_from(request.offset).map_err(|_| Error::invalid("`offset` cannot be negative"))?;
            let offset = results::page_position(&request.page_token)?.unwrap_or(offset);
            let limit = results::page_limit(request.page_size)?.unwrap_or(PAGE_SIZE);
            let mut page = self.0.review_page(found.clone(), offset, limit, verdict(request.verdict)?).await?;
            Ok(api::ListReviewRowsResponse {
                review: Some(review(&found)),
                schema: chunks::fields(&page.schema),
                rows: std::mem::take(&mut page.rows).into_iter().map(|it| row(it, &page)).collect(),
                next_page_token: token(page.next),
            })
        })
        .await
    }

    async fn decide_rows(&self, request: Request<api::DecideRowsRequest>) -> Reply<api::DecideRowsResponse> {
        answer(request, |caller, request| async move {
            let api::DecideRowsRequest { job_id, step, decisions, rest, note, reviewer } = request;
            let rows = decisions.into_iter().map(|api::RowDecision { row, verdict: given, edits, revision }| {
                let verdict = verdict(given)?.ok_or_else(|| Error::invalid(format!("row {row} has no verdict")))?;
                Ok(RowDecision {
                    row,
                    verdict,
                    revision,
                    edits: edits.into_iter().map(|it| (it.field, it.value)).collect(),
                })
            });
            let decisions = Decisions { rows: rows.collect::<Result<_>>()?, rest: verdict(rest)?, note, reviewer };
            let (decided, revisions) =
                self.0.decide(&caller, self.0.review(&caller, job_id, &step)?, decisions).await?;
            let revisions = revisions.into_iter().map(i64::from).collect();
            Ok(api::DecideRowsResponse { review: Some(review(&decided)), revisions })
        })
        .await
    }

    async fn list_decisions(&self, request: Request<api::ListDecisionsRequest>) -> Reply<api::ListDecisionsResponse> {
        answer(request, |caller, request| async move {
            let found = self.0.review_to_read(&caller, request.job_id, &request.step)?;
            let Page { schema, rulings, .. } = self.0.review_page(found, 0, 0, None).await?;
            let start = results::page_position(&request.page_token)?.unwrap_or(0) as usize;
            let (limit, mut decisions, mut bytes) =
                (results::page_limit(request.page_size)?.unwrap_or(PAGE_SIZE), Vec::new(), 0);
            for (ruling, revision) in rulings.all.iter().zip(1..).skip(start).take(limit) {
                let ranges = ruling
                    .rows
                    .iter()
                    .map(|rows| api::RowRange { first: rows.start as i64 + 1, last: rows.end as i64 });
                decisions.push(api::Decision { rows: ranges.collect(), ..decision(ruling, revision, &schema) });
                bytes += ruling.weight() + ruling.rows.len() * size_of::<api::RowRange>();
                if bytes > FRAME_BYTES {
                    break;
                }
            }
            let next = Some(start.saturating_add(decisions.len())).filter(|next| *next < rulings.all.len());
            Ok(api::ListDecisionsResponse { decisions, next_page_token: token(next) })
        })
        .await
    }

    async fn export_examples(&self, request: Request<api::ExportExamplesRequest>) -> Reply<Self::ExportExamplesStream> {
        answer(request, |caller, request| async move {
            let as_arrow = convert::wants_arrow(request.encoding)?;
            let examples = self.0.examples(self.0.review_to_read(&caller, request.job_id, &request.step)?).await?;
            let chunks = results::send(self.0.clone(), examples, 0, as_arrow).map_err(status::of);
            Ok(Box::pin(chunks.map_ok(|chunk| api::ExportExamplesResponse { chunk: Some(chunk) })) as Replies<_>)
        })
        .await
    }
}

fn token(next: Option<impl ToString>) -> String {
    next.map(|next| next.to_string()).unwrap_or_default()
}

fn verdict(number: i32) -> Result<Option<Verdict>> {
    convert::from_wire(&VERDICTS, number, "verdict", "one of Verdict")
}

fn review(review: &JobReview) -> api::Review {
    let state = match review.state() {
        ReviewState::Open => api::ReviewState::Open,
        ReviewState::Closed => api::ReviewState::Closed,
        ReviewState::Abandoned => api::ReviewState::Abandoned,
    };
    api::Review {
        job_id: review.job.id.0 as i64,
        step: review.name().to_owned(),
        dsa: review.job.dsa.clone(),
        state: state.into(),
        instructions: review.terms.instructions.clone(),
        reviewers: review.terms.reviewers.clone(),
        editable_fields: review.terms.editable.clone(),
        row_count: review.terms.rows as i64,
        approved_count: review.approved as i64,
        rejected_count: review.rejected as i64,
        open_time: Some(convert::time(review.opened)),
        deadline: review.deadline.map(convert::time),
        close_time: review.closed.map(convert::time),
    }
}

fn decision(ruling: &Ruling, revision: u32, schema: &Schema) -> api::Decision {
    let edits = ruling
        .edits
        .iter()
        .map(|(at, value)| api::Edit { field: schema.field(*at).name().clone(), value: value.clone() });
    api::Decision {
        revision: revision.into(),
        verdict: convert::to_wire(&VERDICTS, ruling.verdict),
        reviewer: ruling.by.clone(),
        time: Some(convert::time(ruling.time)),
        note: ruling.note.clone(),
        edits: edits.collect(),
        rows: Vec::new(),
    }
}

fn row(ReviewRow { row, mut cells }: ReviewRow, Page { schema, rulings, .. }: &Page) -> api::ReviewRow {
    let record = |cells: Vec<Option<String>>| api::Record {
        nulls: (0..).zip(&cells).filter(|(_, cell)| cell.is_none()).map(|(at, _)| at).collect(),
        fields: cells.into_iter().map(Option::unwrap_or_default).collect(),
    };
    let ruling = rulings.of(row);
    let original = ruling.filter(|ruling| !ruling.edits.is_empty()).map(|_| record(cells.clone()));
    ruling.into_iter().flat_map(|ruling| &ruling.edits).for_each(|(at, value)| cells[*at].clone_from(value));
    let decision = ruling.map(|ruling| decision(ruling, rulings.revision(row), schema));
    api::ReviewRow { row: row as i64 + 1, record: Some(record(cells)), decision, original }
}
