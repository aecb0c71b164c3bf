//! Tries the other servers that the settings name. It logs in, and neither sends nor changes anything.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;

use crate::{Action, Caller, Jobs, Priority, Result};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Peer {
    Connection,
    Mail,
    Ftp,
}

impl Jobs {
    /// The inner error is why the server cannot be used.
    pub async fn test(self: &Arc<Self>, caller: &Caller, peer: Peer, name: &str) -> Result<Result<(), String>> {
        caller.require_everything("the server's settings")?;
        self.audit(caller, Action::Test, None, name);
        let (environment, cancel) = (self.catalog.project().environment.clone(), self.stopping.child_token());
        let _stop_at_end = cancel.clone().drop_guard();
        let test = async {
            match (peer, environment.broker(name)) {
                (Peer::Mail, _) => environment.mailer()?.test(PATIENCE).await.map_err(|it| it.to_string()),
                (Peer::Ftp, _) => environment.site(name)?.test(PATIENCE).await.map_err(|it| it.to_string()),
                (Peer::Connection, Ok(broker)) => broker.test().await.map_err(|it| it.to_string()),
                (Peer::Connection, Err(_)) => {
                    let (database, context) =
                        (environment.database(name)?, self.connect_context(Priority::High, cancel));
                    let tested = self.offload(Priority::High, move || Ok(database.test(&context))).await;
                    tested.map_err(|it| it.message)?.map_err(|it| it.to_string())
                }
            }
        };
        let silent = |_| Err(format!("the server has not answered for {PATIENCE:?}"));
        Ok(tokio::time::timeout(PATIENCE, test).await.unwrap_or_else(silent))
    }

    pub(crate) fn connect_context(
        &self,
        priority: Priority,
        cancel: tokio_util::sync::CancellationToken,
    ) -> lenswork_connect::Context {
        let (runtime, scratch) =
            (self.lanes.of(priority).runtime.clone(), self.ledger.store.scratch_folder().to_owned());
        lenswork_connect::Context { runtime, cancel, scratch, notices: Default::default() }
    }
}
