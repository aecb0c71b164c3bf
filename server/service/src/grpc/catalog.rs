//! `CatalogService`.

use std::sync::Arc;

use lenswork_api::{self as api, catalog_service_server::CatalogService};
use lenswork_engine::{InputKind, Plan};
use lenswork_jobs::Jobs;
use tonic::Request;

use super::{Reply, answer};

pub struct Handlers(pub Arc<Jobs>);

#[tonic::async_trait]
impl CatalogService for Handlers {
    async fn list_dsas(&self, request: Request<api::ListDsasRequest>) -> Reply<api::ListDsasResponse> {
        answer(request, |caller, _| async move {
            let project = self.0.catalog.project();
            let plans = project.dsas.values().flatten().filter(|plan| caller.may_use(plan.name()));
            Ok(api::ListDsasResponse { dsas: plans.map(|plan| describe(plan)).collect() })
        })
        .await
    }

    async fn get_dsa(&self, request: Request<api::GetDsaRequest>) -> Reply<api::GetDsaResponse> {
        answer(request, |caller, request| async move {
            Ok(api::GetDsaResponse { dsa: Some(describe(&*self.0.plan(&caller, &request.name).await?)) })
        })
        .await
    }

    async fn get_server_info(&self, request: Request<api::GetServerInfoRequest>) -> Reply<api::GetServerInfoResponse> {
        answer(request, |caller, _| async move {
            let (project, slots) = (self.0.catalog.project(), self.0.slots);
            let [low_slots, medium_slots, high_slots] =
                [slots.low, slots.medium, slots.high].map(|slots| slots.get().try_into().unwrap_or(i32::MAX));
            let problems = project.problems.iter().filter(|_| caller.may_see_everything());
            Ok(api::GetServerInfoResponse {
                version: env!("CARGO_PKG_VERSION").to_owned(),
                max_message_bytes: api::MAX_MESSAGE_BYTES as i64,
                problems: problems.map(ToString::to_string).collect(),
                low_slots,
                medium_slots,
                high_slots,
            })
        })
        .await
    }
}

fn describe(plan: &Plan) -> api::Dsa {
    let (kind, fields, query_params) = match &plan.input {
        InputKind::None => (api::InputKind::None, &[][..], 0),
        InputKind::Rows { fields, .. } => (api::InputKind::Rows, &fields[..], 0),
        InputKind::Query { params } => (api::InputKind::Query, &[][..], *params),
    };
    let params = plan.params.iter().map(|(name, param)| api::Param {
        name: name.clone(),
        r#type: param.kind.to_string(),
        description: param.description.clone(),
        default_value: param.default.clone(),
        one_of: param.one_of.clone(),
    });
    let outputs = plan.outputs.iter().map(|output| {
        let fields = output
            .fields
            .iter()
            .map(|(name, kind)| api::Field { name: name.clone(), r#type: kind.clone().unwrap_or_default() });
        api::Output { name: output.name.clone(), fields: fields.collect() }
    });
    api::Dsa {
        name: plan.name().to_owned(),
        description: plan.description.clone(),
        input_kind: kind.into(),
        input_fields: fields
            .iter()
            .map(|field| api::Field { name: field.name.clone(), r#type: field.kind.to_string() })
            .collect(),
        query_param_count: query_params as i32,
        params: params.collect(),
        outputs: outputs.collect(),
        connections: plan.connections.iter().cloned().collect(),
        version: plan.version.clone(),
    }
}
