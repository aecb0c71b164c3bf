//! SQL expressions over rows.
//!
//! An expression is planned once for a schema, since planning costs a thousand times more than evaluating ten
//! rows. Parameters and `now()` are planned as extra columns, and replaced by each job's values as it runs.

mod evaluate;
pub mod functions;
mod limits;
mod rewrite;
pub mod session;
mod syntax;
mod unify;

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema};
use datafusion::{
    common::tree_node::TreeNode,
    common::{DFSchema, DataFusionError, ScalarValue, SchemaError},
    logical_expr::{Expr, ExprSchemable, Operator, expr_rewriter::FunctionRewrite, simplify::SimplifyContext},
    optimizer::simplify_expressions::ExprSimplifier,
    physical_expr::PhysicalExpr,
    sql::sqlparser::ast::ExprWithAlias,
};
use indexmap::IndexMap;
use lenswork_tables::{names, types};
pub use syntax::Syntax;

use crate::{dsa::Param, problem::Mistakes};

/// The extra column that stands for the job's start. No parameter can have this name.
const NOW: &str = "$ now";

/// A job's parameters in the order of the DSA, and then its start time.
pub type Scalars = [ScalarValue];

/// The names and types of a DSA's [`Scalars`].
#[derive(Clone)]
pub struct ScalarTypes(Arc<[(String, DataType)]>);

impl ScalarTypes {
    pub fn new(params: &IndexMap<String, Param>) -> Self {
        let params = params.iter().map(|(name, param)| (format!("${name}"), param.field_type().arrow()));
        Self(params.chain([(NOW.to_owned(), rewrite::now_type())]).collect())
    }
}

pub struct Expression {
    physical: Arc<dyn PhysicalExpr>,
    pub data_type: DataType,
    /// The number of real columns. Those after them are scalars.
    width: usize,
    uses_scalars: bool,
    /// The columns that it reads, which an error shows.
    columns: Vec<usize>,
    /// Whether a row that a function refuses in a batch would be refused alone too. Not so behind AND or OR, whose
    /// right side is evaluated for more rows than need it, nor in a lambda, whose rows are a list's elements.
    refusals_are_exact: bool,
}

impl Expression {
    /// Plans `syntax` for rows of `input`, and converts it to `wanted` if that is given.
    /// After a mistake it is NULL, so that the steps below can still be checked.
    pub fn new(
        syntax: &Syntax,
        input: &Schema,
        scalars: &ScalarTypes,
        wanted: Option<&DataType>,
        path: &[&str],
        mistakes: &mut Mistakes,
    ) -> Self {
        Self::plan(syntax, input, scalars, wanted).unwrap_or_else(|error| {
            report(&error, syntax, input, path, mistakes);
            let physical = datafusion::physical_expr::expressions::lit(ScalarValue::Null);
            Self {
                physical,
                data_type: DataType::Null,
                width: 0,
                uses_scalars: false,
                columns: Vec::new(),
                refusals_are_exact: true,
            }
        })
    }

    fn plan(
        syntax: &Syntax,
        input: &Schema,
        scalars: &ScalarTypes,
        wanted: Option<&DataType>,
    ) -> Result<Self, DataFusionError> {
        let fields = input.fields().iter().map(|field| (names::fold(field.name()), field.data_type().clone()));
        let schema = Arc::new(DFSchema::try_from(types::schema(fields.chain(scalars.0.iter().cloned())))?);
        let state = session::shared();
        let parsed = ExprWithAlias { expr: syntax.expression().map_err(DataFusionError::Plan)?, alias: None };
        let mut expr = rewrite::defer_clock(state.create_logical_expr_from_sql_expr(parsed, &schema)?)?;
        if expr.exists(|expr| {
            Ok(matches!(
                expr,
                Expr::AggregateFunction(_) | Expr::WindowFunction(_) | Expr::Unnest(_) | Expr::ScalarSubquery(_)
            ))
        })? {
            return Err(DataFusionError::Plan(
                "this step sees one row at a time; use an `sql` step to work across rows".to_owned(),
            ));
        }

        let context =
            SimplifyContext::builder().with_schema(schema.clone()).with_config_options(state.config_options().clone());
        let simplifier = ExprSimplifier::new(context.build());
        expr = expr.transform_up(|expr| unify::Unify.rewrite(expr, &schema, state.config_options()))?.data;
        expr = simplifier.coerce(expr, &schema)?;
        let natural = expr.get_type(&schema)?;
        let data_type = match wanted {
            Some(wanted) if natural != *wanted && !natural.is_null() => {
                let (found, wanted) = (types::type_name(&natural), types::type_name(wanted));
                return Err(DataFusionError::Plan(format!("this gives {found}, where a {wanted} condition is needed")));
            }
            Some(wanted) => wanted.clone(),
            None => types::working_type(&natural),
        };
        let mut columns: Vec<usize> =
            expr.column_refs().into_iter().filter_map(|column| schema.maybe_index_of_column(column)).collect();
        columns.sort_unstable();
        let expr = simplifier.simplify(rewrite::make_checked(expr, &schema)?.data)?;

        let width = input.fields().len();
        let is_inexact = |expr: &Expr| match expr {
            Expr::BinaryExpr(binary) => matches!(binary.op, Operator::And | Operator::Or),
            other => matches!(other, Expr::Lambda(_) | Expr::Between(_)),
        };
        Ok(Self {
            refusals_are_exact: !expr.exists(|expr| Ok(is_inexact(expr)))?,
            physical: state.create_physical_expr(expr, &schema)?,
            data_type,
            width,
            uses_scalars: columns.last().is_some_and(|last| *last >= width),
            columns: columns.into_iter().filter(|column| *column < width).collect(),
        })
    }
}

/// Reports an error of planning. `fields` are those that the text could have meant.
pub fn report(error: &DataFusionError, syntax: &Syntax, fields: &Schema, path: &[&str], mistakes: &mut Mistakes) {
    if let Some(name) = fields.fields().iter().map(|field| field.name()).find(|name| syntax.has_bare(name)) {
        let described = describe(error);
        let cause = described.split(" Did you mean").next().unwrap_or_default();
        return mistakes.add(path, format!("to name the field, write \"{name}\" with its quotes; as it is: {cause}"));
    }
    for error in error.iter() {
        match error.find_root() {
            DataFusionError::SchemaError(cause, _) if let SchemaError::FieldNotFound { field, .. } = &**cause => {
                let qualifier = field.relation.as_ref().map_or(String::new(), |table| format!("{table}."));
                mistakes.unknown_field(path, &(qualifier + syntax.spelling(&field.name)), fields);
            }
            _ => mistakes.add(path, describe(error)),
        }
    }
}

/// DataFusion's message, on one line and without its prefixes.
pub fn describe(error: &DataFusionError) -> String {
    let message = match error.find_root() {
        DataFusionError::ArrowError(cause, _) => cause.to_string(),
        root => root.message().into_owned(),
    };
    let prefixes =
        ["Cast error: ", "Parser error: ", "Compute error: ", "Invalid argument error: ", "Internal error: "];
    let message = prefixes.iter().fold(message.as_str(), |message, prefix| message.trim_start_matches(prefix));
    let message = message.split("This issue was likely caused by a bug").next().unwrap_or(message);
    let message =
        message.split_whitespace().collect::<Vec<_>>().join(" ").replace("Utf8View", "text").replace("Utf8", "text");
    let computes_with_text = message.starts_with("Cannot coerce arithmetic") && message.contains("text");
    if computes_with_text { message + "; give the field a type, or CAST it" } else { message }
}
