//! The options in a URL's query. A name that nothing asks for is an error, since it is most likely misspelt.

use axum::extract::{self, FromRequestParts};
use http::request::Parts;
use lenswork_jobs::{Error, Result};
use lenswork_tables::names;

use super::Failure;

pub struct Query {
    pairs: Vec<(String, String)>,
    asked: Vec<&'static str>,
}

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Failure> {
        Ok(Self { pairs: extract::Query::try_from_uri(&request.uri)?.0, asked: Vec::new() })
    }
}

impl Query {
    pub fn all(&mut self, name: &'static str) -> Vec<String> {
        self.asked.push(name);
        self.pairs.extract_if(.., |(given, _)| given == name).map(|(_, value)| value).collect()
    }

    fn one(&mut self, name: &'static str) -> Result<Option<String>> {
        let mut values = self.all(name);
        if values.len() > 1 { Err(Error::invalid(format!("the query has `{name}` twice"))) } else { Ok(values.pop()) }
    }

    pub fn text(&mut self, name: &'static str) -> Result<String> {
        Ok(self.one(name)?.unwrap_or_default())
    }

    /// The bare name is true.
    pub fn flag(&mut self, name: &'static str) -> Result<bool> {
        match self.one(name)?.map(|value| value.to_lowercase()).as_deref() {
            Some("" | "true" | "1") => Ok(true),
            None | Some("false" | "0") => Ok(false),
            Some(other) => Err(Error::invalid(format!("`{name}` is true or false, not {}", names::quote(other)))),
        }
    }

    pub fn finish(self) -> Result<()> {
        self.pairs.first().map_or(Ok(()), |(name, _)| {
            let hint = names::hint(name, self.asked);
            Err(Error::invalid(format!("there is no option {} in the query; {hint}", names::list([name]))))
        })
    }
}
