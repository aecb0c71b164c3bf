//! Receipts: a row that a step writes inside its own transaction, so that after a crash the database itself can say
//! whether that transaction committed.

use chrono::{DateTime, TimeDelta, Utc};
use lenswork_script::{Kind, Text};
use serde::{Deserialize, Serialize};

use crate::{Access, Argument, Context, Database, Error, Result, Session, Wish};

/// How long a receipt is kept.
pub const RECEIPT_DAYS: i64 = 90;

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
    /// `before`, the table's name, and `after`.
    fn about_receipts(&mut self, before: &str, after: &str) -> Result<Text> {
        let mut sql = Text::code(before);
        sql.push_code(" \"");
        sql.push_data(&self.schema()?, Kind::Name);
        sql.push_code("\".lenswork_commits ");
        sql.push_code(after);
        Ok(sql)
    }

    /// Writes the receipt, and returns false if it is there already. If another transaction has written it and is
    /// still open, this waits for that to end.
    pub fn claim(&mut self, receipt: &Receipt) -> Result<bool> {
        let wish = Wish { is_undone_alone: true, ..Wish::default() };
        let (step, time) = (&receipt.step[..receipt.step.floor_char_boundary(400)], spelled(receipt.time));
        let arguments = [&receipt.id, step, &time].map(Argument::from);
        let insert =
            self.about_receipts("insert into", "(receipt, step, written_at) values (?, ?, ?) on conflict do nothing")?;
        match self.run_own(&insert, &arguments, wish) {
            Err(Error::Database(_)) => {}
            reply => return Ok(reply?.count > 0),
        }
        let columns = "(receipt varchar(36) primary key, step varchar(400), written_at timestamp)";
        let create = self.about_receipts("create table if not exists", columns)?;
        // This also fails if another job has just made the table.
        let created = self.run_own(&create, &[], wish);
        match self.run_own(&insert, &arguments, wish).map_err(|error| created.err().unwrap_or(error)) {
            Err(Error::Database(cause)) => Err(Error::Database(format!(
                "the receipt cannot be written to `lenswork_commits`: {cause}; allow that, or set `receipts: false` on the connection"
            ))),
            reply => Ok(reply?.count > 0),
        }
    }

    /// For after a commit. It does its work only now and then, and no harm if it fails.
    pub fn prune_receipts(&mut self, latest: &Receipt) {
        if latest.id.starts_with("00") {
            let limit = spelled(latest.time - TimeDelta::days(RECEIPT_DAYS + 1));
            let delete = self.about_receipts("delete from", "where written_at < ?");
            let deleted = delete.and_then(|delete| self.run_own(&delete, &[limit.as_str().into()], Wish::default()));
            let _ = deleted.and_then(|_| self.commit());
        }
    }
}

impl Database {
    /// Whether the transaction that wrote `receipt` has committed.
    pub fn has_receipt(&self, receipt: &Receipt, context: &Context) -> Result<bool> {
        if Utc::now() - receipt.time > TimeDelta::days(RECEIPT_DAYS) {
            return Err(Error::Database(format!("a receipt is kept for only {RECEIPT_DAYS} days")));
        }
        // A plain look would miss a commit that is on its way. The claim is rolled back.
        self.open(Access::Write, context)?.claim(receipt).map(|is_new| !is_new)
    }
}
