//! `VariableService`.

use std::{collections::HashMap, sync::Arc};

use lenswork_api::{self as api, variable_service_server::VariableService};
use lenswork_engine::dsa::VariableKey;
use lenswork_jobs::{Jobs, Result, Shown};
use prost::Message;
use tonic::Request;

use super::{Reply, answer, convert, results};

pub struct Handlers(pub Arc<Jobs>);

#[tonic::async_trait]
impl VariableService for Handlers {
    async fn list_variables(&self, request: Request<api::ListVariablesRequest>) -> Reply<api::ListVariablesResponse> {
        answer(request, |caller, request| async move {
            let all = self.0.variables(&caller, Some(request.name.as_str()).filter(|name| !name.is_empty())).await?;
            let (variables, next_page_token) = page(all, request.page_size, &request.page_token)?;
            Ok(api::ListVariablesResponse { variables, next_page_token })
        })
        .await
    }

    async fn get_variable(&self, request: Request<api::GetVariableRequest>) -> Reply<api::GetVariableResponse> {
        answer(request, |caller, request| async move {
            let shown = self.0.variable(&caller, key(request.name, request.per)).await?;
            Ok(api::GetVariableResponse { variable: Some(variable(shown)) })
        })
        .await
    }

    async fn set_variable(&self, request: Request<api::SetVariableRequest>) -> Reply<api::SetVariableResponse> {
        answer(request, |caller, request| async move {
            let shown = self.0.set_variable(&caller, key(request.name, request.per), Some(request.value)).await?;
            Ok(api::SetVariableResponse { variable: Some(variable(shown)) })
        })
        .await
    }

    async fn reset_variable(&self, request: Request<api::ResetVariableRequest>) -> Reply<api::ResetVariableResponse> {
        answer(request, |caller, request| async move {
            let shown = self.0.set_variable(&caller, key(request.name, request.per), None).await?;
            Ok(api::ResetVariableResponse { variable: Some(variable(shown)) })
        })
        .await
    }

    async fn list_variable_history(
        &self,
        request: Request<api::ListVariableHistoryRequest>,
    ) -> Reply<api::ListVariableHistoryResponse> {
        answer(request, |caller, request| async move {
            let all = self.0.history(&caller, key(request.name, request.per)).await?;
            let (values, next_page_token) = page(all, request.page_size, &request.page_token)?;
            Ok(api::ListVariableHistoryResponse { values, next_page_token })
        })
        .await
    }
}

fn key(name: String, per: HashMap<String, String>) -> VariableKey {
    VariableKey { name, per: per.into_iter().collect() }
}

fn variable(Shown { key, declared, setting }: Shown) -> api::Variable {
    let (declared, stored) = (declared.unwrap_or_default(), setting.as_ref().and_then(|setting| setting.value.clone()));
    api::Variable {
        name: key.name,
        per: key.per.into_iter().collect(),
        is_default: stored.is_none(),
        value: stored.or_else(|| declared.initial()),
        r#type: declared.kind.to_string(),
        description: declared.description,
        revision: setting.as_ref().map_or(0, |setting| setting.revision as i64),
        update_time: setting.as_ref().map(|setting| convert::time(setting.time)),
        job_id: setting.as_ref().and_then(|setting| setting.job).map_or(0, |id| id.0 as i64),
        set_by: setting.map(|setting| setting.by).unwrap_or_default(),
    }
}

fn page(all: Vec<Shown>, size: i32, token: &str) -> Result<(Vec<api::Variable>, String)> {
    const MOST_BYTES: usize = 2 << 20;
    let (start, count, mut bytes) = (results::page_position(token)?.unwrap_or(0) as usize, all.len(), 0);
    let variables = all.into_iter().skip(start).take(results::page_limit(size)?.unwrap_or(1000)).map(variable);
    let fitting = variables.take_while(|variable| {
        let has_room = bytes <= MOST_BYTES;
        bytes += variable.encoded_len();
        has_room
    });
    let variables: Vec<_> = fitting.collect();
    let next = start.saturating_add(variables.len());
    Ok((variables, if next < count { next.to_string() } else { String::new() }))
}
