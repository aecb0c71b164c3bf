//! Backups, and what a restored data folder must not take for granted.

use std::{
    io::{Read, Write},
    path::Path,
};

use lenswork_store::Changes;

use crate::{Action, Audit, Caller, Jobs, Result, keys};

impl Jobs {
    /// For a caller who may see everything. It blocks.
    pub fn back_up(&self, caller: &Caller, out: impl Write) -> Result<()> {
        self.audit(caller, Action::Backup, None, "");
        Ok(self.ledger.store.back_up(out)?)
    }

    /// Makes the data folder `data` from a backup. The server that it was taken from may have gone on with its
    /// unfinished jobs, so those with side effects wait for a retry unless `resumes`.
    pub fn restore(backup: impl Read, data: &Path, resumes: bool) -> Result<()> {
        let mut changes = Changes::default();
        if !resumes {
            changes.put(keys::RESTORED.to_vec(), Vec::new());
        }
        lenswork_store::restore(backup, data, &changes)?;
        let audit = Audit::new(data);
        audit.write(Caller::owner().deed(Action::Restore, None, String::new()));
        audit.sync();
        Ok(())
    }
}
