//! Which fields a statement reads, as far as its text tells. The others need not wait for it.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Query, Select, SelectFlavor, SelectItem, Statement,
    TableFactor, Visit, Visitor,
};

use crate::{expr::Syntax, steps::Fields};

pub fn fields(statement: &Statement, syntax: &Syntax) -> Fields {
    let names_all = statement.visit(&mut Unnamed).is_continue() && !syntax.words().any(|word| word == "natural");
    if names_all { Fields::named(syntax.words()) } else { Fields::All }
}

/// Stops at whatever may read a field without naming it.
struct Unnamed;

fn stop_unless(is_plain: bool) -> ControlFlow<()> {
    if is_plain { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

impl Visitor for Unnamed {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        stop_unless(query.pipe_operators.is_empty())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        let is_named =
            |item: &SelectItem| matches!(item, SelectItem::UnnamedExpr(_) | SelectItem::ExprWithAlias { .. });
        let items = &select.projection;
        stop_unless(select.flavor == SelectFlavor::Standard && !items.is_empty() && items.iter().all(is_named))
    }

    fn pre_visit_table_factor(&mut self, table: &TableFactor) -> ControlFlow<()> {
        stop_unless(match table {
            // `AS t(a, b)` names the fields by their places.
            TableFactor::Table { alias, .. } | TableFactor::NestedJoin { alias, .. } => {
                alias.as_ref().is_none_or(|alias| alias.columns.is_empty())
            }
            other => matches!(other, TableFactor::Derived { .. }),
        })
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        stop_unless(match expr {
            Expr::Wildcard(_) | Expr::QualifiedWildcard(..) => false,
            Expr::Function(call) if let FunctionArguments::List(list) = &call.args => {
                let is_count = call.name.to_string() == "count" && list.duplicate_treatment.is_none();
                list.args.iter().all(|argument| match argument {
                    FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => is_count,
                    FunctionArg::Unnamed(arg) | FunctionArg::Named { arg, .. } | FunctionArg::ExprNamed { arg, .. } => {
                        matches!(arg, FunctionArgExpr::Expr(_))
                    }
                })
            }
            _ => true,
        })
    }
}
