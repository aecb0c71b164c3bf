//! Finds a table's row by its key. Keys are equal as in SQL: by value, and never if a part is NULL.

use std::hash::BuildHasher;

use arrow::{
    array::{Array, ArrayRef, RecordBatch, StringViewArray, UInt32Array},
    compute::cast,
    datatypes::DataType,
    row::{RowConverter, Rows, SortField},
};
use datafusion::logical_expr::binary::comparison_coercion;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use lenswork_tables::{
    FieldType, names,
    parse::{self, Spelling},
    text::columns_as_text,
    types::type_name,
};

use super::Repeated;
use crate::{
    rows::{BadRows, common_type},
    run::Result,
};

pub struct Index {
    /// The type in which each part of the key is compared.
    key_types: Vec<DataType>,
    converter: RowConverter,
    keys: Rows,
    /// Only numbers of rows, so that it stays in the cache for as long as it can.
    rows_by_key: HashTable<u32>,
    hasher: RandomState,
    pub values: RecordBatch,
    /// Roughly.
    pub bytes: usize,
}

impl Index {
    /// Roughly, beside the key's own bytes.
    pub const BYTES_PER_KEY: usize = 40;

    /// `row_types` are those of the keys that will be looked for. `spelling` is that of the table.
    pub fn new(
        keys: &RecordBatch,
        values: RecordBatch,
        row_types: &[DataType],
        spelling: Spelling,
        repeated: Repeated,
    ) -> Result<Self> {
        let fields = keys.schema_ref().fields().iter().zip(row_types);
        let key_types = fields.map(|(field, row_type)| {
            key_type(row_type, field.data_type()).ok_or_else(|| {
                let (name, theirs, ours) = (field.name(), type_name(field.data_type()), type_name(row_type));
                format!("the table's key `{name}` is {theirs}, which cannot be compared with {ours}")
            })
        });
        let key_types: Vec<DataType> = key_types.collect::<Result<_, _>>()?;
        let converter = RowConverter::new(key_types.iter().cloned().map(SortField::new).collect())?;
        let (none, rows_by_key) = (converter.empty_rows(0, 0), HashTable::with_capacity(keys.num_rows()));
        let mut index =
            Self { key_types, converter, keys: none, rows_by_key, hasher: RandomState::default(), values, bytes: 0 };

        let (columns, ambiguous) = index.comparable(keys.columns(), spelling)?;
        if let Some((_, cause)) = ambiguous.first() {
            return Err(format!("in the lookup's table, {cause}").into());
        }
        index.keys = index.converter.convert_columns(&columns)?;
        let key_of = |row: &u32| index.keys.row(*row as usize).data();
        let hash = |row: &u32| index.hasher.hash_one(key_of(row));
        let is_whole = |row| columns.iter().all(|column| column.is_valid(row));
        let mut value_texts = None;
        for row in (0..keys.num_rows()).filter(|&row| is_whole(row)) {
            let new = row as u32;
            let entry = index.rows_by_key.entry(hash(&new), |known| key_of(known) == key_of(&new), hash);
            let kept = entry.or_insert(new).into_mut();
            match repeated {
                Repeated::Last => *kept = new,
                Repeated::Fail if *kept != new => {
                    let texts = match &value_texts {
                        Some(texts) => texts,
                        None => value_texts.insert(columns_as_text(index.values.columns())?),
                    };
                    if texts.iter().any(|column| column.slice(*kept as usize, 1) != column.slice(row, 1)) {
                        let key = show(&columns_as_text(keys.columns())?, row);
                        return Err(format!("the lookup's table has the key {key} twice, with different values; mend it, or set `repeated` to `first` or `last`").into());
                    }
                }
                _ => {}
            }
        }
        Ok(index)
    }

    /// The table's row for each key, or NULL, and the keys that could mean two things.
    pub fn find(&self, keys: &[ArrayRef]) -> Result<(UInt32Array, BadRows)> {
        let (columns, mut ambiguous) = self.comparable(keys, Spelling::PEOPLE)?;
        // No locale reaches a text field, so the usual remedy would not help.
        ambiguous.iter_mut().for_each(|(_, cause)| cause.push_str(", and give the field a type"));
        let encoded = self.converter.convert_columns(&columns)?;
        let find = |key: &[u8]| {
            self.rows_by_key.find(self.hasher.hash_one(key), |row| self.keys.row(*row as usize).data() == key)
        };
        Ok((encoded.iter().map(|key| find(key.data()).copied()).collect(), ambiguous))
    }

    /// The keys in the types in which they are compared, and those that could mean two things.
    fn comparable(&self, keys: &[ArrayRef], spelling: Spelling) -> Result<(Vec<ArrayRef>, BadRows)> {
        let mut ambiguous = BadRows::new();
        let columns = keys.iter().zip(&self.key_types).map(|(column, wanted)| {
            Ok(match type_name(wanted).parse::<FieldType>() {
                // Text that is not a value of the other side's type becomes NULL, and so matches nothing.
                Ok(kind) if column.data_type().is_string() => {
                    let parsed = parse::column(column, kind, spelling)?;
                    let causes = parsed.ambiguous.iter().map(|&at| &parsed.bad[at]);
                    ambiguous.extend(causes.map(|(row, cause)| (*row, format!("the key {cause}"))));
                    cast(&parsed.values, wanted)?
                }
                _ => cast(column, wanted)?,
            })
        });
        Ok((columns.collect::<Result<_>>()?, ambiguous))
    }
}

fn key_type(row: &DataType, table: &DataType) -> Option<DataType> {
    match (row, table) {
        (DataType::Null, DataType::Null) => Some(DataType::Utf8View),
        (text, other) | (other, text) if text.is_string() && !other.is_null() => Some(other.clone()),
        _ if row.is_numeric() && table.is_numeric() => Some(common_type(row, table)),
        _ => comparison_coercion(row, table),
    }
}

/// A key, for a message.
pub fn show(keys: &[StringViewArray], row: usize) -> String {
    keys.iter().map(|part| names::show(part, row)).collect::<Vec<_>>().join(", ")
}
