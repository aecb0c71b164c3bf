//! Our nodes, tables and functions in Ballista's messages.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::{
    catalog::TableProvider,
    common::{DataFusionError, Result, TableReference, not_impl_err},
    execution::TaskContext,
    logical_expr::{Extension, LogicalPlan, ScalarUDF},
    physical_plan::ExecutionPlan,
};
use datafusion_proto::{
    logical_plan::LogicalExtensionCodec,
    physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension},
};

use super::{
    node::{Tasks, TasksExec},
    tables::Files,
};
use crate::expr::functions::portable;

/// Starts one of our nodes. None of Ballista's does, since no field of a message has the number 0.
const OURS: u8 = 0;

#[derive(Debug, Default)]
pub struct Codec(BallistaPhysicalExtensionCodec);

fn external(error: serde_json::Error) -> DataFusionError {
    DataFusionError::External(error.into())
}

impl LogicalExtensionCodec for Codec {
    fn try_decode(&self, _: &[u8], _: &[LogicalPlan], _: &TaskContext) -> Result<Extension> {
        not_impl_err!("no plan has a logical extension")
    }

    fn try_encode(&self, node: &Extension, _: &mut Vec<u8>) -> Result<()> {
        not_impl_err!("the cluster has no {}", node.node.name())
    }

    fn try_decode_table_provider(
        &self,
        bytes: &[u8],
        _: &TableReference,
        schema: SchemaRef,
        _: &TaskContext,
    ) -> Result<Arc<dyn TableProvider>> {
        Ok(match bytes {
            [OURS, tasks @ ..] => Arc::new(serde_json::from_slice::<Tasks>(tasks).map_err(external)?),
            files => Arc::new(Files { schema, files: serde_json::from_slice(files).map_err(external)? }),
        })
    }

    fn try_encode_table_provider(
        &self,
        name: &TableReference,
        table: Arc<dyn TableProvider>,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        if let Some(tasks) = table.downcast_ref::<Tasks>() {
            bytes.push(OURS);
            return serde_json::to_writer(bytes, tasks).map_err(external);
        }
        let Some(Files { files, .. }) = table.downcast_ref() else {
            return not_impl_err!("the cluster has no table {name}");
        };
        serde_json::to_writer(bytes, files).map_err(external)
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        portable::decode(name, bytes).map(Arc::new)
    }

    fn try_encode_udf(&self, function: &ScalarUDF, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(portable::encode(function));
        Ok(())
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        match (bytes, inputs) {
            ([OURS, folder @ ..], [input]) => {
                Ok(Arc::new(TasksExec::new(String::from_utf8_lossy(folder).into_owned(), input.clone())))
            }
            _ => self.0.try_decode(bytes, inputs, context, converter),
        }
    }

    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(tasks) = node.downcast_ref::<TasksExec>() else { return self.0.try_encode(node, bytes, converter) };
        bytes.extend([OURS].iter().chain(tasks.folder.as_bytes()));
        Ok(())
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        LogicalExtensionCodec::try_decode_udf(self, name, bytes)
    }

    fn try_encode_udf(&self, function: &ScalarUDF, bytes: &mut Vec<u8>) -> Result<()> {
        LogicalExtensionCodec::try_encode_udf(self, function, bytes)
    }
}
