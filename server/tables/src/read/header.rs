//! Finds the declared fields among a table's column names.

use std::collections::{HashMap, HashSet};

use super::Layout;
use crate::{Error, Result, limits, names};

/// A header may stand this many rows down, under titles and notes.
pub const MAX_TITLE_ROWS: usize = 100;

#[derive(Clone, Debug)]
pub struct Header {
    /// The declared fields, then the kept extra columns.
    pub names: Vec<String>,
    /// For each of `names`, its column in the table.
    pub sources: Vec<usize>,
    /// The number of columns up to the last one that has a name.
    pub width: usize,
}

impl Header {
    pub fn new<S: AsRef<str>>(layout: &Layout, cells: &[S]) -> Result<Self> {
        if cells.len() > limits::MAX_COLUMNS {
            return Err(limits::wide_row("the header"));
        }
        let cells: Vec<&str> = cells.iter().map(|cell| tidy(cell.as_ref())).collect();
        let width = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let mut columns: HashMap<String, Vec<usize>> = HashMap::new();
        (0..width).for_each(|column| columns.entry(key(cells[column])).or_default().push(column));
        let mut header = Self { names: Vec::new(), sources: Vec::new(), width };

        for field in &layout.fields {
            let mut matches = columns.get(&key(&field.name)).cloned().unwrap_or_default();
            if matches.iter().any(|&column| cells[column] == field.name) {
                matches.retain(|&column| cells[column] == field.name);
            }
            let name = &field.name;
            match matches[..] {
                [column] => header.sources.push(column),
                [] => {
                    let hint = names::hint(name, cells.iter().filter(|cell| !cell.is_empty()));
                    return Err(Error::Invalid(format!("the input has no column `{name}`; {hint}")));
                }
                [first, second, ..] => {
                    let (first, second) = (first + 1, second + 1);
                    return Err(Error::Invalid(format!(
                        "columns {first} and {second} are both named `{name}`; rename one"
                    )));
                }
            }
            header.names.push(name.clone());
        }
        if layout.keep_extra {
            header.add_extra_columns(&cells[..width]);
        }
        Ok(header)
    }

    fn add_extra_columns(&mut self, cells: &[&str]) {
        let mut taken: HashSet<String> = self.names.iter().map(|name| names::fold(name)).collect();
        let declared: HashSet<usize> = self.sources.iter().copied().collect();
        for (column, cell) in cells.iter().enumerate().filter(|(column, _)| !declared.contains(column)) {
            let mut name = (*cell).to_owned();
            while name.is_empty() || !taken.insert(names::fold(&name)) {
                name = format!("{}_{}", if name.is_empty() { "column" } else { &name }, column + 1);
            }
            self.names.push(name);
            self.sources.push(column);
        }
    }
}

/// How well a row fits as the header: the number of declared fields that it names.
pub fn fields_named<S: AsRef<str>>(layout: &Layout, cells: &[S]) -> usize {
    let keys: HashSet<String> = cells.iter().map(|cell| key(tidy(cell.as_ref()))).collect();
    layout.fields.iter().filter(|field| keys.contains(&key(&field.name))).count()
}

pub fn no_header(layout: &Layout) -> Error {
    let fields = names::list(layout.fields.iter().map(|field| &field.name));
    Error::Invalid(format!("the input is empty; it needs a header row with {fields}"))
}

fn tidy(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// `Part Number`, `part_number` and a cell broken over two lines all name the same field.
pub fn key(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_').filter(|word| !word.is_empty());
    names::fold(&words.collect::<Vec<_>>().join(" "))
}
