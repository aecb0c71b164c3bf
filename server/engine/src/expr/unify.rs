//! Chooses the type in which unlike operands meet, where DataFusion's choice would change a value.
//!
//! It would cut a float to a decimal, so that `x > 0.0` was false for a tiny `x`. And it would read text in the type
//! of the number beside it, so that `'1.54' > 1.5` was false too.

use arrow::datatypes::DataType;
use datafusion::{
    common::{
        DFSchema, Result,
        tree_node::{Transformed, TreeNode, TreeNodeRecursion},
    },
    config::ConfigOptions,
    logical_expr::{Expr, ExprSchemable, Operator, cast, expr_rewriter::FunctionRewrite},
};

/// Holds any integer, and as many decimal places as are left.
const TEXT_AS_NUMBER: DataType = DataType::Decimal128(38, 18);

#[derive(Debug)]
pub struct Unify;

impl FunctionRewrite for Unify {
    fn name(&self) -> &str {
        "unify"
    }

    fn rewrite(&self, expr: Expr, schema: &DFSchema, _: &ConfigOptions) -> Result<Transformed<Expr>> {
        use Operator::*;
        let is_comparison = match &expr {
            Expr::BinaryExpr(binary)
                if matches!(binary.op, Eq | NotEq | Lt | LtEq | Gt | GtEq | IsDistinctFrom | IsNotDistinctFrom) =>
            {
                true
            }
            Expr::Between(_) | Expr::InList(_) => true,
            Expr::ScalarFunction(call) if call.name() == "round" && call.args.len() == 2 => {
                return fix_scale(expr, schema);
            }
            Expr::ScalarFunction(call)
                if matches!(call.name(), "coalesce" | "nullif" | "nvl" | "greatest" | "least") =>
            {
                false
            }
            Expr::Case(case) if case.expr.is_none() => false,
            _ => return Ok(Transformed::no(expr)),
        };
        let type_of = |operand: &Expr| operand.get_type(schema).unwrap_or(DataType::Null);
        let mut types = Vec::new();
        expr.apply_children(|operand| {
            types.push(type_of(operand));
            Ok(TreeNodeRecursion::Continue)
        })?;
        let is_narrow = |kind: &DataType| match *kind {
            DataType::Decimal128(digits, scale) => digits as i8 - scale <= 20,
            _ => is_comparison && kind.is_integer(),
        };
        let (from, to): (fn(&DataType) -> bool, _) = if types.iter().any(DataType::is_floating) {
            (DataType::is_decimal, DataType::Float64)
        } else if types.iter().any(is_narrow) {
            (DataType::is_string, TEXT_AS_NUMBER)
        } else {
            return Ok(Transformed::no(expr));
        };
        expr.map_children(|operand| {
            Ok(if from(&type_of(&operand)) {
                Transformed::yes(cast(operand, to.clone()))
            } else {
                Transformed::no(operand)
            })
        })
    }
}

/// The scale of `round(x, 2)` depends on whether its places are a literal. Coercion hides a literal in a cast and
/// folding bares it again, so the type would change under the expressions around it.
fn fix_scale(mut round: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    if let Expr::ScalarFunction(call) = &mut round
        && let Expr::Literal(places, _) = &mut call.args[1]
    {
        *places = places.cast_to(&DataType::Int32)?;
        return Ok(Transformed::yes(round));
    }
    let kind = round.get_type(schema)?;
    Ok(Transformed::yes(cast(round, kind)))
}
