//! How an incremental query knows the rows that it has given before.

use std::collections::HashMap;

use arrow::{
    array::{Array, StringViewArray},
    datatypes::Schema,
};
use lenswork_tables::names;

use super::incremental::Incremental;
use crate::{rows::field_position, run::Result};

/// Of one value.
pub type Digest = [u8; 8];

pub struct Known {
    /// The fields that have digests now, with their positions.
    pub fields: Vec<(String, usize)>,
    /// Those among them that had one before.
    common: Vec<usize>,
    /// How often each row was given, by the digests of those.
    pub counts: HashMap<Vec<Digest>, u32>,
}

impl Known {
    /// `digests` are those of `old_fields`, row after row.
    pub fn new(config: &Incremental, old_fields: &[String], digests: &str, schema: &Schema) -> Result<Self> {
        let all = || schema.fields().iter().map(|field| field.name());
        let position = |name: &String| {
            field_position(schema, name)
                .ok_or_else(|| format!("`incremental` has no field `{name}`; {}", names::hint(name, all())))
        };
        let key = config.key.as_ref().map(|key| key.as_slice().iter().map(position).collect::<Result<Vec<_>, _>>());
        let (key, first) = (key.unwrap_or_else(|| Ok((0..schema.fields().len()).collect()))?, position(&config.field)?);
        let positions = [first].into_iter().chain(key.into_iter().filter(|at| *at != first));
        let fields: Vec<(String, usize)> = positions.map(|at| (schema.field(at).name().clone(), at)).collect();
        let pairs =
            fields.iter().enumerate().filter_map(|(at, (name, _))| Some((at, names::position(old_fields, name)?)));
        let ((common, before), mut counts): ((Vec<_>, Vec<_>), _) = (pairs.unzip(), HashMap::new());
        let digests = hex::decode(digests).map_err(|error| error.to_string())?;
        for row in digests.as_chunks().0.chunks_exact(old_fields.len().max(1)) {
            *counts.entry(before.iter().map(|&at| row[at]).collect()).or_default() += 1;
        }
        Ok(Self { fields, common, counts })
    }

    /// Whether the row was given before. That counts for one of its twins only.
    pub fn take(&mut self, row: &[Digest]) -> bool {
        let count = self.counts.get_mut(&self.common.iter().map(|&at| row[at]).collect::<Vec<_>>());
        count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

pub fn digest(column: &StringViewArray, row: usize) -> Digest {
    let hash = blake3::hash(plain_spelling(if column.is_valid(row) { column.value(row) } else { "" }).as_bytes());
    std::array::from_fn(|at| hash.as_bytes()[at])
}

/// The type of a SQLite column, and the scale of a PostgreSQL `numeric`, depend on the other rows of the result. A
/// row must have one digest whatever they are.
fn plain_spelling(text: &str) -> std::borrow::Cow<'_, str> {
    let is_figure = text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_digit() || b"-.: T".contains(&byte));
    match text {
        "true" => "1".into(),
        "false" => "0".into(),
        _ if is_figure && text.contains('.') => {
            text.trim_end_matches('0').trim_end_matches('.').replace('T', " ").into()
        }
        _ if is_figure => text.replace('T', " ").into(),
        _ => text.into(),
    }
}
