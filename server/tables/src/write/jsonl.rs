//! JSON Lines: one object a row, with keys in field order. Numbers keep every digit, and decimals their scale.

use arrow::{
    array::{Array, RecordBatch},
    datatypes::DataType,
};

use crate::{Result, text::columns_as_text};

pub fn encode(batch: &RecordBatch) -> Result<Vec<u8>> {
    let fields = batch.schema_ref().fields();
    let keys: Vec<String> =
        fields.iter().map(|field| format!("{}:", serde_json::Value::from(field.name().as_str()))).collect();
    let columns = columns_as_text(batch.columns())?;
    let mut bytes = Vec::new();
    for row in 0..batch.num_rows() {
        let mut opener = b'{';
        for ((key, field), column) in keys.iter().zip(fields).zip(&columns) {
            bytes.push(std::mem::replace(&mut opener, b','));
            bytes.extend_from_slice(key.as_bytes());
            match column.is_valid(row).then(|| column.value(row)) {
                None => bytes.extend_from_slice(b"null"),
                Some(text) if is_json(field.data_type(), text) => bytes.extend_from_slice(text.as_bytes()),
                Some(text) => serde_json::to_writer(&mut bytes, text).map_err(std::io::Error::from)?,
            }
        }
        bytes.extend_from_slice(b"}\n");
    }
    Ok(bytes)
}

/// Whether a value's text is JSON already. `NaN` and `inf` are not, so they become strings.
fn is_json(data_type: &DataType, text: &str) -> bool {
    match data_type {
        DataType::Boolean => true,
        _ if data_type.is_numeric() => text.ends_with(|c: char| c.is_ascii_digit()),
        _ => data_type.is_nested(),
    }
}
