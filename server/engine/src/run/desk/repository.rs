//! `WORKREP`: the jobs and the variables, as tables that a script can query and never change.

use lenswork_connect::{Argument, Call, Reply, Session, Wish};
use lenswork_script::Text;

use crate::run::{Error, Result, StepContext, View};

pub const NAME: &str = "WORKREP";

/// The inner error is a refusal of the statement. Each gets a fresh copy of the tables that it names.
pub fn query(call: Call<'_>, context: StepContext<'_>) -> Result<Result<Reply, String>> {
    let (sql, mut tables) = (call.statement.sql.to_lowercase(), Vec::new());
    for (name, view) in View::ALL {
        tables.push((name, view, if sql.contains(name) { context.run.host.view(view)? } else { Vec::new() }));
    }
    let fill = |session: &mut Session| {
        tables.iter().try_for_each(|(name, view, rows)| {
            session.run_own(&Text::code(&format!("create table {name} ({})", view.columns())), &[], Wish::default())?;
            let places = vec!["?"; view.columns().split(',').count()].join(", ");
            let statement = &session.own_statement(&Text::code(&format!("insert into {name} values ({places})")))?;
            rows.iter().try_for_each(|row| {
                let arguments: Vec<Argument<'_>> = row.iter().map(Argument::from).collect();
                session.run(Call { statement, arguments: &arguments }, Wish::default()).map(drop)
            })
        })
    };
    let session = Session::in_memory(&context.for_database(), fill);
    match session.and_then(|mut session| session.run(call, Wish { keeps_rows: true, ..Wish::default() })) {
        Err(lenswork_connect::Error::Database(refusal)) => Ok(Err(refusal)),
        reply => Ok(Ok(reply.map_err(|error| Error::of_connection(NAME, error))?)),
    }
}
