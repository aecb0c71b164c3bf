//! The root of every plan that is sent: an INSERT whose partitions are the tasks of a recipe.

use std::{fmt, sync::Arc};

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::{
    catalog::{Session, TableProvider},
    common::{DataFusionError, Result, internal_err, tree_node::TreeNodeRecursion},
    datasource::{TableType, memory::MemorySourceConfig, provider_as_source},
    execution::{SendableRecordBatchStream, TaskContext},
    logical_expr::{DmlStatement, Expr, LogicalPlan, WriteOp, dml::InsertOp},
    physical_expr::{EquivalenceProperties, PhysicalExpr},
    physical_plan::{
        DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
        execution_plan::{Boundedness, EmissionType},
        stream::RecordBatchStreamAdapter,
    },
};
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use super::task::Worker;

#[derive(Debug, Serialize, Deserialize)]
pub struct Tasks {
    /// That of the recipe.
    pub folder: String,
    /// With 0, there is one for each partition of the input.
    pub count: usize,
}

impl Tasks {
    pub fn above(self, input: LogicalPlan) -> LogicalPlan {
        let (target, insert) = (provider_as_source(Arc::new(self)), WriteOp::Insert(InsertOp::Append));
        LogicalPlan::Dml(DmlStatement::new("tasks".into(), target, insert, input.into()))
    }
}

#[async_trait]
impl TableProvider for Tasks {
    fn schema(&self) -> SchemaRef {
        Schema::empty().into()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        _: &dyn Session,
        _: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        internal_err!("tasks cannot be read")
    }

    async fn insert_into(
        &self,
        _: &dyn Session,
        input: Arc<dyn ExecutionPlan>,
        _: InsertOp,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        // Ballista deals out the partitions only of the leaves that it knows.
        let input = match self.count {
            0 => input,
            count => MemorySourceConfig::try_new_exec(&vec![Vec::new(); count], self.schema(), None)?,
        };
        Ok(Arc::new(TasksExec::new(self.folder.clone(), input)))
    }
}

/// It gives no rows, since those of an executor are lost with it.
#[derive(Clone)]
pub struct TasksExec {
    pub folder: String,
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
    /// On an executor, which gets only some partitions: the number that each has in the whole plan.
    pub assignment: Option<(Arc<Worker>, Vec<usize>)>,
}

impl TasksExec {
    pub fn new(folder: String, input: Arc<dyn ExecutionPlan>) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(Schema::new(vec![Field::new("count", DataType::UInt64, false)]).into()),
            Partitioning::UnknownPartitioning(input.output_partitioning().partition_count()),
            EmissionType::Final,
            Boundedness::Bounded,
        );
        Self { folder, input, properties: properties.into(), assignment: None }
    }
}

impl fmt::Debug for TasksExec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.name(), self.folder)
    }
}

impl DisplayAs for TasksExec {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl ExecutionPlan for TasksExec {
    fn name(&self) -> &str {
        "LensworkTasks"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    /// Without this, the optimizer would drop an ORDER BY below it.
    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self { assignment: self.assignment.clone(), ..Self::new(self.folder.clone(), inputs.remove(0)) }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let Some((worker, Some(&task))) = self.assignment.as_ref().map(|(it, tasks)| (it, tasks.get(partition))) else {
            return internal_err!("the partition {partition} has not been given a task");
        };
        let done = worker.clone().perform(self.folder.clone(), task, self.input.execute(partition, context)?);
        let errors = stream::once(done).filter_map(async |done: Result<(), DataFusionError>| done.err().map(Err));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), errors)))
    }
}
