//! A file of labelled texts, as `lens learn` and `lens score` read it.

use anyhow::ensure;
use arrow::array::Array;
use clap::Args;
use indexmap::IndexMap;
use lenswork_tables::text::columns_as_text;

use super::Rows;

/// What one row says of its text. A label is `None` where the file has no such column.
pub struct Labels {
    pub category: Option<String>,
    /// An attribute, its value, and that value's standard forms.
    pub value: Option<(String, String, Vec<String>)>,
    pub rewritten: Option<String>,
}

#[derive(Args)]
pub struct LabelColumns {
    /// The column that holds the category [default: category]
    #[arg(long, value_name = "COLUMN")]
    category: Option<String>,
    /// The column that holds the rewritten text, or a value's standard form [default: normalized]
    #[arg(long, value_name = "COLUMN")]
    normalized: Option<String>,
}

/// By id and text.
pub fn read(rows: &Rows, columns: &LabelColumns) -> anyhow::Result<IndexMap<(String, String), Vec<Labels>>> {
    let named = [("category", columns.category.as_deref()), ("normalized", columns.normalized.as_deref())];
    let source = rows.open(&Vec::from_iter(named.iter().filter_map(|(_, column)| *column)))?;
    let all = [("id", None), ("attribute", None), ("value", None)].into_iter().chain(named);
    let found = all.map(|(label, column)| (label, column.unwrap_or(label))).filter(|(_, column)| source.has(column));
    let (labels, names): (Vec<&str>, Vec<&str>) = found.chain([("text", rows.text.as_str())]).unzip();
    ensure!(
        names.len() > 1 + usize::from(source.has("id")) && source.has("attribute") == source.has("value"),
        "the file needs a column `category`, the columns `attribute` and `value`, or a column `normalized`; \
         --category and --normalized name others"
    );
    let mut texts = IndexMap::<_, Vec<Labels>>::new();
    source.read(&names, |batch| {
        let columns = columns_as_text(batch.columns())?;
        for row in 0..batch.num_rows() {
            let cell = |at: usize| if columns[at].is_valid(row) { columns[at].value(row) } else { "" };
            let label = |name| labels.iter().position(|it| *it == name).map(|at| cell(at).trim().to_owned());
            let forms = |forms: String| forms.split(" | ").filter(|it| !it.is_empty()).map(str::to_owned).collect();
            let value = label("attribute").filter(|name| !name.is_empty()).zip(label("value"));
            texts.entry((label("id").unwrap_or_default(), cell(names.len() - 1).to_owned())).or_default().push(
                Labels {
                    category: label("category"),
                    value: value.map(|(name, value)| (name, value, label("normalized").map(forms).unwrap_or_default())),
                    rewritten: label("normalized").filter(|_| label("attribute").is_none()),
                },
            );
        }
        Ok(())
    })?;
    Ok(texts)
}
