//! `lenswork variable`.

use std::{
    collections::{BTreeMap, HashMap},
    io::{Write, stdout},
};

use clap::{Args, Subcommand};
use lenswork_api as api;

use crate::{
    arguments::name_and_value,
    connection::{self, Link, ProjectConnection},
    job::display,
};

#[derive(Args)]
pub struct VariableCommand {
    #[command(flatten)]
    connection: ProjectConnection,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the lasting variables with their values
    List,
    /// Print a variable's value
    #[command(visible_alias = "show")]
    Get(Key),
    /// Give a variable a value, once the jobs that write it have ended
    Set {
        #[command(flatten)]
        key: Key,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Give a variable its default again
    Reset(Key),
    /// List a variable's values, newest first
    History(Key),
}

#[derive(Args)]
struct Key {
    name: String,
    /// The value of a parameter in the variable's `per`
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    per: Vec<(String, String)>,
}

impl Key {
    fn parts(self) -> (String, HashMap<String, String>) {
        (self.name, self.per.into_iter().collect())
    }
}

impl VariableCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        let Self { connection, action } = self;
        connection::with_link(connection.open(), async |link| Ok(writeln!(stdout(), "{}", action.call(link).await?)?))
    }
}

impl Action {
    async fn call(self, link: &Link) -> anyhow::Result<String> {
        let mut client = link.variables();
        Ok(match self {
            Self::List => table(&all(link).await?),
            Self::Get(key) => {
                let (name, per) = key.parts();
                let variable = client.get_variable(api::GetVariableRequest { name, per }).await?.into_inner().variable;
                variable.and_then(|variable| variable.value).unwrap_or_default()
            }
            Self::Set { key, value } => {
                let (name, per) = key.parts();
                let reply = client.set_variable(api::SetVariableRequest { name, per, value }).await?;
                table(reply.get_ref().variable.as_slice())
            }
            Self::Reset(key) => {
                let (name, per) = key.parts();
                let reply = client.reset_variable(api::ResetVariableRequest { name, per }).await?;
                table(reply.get_ref().variable.as_slice())
            }
            Self::History(key) => {
                let (name, per) = key.parts();
                let request = api::ListVariableHistoryRequest { name, per, ..Default::default() };
                table(&client.list_variable_history(request).await?.into_inner().values)
            }
        })
    }
}

pub async fn all(link: &Link) -> anyhow::Result<Vec<api::Variable>> {
    let (mut variables, mut request) = (Vec::new(), api::ListVariablesRequest::default());
    loop {
        let page = link.variables().list_variables(request.clone()).await?.into_inner();
        variables.extend(page.variables);
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            return Ok(variables);
        }
    }
}

fn table(variables: &[api::Variable]) -> String {
    let header = ["NAME", "VALUE", "SET BY", "UPDATED"].map(String::from);
    let rows = variables.iter().map(|variable| {
        let per = BTreeMap::from_iter(&variable.per).into_iter().map(|(name, value)| format!(" {name}={value}"));
        let by = match variable.job_id {
            _ if variable.is_default => "its default".to_owned(),
            0 => Some(variable.set_by.clone()).filter(|name| !name.is_empty()).unwrap_or_else(|| "hand".to_owned()),
            id => format!("job {id} ({})", variable.set_by),
        };
        let value = variable.value.clone().unwrap_or_else(|| "NULL".to_owned());
        [variable.name.clone() + &per.collect::<String>(), value, by, display::time(variable.update_time)]
    });
    display::table([header].into_iter().chain(rows))
}
