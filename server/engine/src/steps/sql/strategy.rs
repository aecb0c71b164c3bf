//! How a statement over large tables may be run faster than in the way that always works.

use datafusion::{
    common::tree_node::TreeNodeRecursion,
    datasource::source_as_provider,
    logical_expr::{Expr, LogicalPlan},
};

use super::table::Table;

/// Whether all tables but the largest fit in `memory`, so that hash joins most likely do. Those cannot spill.
pub fn joins_fit(plan: &LogicalPlan, memory: usize) -> bool {
    const BYTES_PER_KEY: usize = 40;
    let mut sizes = Vec::new();
    let _ = plan.apply_with_subqueries(|node| {
        if let LogicalPlan::TableScan(scan) = node {
            let table = source_as_provider(&scan.source)?;
            let size = table.downcast_ref::<Table>().map(|table| table.size(scan.projection.as_ref())).transpose()?;
            sizes.push(size.map_or(0, |(rows, bytes)| bytes + rows * BYTES_PER_KEY));
        }
        Ok(TreeNodeRecursion::Continue)
    });
    sizes.sort_unstable();
    sizes.iter().rev().skip(1).sum::<usize>() <= memory / 2
}

/// Whether neither the result nor its order depends on the order in which the tables' rows come.
pub fn ignores_order(plan: &LogicalPlan) -> bool {
    let mut top = plan;
    while let (LogicalPlan::Projection(_) | LogicalPlan::Filter(_), [below]) = (top, &top.inputs()[..]) {
        top = below;
    }
    let mut ignores = matches!(top, LogicalPlan::Sort(_) | LogicalPlan::Aggregate(_));
    let _ = plan.apply_with_subqueries(|node| {
        ignores &= match node {
            LogicalPlan::Aggregate(aggregate) => {
                // A sum of floats is rounded otherwise in another order.
                let mut results = aggregate.schema.fields().iter().rev().take(aggregate.aggr_expr.len());
                aggregate.aggr_expr.iter().all(is_orderless) && !results.any(|field| field.data_type().is_floating())
            }
            // Each of these picks among rows that tie, and should pick the same in every run.
            LogicalPlan::Window(_)
            | LogicalPlan::Limit(_)
            | LogicalPlan::Distinct(_)
            | LogicalPlan::RecursiveQuery(_) => false,
            LogicalPlan::Sort(sort) => sort.fetch.is_none(),
            LogicalPlan::TableScan(scan) => scan.fetch.is_none(),
            _ => true,
        };
        Ok(TreeNodeRecursion::Continue)
    });
    ignores
}

fn is_orderless(expr: &Expr) -> bool {
    match expr {
        Expr::Alias(alias) => is_orderless(&alias.expr),
        Expr::AggregateFunction(call) => ["count", "min", "max", "sum", "avg"].contains(&call.func.name()),
        _ => false,
    }
}
