//! Receipts: a row that a step writes inside its own transaction, so that after a crash the database itself can say
//! whether that transaction committed.

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_script::{Text, sql::Dialect};
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use crate::{Access, Argument, Context, Database, Error, Result, Session, Wish};

/// How long a receipt is kept.
const RECEIPT_DAYS: i64 = 90;
const UNDONE_ALONE: Wish = Wish { keeps_rows: false, is_undone_alone: true };

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub id: String,
    /// Whose it is, for a person who looks at the table.
    pub step: String,
    pub time: DateTime<Utc>,
}

impl Receipt {
    pub fn new(step: String) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), step, time: Utc::now() }
    }
}

fn spelled(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d %H:%M:%S").to_string()
}

impl Session {
    /// Runs `before`, the table's name, and `after`, and returns the count of rows.
    fn on_receipts(&mut self, before: &str, after: &str, arguments: &[&str]) -> Result<u64> {
        let schema = Some(self.schema()?).filter(|schema| !schema.is_empty());
        let schema = schema.map_or(String::new(), |schema| self.dialect().quote(&schema) + ".");
        let arguments: Vec<Argument<'_>> = arguments.iter().copied().map(Argument::from).collect();
        Ok(self
            .run_own(&Text::code(&format!("{before} {schema}lenswork_commits {after}")), &arguments, UNDONE_ALONE)?
            .count)
    }

    /// Returns false if the receipt is there already.
    fn write_receipt(&mut self, Receipt { id, step, time }: &Receipt) -> Result<bool> {
        let step: String = step.chars().take(100).map(|c| if c.is_ascii() { c } else { '?' }).collect();
        match self.on_receipts(
            "insert into",
            "(receipt, step, written_at) values (?, ?, ?)",
            &[id, &step, &spelled(*time)],
        ) {
            Err(Error::Database(_))
                if self.on_receipts("select 1 from", "where receipt = ?", &[id]).is_ok_and(|rows| rows > 0) =>
            {
                Ok(false)
            }
            written => written.map(|_| true),
        }
    }

    fn create_receipts(&mut self) -> Result<u64> {
        self.on_receipts(
            "create table",
            "(receipt varchar(36) primary key, step varchar(100), written_at varchar(19))",
            &[],
        )
    }

    /// For after a commit. It does its work only now and then, and no harm if it fails.
    pub fn prune_receipts(&mut self, latest: &Receipt) {
        if latest.id.starts_with("00") {
            let limit = spelled(latest.time - TimeDelta::days(RECEIPT_DAYS + 1));
            let _ = self.on_receipts("delete from", "where written_at < ?", &[&limit]).and_then(|_| self.commit());
        }
    }
}

impl Database {
    /// Writes the receipt in the transaction of `session`, and returns false if it is there already. If another
    /// transaction has written it and is still open, this waits for that to end.
    pub fn claim(&self, session: &mut Session, receipt: &Receipt, context: &Context) -> Result<bool> {
        match session.write_receipt(receipt) {
            Err(Error::Database(_)) => {}
            written => return written,
        }
        // This also fails if another job has just made the table.
        let created = match self.dialect().commits_definitions() {
            true => self.open(Access::Write, context)?.create_receipts(),
            false => session.create_receipts(),
        };
        session.write_receipt(receipt).map_err(|error| match (error, created) {
            (Error::Database(cause), created) => Error::Database(format!(
                "the receipt cannot be written to `lenswork_commits`: {cause}{}; allow that, or set `receipts: false` on the connection",
                created.err().map_or(String::new(), |error| format!(", and making the table fails: {error}"))
            )),
            (other, _) => other,
        })
    }

    /// Whether the transaction that wrote `receipt` has committed.
    pub fn has_receipt(&self, receipt: &Receipt, context: &Context) -> Result<bool> {
        if Utc::now() - receipt.time > TimeDelta::days(RECEIPT_DAYS) {
            return Err(Error::Database(format!("a receipt is kept for only {RECEIPT_DAYS} days")));
        }
        // A server may not notice for hours that the writer's connection is gone. SQLite ends its waits by itself.
        let bounded = Context { cancel: context.cancel.child_token(), ..context.clone() };
        let (patience, give_up) = (self.patience, bounded.cancel.clone());
        let _timer = (self.dialect() != Dialect::Sqlite).then(|| {
            AbortOnDropHandle::new(context.runtime.spawn(async move {
                tokio::time::sleep(patience).await;
                give_up.cancel();
            }))
        });
        // A plain look would miss a commit that is on its way. The claim is rolled back.
        match self.open(Access::Write, &bounded).and_then(|mut session| self.claim(&mut session, receipt, &bounded)) {
            Err(Error::Cancelled) if !context.cancel.is_cancelled() => Err(Error::Database(format!(
                "there was no answer in {patience:?}; the transaction may still be open on the server"
            ))),
            claimed => claimed.map(|is_new| !is_new),
        }
    }
}
