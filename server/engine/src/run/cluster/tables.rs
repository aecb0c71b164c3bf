//! A spool in the storage as a table of an `sql` step. DataFusion's own Parquet reader scans it.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::{
    catalog::{Session, TableProvider},
    common::{Column, Result, ScalarValue, Statistics, stats::Precision},
    datasource::{
        TableType, ViewTable,
        listing::PartitionedFile,
        physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource},
        provider_as_source,
        source::DataSourceExec,
    },
    execution::object_store::ObjectStoreUrl,
    logical_expr::{Expr, LogicalPlanBuilder, lit},
    physical_plan::ExecutionPlan,
};
use lenswork_tables::types;

use super::RowFile;
use crate::{run::Spool, steps::sql};

/// What a plan calls the storage. Each executor knows where that is, and reads nothing else.
pub const STORAGE_URL: &str = "lenswork://storage";

pub fn view(spool: &Spool) -> Result<Arc<dyn TableProvider>> {
    let files = spool.remote_files().into_iter().flatten().map(|(_, file)| file.clone()).collect();
    let stored = provider_as_source(Arc::new(Files { schema: types::portable_schema(spool.schema()), files }));
    let seen = sql::table_schema(spool.schema());
    let columns = spool.schema().fields().iter().zip(seen.fields()).map(|(field, seen)| {
        let column = Expr::Column(Column::new_unqualified(field.name()));
        if field.data_type().is_null() { lit(ScalarValue::Null) } else { column }.alias(seen.name())
    });
    let plan = LogicalPlanBuilder::scan("files", stored, None)?.project(columns)?.build()?;
    Ok(Arc::new(ViewTable::new(plan, None)))
}

#[derive(Debug)]
pub struct Files {
    pub schema: SchemaRef,
    pub files: Vec<RowFile>,
}

#[async_trait]
impl TableProvider for Files {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    /// Each partition has files that follow each other, so that a plain SELECT keeps the order of its rows.
    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let groups = self.files.chunks(self.files.len().div_ceil(state.config().target_partitions()).max(1));
        let groups =
            groups.map(|files| files.iter().map(|file| PartitionedFile::new(&file.path, file.bytes)).collect());
        let mut groups: Vec<FileGroup> = groups.collect();
        groups.resize_with(groups.len().max(1), FileGroup::default);
        let total = |of: fn(&RowFile) -> u64| Precision::Inexact(self.files.iter().map(of).sum::<u64>() as usize);
        let statistics = Statistics {
            num_rows: total(|file| file.rows),
            total_byte_size: total(|file| file.raw_bytes),
            ..Statistics::new_unknown(&self.schema)
        };
        let source = Arc::new(ParquetSource::new(self.schema.clone()));
        let scan = FileScanConfigBuilder::new(ObjectStoreUrl::parse(STORAGE_URL)?, source);
        let scan =
            scan.with_file_groups(groups).with_statistics(statistics).with_projection_indices(projection.cloned())?;
        Ok(DataSourceExec::from_data_source(scan.build()))
    }
}
