//! Finds a table's row by its key. Keys are equal as in SQL: by value, and never if a part is NULL.

use arrow::{
    array::{Array, ArrayRef, RecordBatch, StringViewArray, UInt32Array},
    compute::cast,
    datatypes::DataType,
    row::{RowConverter, Rows, SortField},
};
use datafusion::logical_expr::binary::comparison_coercion;
use foldhash::HashMap;
use lenswork_tables::{
    FieldType, names,
    parse::{self, Spelling},
    text::columns_as_text,
    types::type_name,
};

use super::Repeated;
use crate::{rows::common_type, run::Result};

pub struct Index {
    /// The type in which each part of the key is compared.
    key_types: Vec<DataType>,
    converter: RowConverter,
    rows_by_key: HashMap<Box<[u8]>, u32>,
    pub values: RecordBatch,
}

impl Index {
    /// Roughly, beside the key's own bytes.
    pub const BYTES_PER_KEY: usize = 64;

    /// `row_types` are those of the keys that will be looked for.
    pub fn new(keys: &RecordBatch, values: RecordBatch, row_types: &[DataType], repeated: Repeated) -> Result<Self> {
        let fields = keys.schema_ref().fields().iter().zip(row_types);
        let key_types = fields.map(|(field, row_type)| {
            key_type(row_type, field.data_type()).ok_or_else(|| {
                let (name, theirs, ours) = (field.name(), type_name(field.data_type()), type_name(row_type));
                format!("the table's key `{name}` is {theirs}, which cannot be compared with {ours}")
            })
        });
        let key_types: Vec<DataType> = key_types.collect::<Result<_, _>>()?;
        let converter = RowConverter::new(key_types.iter().cloned().map(SortField::new).collect())?;
        let mut index = Self { key_types, converter, rows_by_key: HashMap::default(), values };

        let (encoded, is_whole) = index.encode(keys.columns())?;
        let mut value_texts = None;
        index.rows_by_key.reserve(keys.num_rows());
        for row in (0..keys.num_rows()).filter(|&row| is_whole(row)) {
            let kept = index.rows_by_key.entry(encoded.row(row).data().into()).or_insert(row as u32);
            match repeated {
                Repeated::Last => *kept = row as u32,
                Repeated::Fail if *kept as usize != row => {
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

    /// The table's row for each key, or NULL.
    pub fn find(&self, keys: &[ArrayRef]) -> Result<UInt32Array> {
        let (encoded, _) = self.encode(keys)?;
        Ok(encoded.iter().map(|key| self.rows_by_key.get(key.data()).copied()).collect())
    }

    /// The keys as comparable bytes, and a test for those without a NULL.
    fn encode(&self, keys: &[ArrayRef]) -> Result<(Rows, impl Fn(usize) -> bool + use<>)> {
        let columns = keys.iter().zip(&self.key_types).map(|(column, wanted)| {
            Ok(match type_name(wanted).parse::<FieldType>() {
                // Text that is not a value of the other side's type becomes NULL, and so matches nothing.
                Ok(kind) if column.data_type().is_string() => {
                    cast(&parse::column(column, kind, Spelling::PEOPLE)?.values, wanted)?
                }
                _ => cast(column, wanted)?,
            })
        });
        let columns: Vec<ArrayRef> = columns.collect::<Result<_>>()?;
        Ok((self.converter.convert_columns(&columns)?, move |row| columns.iter().all(|column| column.is_valid(row))))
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
