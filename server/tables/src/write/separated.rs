//! TSV for programs, and CSV that is safe to open in a spreadsheet. NULL is written as an empty field.

use arrow::{
    array::{Array, RecordBatch, StringViewArray},
    datatypes::Schema,
};

use crate::{Result, text::columns_as_text};

pub struct Dialect {
    separator: String,
    /// CSV quotes any field that holds a quote; TSV only one that starts with it.
    is_csv: bool,
    defuses_formulas: bool,
}

impl Dialect {
    pub fn text(separator: &str) -> Self {
        Self { separator: separator.to_owned(), is_csv: false, defuses_formulas: false }
    }

    pub fn csv(raw: bool) -> Self {
        Self { separator: ",".to_owned(), is_csv: true, defuses_formulas: !raw }
    }

    pub fn header(&self, schema: &Schema) -> Vec<u8> {
        let names: Vec<_> =
            schema.fields().iter().map(|field| StringViewArray::from_iter_values([field.name()])).collect();
        self.encode_texts(&names, 1)
    }

    pub fn encode(&self, batch: &RecordBatch) -> Result<Vec<u8>> {
        Ok(self.encode_texts(&columns_as_text(batch.columns())?, batch.num_rows()))
    }

    fn encode_texts(&self, columns: &[StringViewArray], rows: usize) -> Vec<u8> {
        if !self.is_csv
            && let &[separator] = self.separator.as_bytes()
            && let Some(bytes) = Self::encode_unquoted(separator, columns, rows)
        {
            return bytes;
        }
        let mut bytes = Vec::with_capacity(unquoted_size(columns, rows) * 9 / 8);
        for row in 0..rows {
            for column in columns {
                let text = if column.is_null(row) { "" } else { column.value(row) };
                self.write_field(text, columns.len(), &mut bytes);
                bytes.extend_from_slice(self.separator.as_bytes());
            }
            bytes.truncate(bytes.len().saturating_sub(self.separator.len()));
            bytes.push(b'\n');
        }
        bytes
    }

    /// Writes every field as it is, and then checks once for the whole batch that none needed quotes.
    fn encode_unquoted(separator: u8, columns: &[StringViewArray], rows: usize) -> Option<Vec<u8>> {
        const INLINE: usize = 12;
        let mut bytes = vec![0; unquoted_size(columns, rows) + INLINE];
        let (mut end, mut opens_with_quote) = (0, false);
        for row in 0..rows {
            for column in columns {
                let view = if column.is_null(row) { 0 } else { column.views()[row] };
                let length = view as u32 as usize;
                if length <= INLINE {
                    // A copy of a fixed size is a few instructions; the next field writes over the excess.
                    bytes[end..end + INLINE].copy_from_slice(&view.to_le_bytes()[4..]);
                } else {
                    bytes[end..end + length].copy_from_slice(column.value(row).as_bytes());
                }
                opens_with_quote |= (view >> 32) as u8 == b'"';
                bytes[end + length] = separator;
                end += length + 1;
            }
            bytes[end - 1] = b'\n';
        }
        bytes.truncate(end);
        let count = |byte| memchr::memchr_iter(byte, &bytes).count();
        let is_clean = !opens_with_quote && count(separator) + count(b'\n') + count(b'\r') == rows * columns.len();
        is_clean.then_some(bytes)
    }

    fn would_split(&self, text: &str) -> bool {
        match *self.separator.as_bytes() {
            [separator] => memchr::memchr3(separator, b'\n', b'\r', text.as_bytes()).is_some(),
            // A longer separator may also begin in the text and end after it.
            _ => {
                text.contains(['\n', '\r']) || [text, &self.separator].concat().find(&self.separator) < Some(text.len())
            }
        }
    }

    fn write_field(&self, text: &str, width: usize, bytes: &mut Vec<u8>) {
        let has_quote =
            if self.is_csv { memchr::memchr(b'"', text.as_bytes()).is_some() } else { text.starts_with('"') };
        let needs_quotes = has_quote || self.would_split(text) || self.is_csv && width == 1 && text.is_empty();
        if needs_quotes {
            bytes.push(b'"');
        }
        if self.defuses_formulas && is_formula(text) {
            bytes.push(b'\'');
        }
        if needs_quotes {
            for part in text.split_inclusive('"') {
                bytes.extend_from_slice(part.as_bytes());
                bytes.extend(part.ends_with('"').then_some(b'"'));
            }
            bytes.push(b'"');
        } else {
            bytes.extend_from_slice(text.as_bytes());
        }
    }
}

fn unquoted_size(columns: &[StringViewArray], rows: usize) -> usize {
    columns.iter().map(|column| rows + column.views().iter().map(|view| *view as u32 as usize).sum::<usize>()).sum()
}

fn is_formula(text: &str) -> bool {
    // A spreadsheet skips a leading tab or carriage return before it looks.
    text.trim_start_matches(['\t', '\r']).starts_with(['=', '+', '-', '@'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(dialect: Dialect, texts: &[&str]) -> String {
        let columns: Vec<_> = texts.iter().map(|text| StringViewArray::from_iter_values([text])).collect();
        String::from_utf8(dialect.encode_texts(&columns, 1)).unwrap()
    }

    #[test]
    fn csv_keeps_text_from_running_as_a_formula() {
        let texts = ["=1+1", "-5.5", "+49 30 1", "@a,b", "1/2\""];
        assert_eq!(written(Dialect::csv(false), &texts), "'=1+1,-5.5,'+49 30 1,\"'@a,b\",\"1/2\"\"\"\n");
        assert_eq!(written(Dialect::csv(true), &texts[..2]), "=1+1,-5.5\n");
    }

    #[test]
    fn a_long_separator_splits_no_field() {
        assert_eq!(written(Dialect::text("||"), &["a|b", "c|", "d||e", "=1"]), "a|b||\"c|\"||\"d||e\"||=1\n");
    }

    #[test]
    fn tsv_quotes_only_what_it_must() {
        assert_eq!(written(Dialect::text("\t"), &["=1", "1/2\"", "a,b"]), "=1\t1/2\"\ta,b\n");
        assert_eq!(written(Dialect::text("\t"), &["\"a\" b", "1/2\""]), "\"\"\"a\"\" b\"\t1/2\"\n");
        assert_eq!(written(Dialect::text("\t"), &["a\tb", "c\r"]), "\"a\tb\"\t\"c\r\"\n");
    }
}
