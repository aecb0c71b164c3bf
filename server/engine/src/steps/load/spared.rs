//! The keys of the rows that steps above have rejected, which a load must not take for missing.

use arrow::{
    array::{ArrayRef, AsArray, RecordBatch},
    datatypes::{Field, Schema},
};
use lenswork_tables::{
    names,
    parse::{self, Spelling},
    read::has_shifted_fields,
    types::{self, type_name},
};

use crate::{
    rows::field_position,
    run::{Concatenation, Result, StepContext, StepState},
    steps::Fields,
};

/// The keys in the types of `key`. The inner error says why some lost row's key is not known.
pub fn keys_lost_above(key: &Schema, context: StepContext<'_>) -> Result<Result<Vec<RecordBatch>, String>> {
    let mut keys = Vec::new();
    for leak in context.leaks() {
        let report = context.report_of(leak.node);
        if report.state == StepState::Failed {
            return Ok(Err(format!("`{}` has failed", report.name)));
        }
        let spools = context.spools(leak.rejected.as_slice())?;
        for rows in spools.into_iter().flat_map(|spool| Concatenation::new(vec![spool]).into_rows()) {
            match key_of(&rows?.batch, key, &leak.changed) {
                Some(batch) => keys.push(batch),
                None => return Ok(Err(format!("`{}` has rejected a row whose key is not known", report.name))),
            }
        }
    }
    Ok(Ok(keys))
}

fn key_of(rejected: &RecordBatch, key: &Schema, changed: &Fields) -> Option<RecordBatch> {
    let column = |name: &str| field_position(rejected.schema_ref(), name).map(|at| rejected.column(at));
    let typed = |field: &Field| -> Option<ArrayRef> {
        let given = column(field.name()).filter(|_| !changed.contains(&names::fold(field.name())))?;
        let parsed = parse::column(given, type_name(field.data_type()).parse().ok()?, Spelling::PROGRAM).ok()?;
        (parsed.values.null_count() == 0).then_some(parsed.values)
    };
    let is_whole = !column("error")?.as_string_view_opt()?.iter().flatten().any(has_shifted_fields);
    let columns: Vec<ArrayRef> = key.fields().iter().map(|field| typed(field)).collect::<Option<_>>()?;
    types::conform(&columns, rejected.num_rows(), &key.clone().into()).ok().filter(|_| is_whole)
}
