//! A spool as a table of DataFusion.

use std::{fmt, sync::Arc};

use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::{
    catalog::{Session, TableProvider},
    common::{DataFusionError, Result, Statistics, stats::Precision, tree_node::TreeNodeRecursion},
    datasource::TableType,
    execution::{SendableRecordBatchStream, TaskContext},
    logical_expr::Expr,
    physical_expr::{EquivalenceProperties, PhysicalExpr},
    physical_plan::{
        DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties,
        execution_plan::{Boundedness, EmissionType},
        stream::RecordBatchStreamAdapter,
    },
};
use lenswork_tables::{names, types};

use crate::run::Spool;

/// In a session's settings: into how many runs of rows each table is cut. Without it, there is one.
pub struct Slices(pub usize);

/// A spool's columns as DataFusion sees them: names folded, and text in buffers of its own, whose memory it can count.
pub fn table_schema(schema: &Schema) -> SchemaRef {
    let portable = types::portable_schema(schema);
    types::schema(schema.fields().iter().zip(portable.fields()).map(|(field, plain)| {
        (names::fold(field.name()), if field.data_type().is_null() { field } else { plain }.data_type().clone())
    }))
}

pub struct Table {
    schema: SchemaRef,
    spool: Arc<Spool>,
}

impl Table {
    pub fn provider(spool: Arc<Spool>) -> Arc<dyn TableProvider> {
        Arc::new(Self { schema: table_schema(spool.schema()), spool })
    }

    /// Its rows, and about how many bytes its `columns` have, going by the first batch.
    pub fn size(&self, columns: Option<&Vec<usize>>) -> Result<(usize, usize)> {
        let rows = self.spool.len() as usize;
        let Some(first) = self.spool.clone().parts().next() else { return Ok((0, 0)) };
        let (columns, schema) = self.project(columns)?;
        let sample = first.read_some(&columns, &schema).map_err(|error| DataFusionError::External(error.into()))?;
        let bytes: usize = sample.batch.columns().iter().flat_map(|it| it.to_data().get_slice_memory_size()).sum();
        Ok((rows, rows * (bytes / sample.len().max(1))))
    }

    fn project(&self, columns: Option<&Vec<usize>>) -> Result<(Vec<usize>, SchemaRef)> {
        let columns = columns.cloned().unwrap_or_else(|| (0..self.schema.fields().len()).collect());
        let schema = self.schema.project(&columns)?;
        Ok((columns, schema.into()))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.fmt(formatter)
    }
}

#[async_trait]
impl TableProvider for Table {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (columns, schema) = self.project(projection)?;
        let mut statistics = Statistics::new_unknown(&schema);
        // By these a join picks the side that it holds. In one partition, that would only change the order of its rows.
        if state.config().target_partitions() > 1 {
            let (rows, bytes) = self.size(projection)?;
            (statistics.num_rows, statistics.total_byte_size) = (Precision::Inexact(rows), Precision::Inexact(bytes));
        }
        let slices = state.config().get_extension::<Slices>().map_or(1, |slices| slices.0);
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(slices),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Arc::new(Scan {
            spool: self.spool.clone(),
            columns,
            statistics: statistics.into(),
            properties: properties.into(),
        }))
    }
}

struct Scan {
    spool: Arc<Spool>,
    columns: Vec<usize>,
    statistics: Arc<Statistics>,
    properties: Arc<PlanProperties>,
}

impl fmt::Debug for Scan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl DisplayAs for Scan {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl ExecutionPlan for Scan {
    fn name(&self) -> &str {
        "SpoolScan"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn partition_statistics(&self, _: Option<usize>) -> Result<Arc<Statistics>> {
        Ok(self.statistics.clone())
    }

    fn execute(&self, slice: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (schema, columns) = (self.schema(), self.columns.clone());
        let length = self.spool.clone().parts().len().div_ceil(self.properties.partitioning.partition_count());
        // A part that is cut counts with all of its buffers each time, so only one that is far too long is.
        let most_rows = 2 * context.session_config().batch_size();
        let parts = self.spool.clone().parts().skip(slice * length).take(length).flat_map(move |part| {
            match part.read_some(&columns, &schema) {
                Ok(rows) => {
                    let starts = (0..rows.len()).step_by(most_rows);
                    starts.map(|start| Ok(rows.batch.slice(start, most_rows.min(rows.len() - start)))).collect()
                }
                Err(error) => vec![Err(DataFusionError::External(error.into()))],
            }
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), futures::stream::iter(parts))))
    }
}
