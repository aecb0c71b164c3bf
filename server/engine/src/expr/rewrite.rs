//! Puts our functions in place of DataFusion's where those wrap, guess, know no bound, or compile a pattern for each batch.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::{
    common::{
        Column, DFSchema, Result,
        tree_node::{Transformed, TreeNode},
    },
    config::ConfigOptions,
    logical_expr::{
        BinaryExpr, Cast, Expr, ExprSchemable, LogicalPlan, TryCast, binary::BinaryTypeCoercer, cast,
        expr_rewriter::NamePreserver, utils::merge_schema,
    },
    optimizer::AnalyzerRule,
};

use super::{
    NOW,
    functions::{self, Arithmetic, Bounded, TextCast},
};

pub fn now_type() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, None)
}

/// Turns `now()` and its kin into a scalar of the job, so that no plan holds a time.
pub fn defer_clock(expr: Expr) -> Result<Expr> {
    let now = || Expr::Column(Column::new_unqualified(NOW));
    let deferred = expr.transform_up(|expr| match &expr {
        Expr::ScalarFunction(call) => Ok(match call.name() {
            "now" => Transformed::yes(now()),
            "current_date" => Transformed::yes(cast(now(), DataType::Date32)),
            "current_time" => Transformed::yes(cast(now(), DataType::Time64(TimeUnit::Nanosecond))),
            _ => Transformed::no(expr),
        }),
        _ => Ok(Transformed::no(expr)),
    });
    Ok(deferred?.data)
}

/// `expr` must have had its types coerced.
pub fn make_checked(expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    expr.transform_up(|expr| {
        Ok(Transformed::yes(match expr {
            Expr::BinaryExpr(BinaryExpr { left, op, right })
                if let Some(operation) = Arithmetic::of(op)
                    && let types = (left.get_type(schema)?, right.get_type(schema)?)
                    && types.0.is_numeric()
                    && types.1.is_numeric() =>
            {
                operation.call(*left, Some(*right), BinaryTypeCoercer::new(&types.0, &op, &types.1).get_result_type()?)
            }
            Expr::Negative(operand)
                if let kind = operand.get_type(schema)?
                    && kind.is_numeric() =>
            {
                Arithmetic::Negate.call(*operand, None, kind)
            }
            Expr::Cast(Cast { expr: text, field })
                if let Some(function) = TextCast::function(&text.get_type(schema)?, field.data_type(), false) =>
            {
                function.call(vec![*text])
            }
            Expr::TryCast(TryCast { expr: text, field })
                if let Some(function) = TextCast::function(&text.get_type(schema)?, field.data_type(), true) =>
            {
                function.call(vec![*text])
            }
            Expr::ScalarFunction(call) if let Some(function) = Bounded::function(&call.func) => {
                function.call(call.args)
            }
            other => match functions::precompile(&other, schema)? {
                Some(compiled) => compiled,
                None => return Ok(Transformed::no(other)),
            },
        }))
    })
}

/// [`make_checked`] for the plans of `sql` steps. It runs after DataFusion's coercion, and before constants are folded.
#[derive(Debug)]
pub struct CheckedRule;

impl AnalyzerRule for CheckedRule {
    fn name(&self) -> &str {
        "checked"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let checked = plan.transform_up_with_subqueries(|plan| {
            let schema = merge_schema(&plan.inputs());
            let names = NamePreserver::new(&plan);
            let rewrite = |expr: Expr| {
                let name = names.save(&expr);
                Ok(make_checked(expr, &schema)?.update_data(|expr| name.restore(expr)))
            };
            // Each member of a ROLLUP is a column of its own, with its own name to keep.
            let rewritten = plan.map_expressions(|expr| {
                if let Expr::GroupingSet(_) = expr { expr.map_children(rewrite) } else { rewrite(expr) }
            })?;
            rewritten.map_data(LogicalPlan::recompute_schema)
        });
        Ok(checked?.data)
    }
}
