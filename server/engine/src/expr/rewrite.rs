//! Puts our functions in place of DataFusion's where those wrap, guess, or compile a pattern for each batch.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::{
    common::{
        Column, DFSchema, Result,
        tree_node::{Transformed, TreeNode, TreeNodeRecursion},
    },
    config::ConfigOptions,
    logical_expr::{
        BinaryExpr, Cast, Expr, ExprSchemable, LogicalPlan, TryCast,
        binary::BinaryTypeCoercer,
        cast,
        expr_rewriter::{FunctionRewrite, NamePreserver},
        utils::merge_schema,
    },
    optimizer::AnalyzerRule,
};

use super::{
    NOW,
    functions::{self, Arithmetic, TextCast},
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

/// Where a float meets a decimal, makes both floats. DataFusion would cut the float to 15 digits on each side of
/// the point, so that `x > 0.5` failed for a large `x`, and `x > 0.0` was false for a tiny one.
#[derive(Debug)]
pub struct FloatsWin;

impl FunctionRewrite for FloatsWin {
    fn name(&self) -> &str {
        "floats_win"
    }

    fn rewrite(&self, expr: Expr, schema: &DFSchema, _: &ConfigOptions) -> Result<Transformed<Expr>> {
        let is = |operand: &Expr, test: fn(&DataType) -> bool| operand.get_type(schema).is_ok_and(|kind| test(&kind));
        let unifies_operands = match &expr {
            Expr::BinaryExpr(binary) => !binary.op.is_numerical_operators() && !binary.op.is_logic_operator(),
            Expr::ScalarFunction(call) => {
                matches!(call.name(), "coalesce" | "nullif" | "nvl" | "nvl2" | "greatest" | "least")
            }
            other => matches!(other, Expr::Between(_) | Expr::InList(_) | Expr::Case(_)),
        };
        let mut has_float = false;
        if unifies_operands {
            expr.apply_children(|operand| {
                has_float |= is(operand, DataType::is_floating);
                Ok(TreeNodeRecursion::Continue)
            })?;
        }
        if !has_float {
            return Ok(Transformed::no(expr));
        }
        expr.map_children(|operand| {
            Ok(if is(&operand, DataType::is_decimal) {
                Transformed::yes(cast(operand, DataType::Float64))
            } else {
                Transformed::no(operand)
            })
        })
    }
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
            let rewritten = plan.map_expressions(|expr| {
                let name = names.save(&expr);
                Ok(make_checked(expr, &schema)?.update_data(|expr| name.restore(expr)))
            })?;
            rewritten.map_data(LogicalPlan::recompute_schema)
        });
        Ok(checked?.data)
    }
}
