//! DataFusion, with its defaults replaced by ours.

use std::sync::{Arc, LazyLock};

use arrow::datatypes::{Field, FieldRef};
use datafusion::{
    common::Result,
    execution::{FunctionRegistry, SessionState, SessionStateBuilder},
    logical_expr::planner::TypePlanner,
    prelude::SessionConfig,
    sql::sqlparser::ast::{DataType as SqlType, TimezoneInfo},
};
use lenswork_tables::FieldType;

use super::{functions, rewrite::CheckedRule, unify::Unify};

/// The functions and rules that all expressions and `sql` steps use. It has no tables, and never reads a file.
pub fn shared() -> &'static SessionState {
    static STATE: LazyLock<SessionState> = LazyLock::new(|| {
        let mut config = SessionConfig::new().with_create_default_catalog_and_schema(false);
        let options = config.options_mut();
        options.sql_parser.parse_float_as_decimal = true;
        // Dealing batches out to partitions would shuffle the rows of even a plain SELECT.
        options.optimizer.enable_round_robin_repartition = false;

        let mut builder = SessionStateBuilder::new().with_config(config).with_default_features();
        builder.scalar_functions().get_or_insert_default().extend(functions::scalar());
        builder.aggregate_functions().get_or_insert_default().push(functions::checked_sum());
        let mut state = builder.with_type_planner(Arc::new(DsaTypes)).with_analyzer_rule(Arc::new(CheckedRule)).build();
        // A session's own registry never refuses one.
        let _ = state.register_function_rewrite(Arc::new(Unify));
        state
    });
    &STATE
}

/// Makes a DSA's type names mean the same in `CAST`.
#[derive(Debug)]
struct DsaTypes;

impl TypePlanner for DsaTypes {
    fn plan_type_field(&self, written: &SqlType) -> Result<Option<FieldRef>> {
        let kind = match written {
            SqlType::Integer(None) => FieldType::Integer,
            SqlType::Timestamp(None, TimezoneInfo::None) => FieldType::Timestamp,
            SqlType::Custom(name, size) if size.is_empty() && name.to_string() == "number" => FieldType::Number,
            _ => return Ok(None),
        };
        Ok(Some(Arc::new(Field::new("", kind.arrow(), true))))
    }
}
