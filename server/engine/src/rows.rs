//! Rows on their way through a plan. Each knows where it came from, so that an error can name it.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, RecordBatch, RecordBatchOptions, UInt64Array},
    buffer::BooleanBuffer,
    compute::FilterBuilder,
    datatypes::{DataType, Schema, SchemaRef},
    error::ArrowError,
};
use datafusion::logical_expr::binary::binary_numeric_coercion;
use lenswork_tables::{names, text::as_text, types};

use crate::run::Held;

#[derive(Clone)]
pub struct Rows {
    pub batch: RecordBatch,
    /// An [`Origin`] for each row.
    pub origins: UInt64Array,
}

/// The step that made a row, and the row's position there.
#[derive(Clone, Copy)]
pub struct Origin(pub u64);

impl Origin {
    const POSITION_BITS: u32 = 48;

    /// The input is node 0, so its positions are origins as they stand.
    pub fn new(node: usize, position: u64) -> Self {
        Self((node as u64) << Self::POSITION_BITS | position)
    }

    pub fn node(self) -> usize {
        (self.0 >> Self::POSITION_BITS) as usize
    }

    pub fn position(self) -> u64 {
        self.0 & ((1 << Self::POSITION_BITS) - 1)
    }
}

impl Rows {
    /// Numbers a new batch of `node`, which has made `made` rows before it.
    pub fn numbered(batch: RecordBatch, node: usize, made: u64) -> Self {
        let first = Origin::new(node, made + 1).0;
        Self { origins: UInt64Array::from_iter_values(first..first + batch.num_rows() as u64), batch }
    }

    /// A row's first values and its `error`, by which a person can find it.
    pub fn sketch(&self, row: usize) -> lenswork_tables::Result<String> {
        const FIELDS_SHOWN: usize = 4;
        let fields = self.batch.schema_ref().fields().iter().zip(self.batch.columns()).enumerate();
        let shown = fields.filter(|(position, (field, _))| *position < FIELDS_SHOWN || field.name() == "error");
        let values = shown.map(|(_, (field, column))| {
            Ok(format!("`{}` is {}", field.name(), names::show(&as_text(&column.slice(row, 1))?, 0)))
        });
        Ok(format!("where {}", values.collect::<lenswork_tables::Result<Vec<_>>>()?.join(", ")))
    }

    pub fn len(&self) -> usize {
        self.batch.num_rows()
    }

    /// The same rows with other columns.
    pub fn with_columns(&self, schema: &SchemaRef, columns: Vec<ArrayRef>) -> Result<Self, ArrowError> {
        let options = RecordBatchOptions::new().with_row_count(Some(self.len()));
        Ok(Self {
            batch: RecordBatch::try_new_with_options(schema.clone(), columns, &options)?,
            origins: self.origins.clone(),
        })
    }

    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        Self { batch: self.batch.slice(rows.start, rows.len()), origins: self.origins.slice(rows.start, rows.len()) }
    }

    pub fn filter(&self, keep: BooleanBuffer) -> Result<Self, ArrowError> {
        if keep.count_set_bits() == self.len() {
            return Ok(self.clone());
        }
        let filter = FilterBuilder::new(&BooleanArray::new(keep, None)).optimize().build();
        Ok(Self {
            batch: filter.filter_record_batch(&self.batch)?,
            origins: filter.filter(&self.origins)?.as_primitive().clone(),
        })
    }
}

/// Rows that could not be processed: each one's place in its batch, and the cause.
pub type BadRows = Vec<(usize, String)>;

/// A bit for each of `rows` rows, set for those in `bad`.
pub fn mask_of(bad: &BadRows, rows: usize) -> BooleanBuffer {
    let mut mask = BooleanBufferBuilder::new(rows);
    mask.append_n(rows, false);
    bad.iter().for_each(|(row, _)| mask.set_bit(*row, true));
    mask.finish()
}

/// What a step made of one batch.
#[derive(Default)]
pub struct Outcome {
    /// The rows of each of its ports.
    pub ports: Vec<Rows>,
    /// The bad rows as they came in, with a cause for each.
    pub rejected: Option<(Rows, Vec<String>)>,
    /// For new columns that may be far larger than those that came in.
    pub held: Option<Held>,
}

impl Outcome {
    pub fn of(rows: Rows) -> Self {
        Self::of_ports(vec![rows])
    }

    pub fn of_ports(ports: Vec<Rows>) -> Self {
        Self { ports, ..Self::default() }
    }

    /// For a step that gives a row for each row: all of `output` but the bad rows.
    pub fn without(bad: BadRows, input: &Rows, output: Rows) -> Result<Self, ArrowError> {
        if bad.is_empty() {
            return Ok(Self::of(output));
        }
        Self::new(vec![output.filter(!&mask_of(&bad, input.len()))?], bad, input)
    }

    /// `ports` must not hold the bad rows. A row that is bad for several causes keeps the first.
    pub fn new(ports: Vec<Rows>, mut bad: BadRows, input: &Rows) -> Result<Self, ArrowError> {
        if bad.is_empty() {
            return Ok(Self::of_ports(ports));
        }
        bad.sort_by_key(|(row, _)| *row);
        bad.dedup_by_key(|(row, _)| *row);
        let rows = input.filter(mask_of(&bad, input.len()))?;
        Ok(Self { ports, rejected: Some((rows, bad.into_iter().map(|(_, cause)| cause).collect())), held: None })
    }
}

/// The position of the field `name`, in any case.
pub fn field_position(schema: &Schema, name: &str) -> Option<usize> {
    names::position(schema.fields().iter().map(|field| field.name()), name)
}

/// Sets fields: each replaces the one of its name, or else is added at the end.
pub struct Assignment {
    pub schema: SchemaRef,
    positions: Vec<usize>,
}

impl Assignment {
    pub fn new<'a>(input: &Schema, fields: impl IntoIterator<Item = (&'a str, DataType)>) -> Self {
        let mut columns: Vec<(&str, DataType)> =
            input.fields().iter().map(|field| (field.name().as_str(), field.data_type().clone())).collect();
        let mut positions = Vec::new();
        for (name, data_type) in fields {
            let position = names::position(columns.iter().map(|(name, _)| name), name).unwrap_or(columns.len());
            columns.splice(position..columns.len().min(position + 1), [(name, data_type)]);
            positions.push(position);
        }
        // A field that stays keeps what is known of its type in its database.
        let fields = types::schema(columns)
            .fields()
            .iter()
            .enumerate()
            .map(|(at, field)| {
                input
                    .fields()
                    .get(at)
                    .filter(|_| !positions.contains(&at) && !input.field(at).metadata().is_empty())
                    .unwrap_or(field)
                    .clone()
            })
            .collect::<Vec<_>>();
        Self { schema: Arc::new(Schema::new(fields)), positions }
    }

    /// `rows` with `values` set, one for each field.
    pub fn apply(&self, rows: &Rows, values: impl IntoIterator<Item = ArrayRef>) -> Result<Rows, ArrowError> {
        let mut columns = Vec::with_capacity(self.schema.fields().len());
        columns.extend(rows.batch.columns().iter().map(Arc::clone));
        for (&position, value) in self.positions.iter().zip(values) {
            match columns.get_mut(position) {
                Some(column) => *column = value,
                None => columns.push(value),
            }
        }
        rows.with_columns(&self.schema, columns)
    }

    /// For a step's `rejected` port: its input, and the field `error`.
    pub fn of_error(input: &Schema) -> Self {
        Self::new(input, [("error", DataType::Utf8View)])
    }
}

/// Refuses columns that no name could tell apart.
pub fn require_distinct_names(schema: &Schema) -> Result<(), String> {
    let mut seen = std::collections::HashSet::new();
    match schema.fields().iter().find(|field| !seen.insert(names::fold(field.name()))) {
        Some(field) => Err(format!("two columns are named `{}`; rename one with AS", field.name())),
        None => Ok(()),
    }
}

/// A type that holds the values of both: the wider number, or else text.
pub fn common_type(a: &DataType, b: &DataType) -> DataType {
    match (a, b) {
        (DataType::Null, other) | (other, DataType::Null) => other.clone(),
        _ if a == b => a.clone(),
        (float, other) | (other, float) if float.is_floating() && other.is_numeric() => DataType::Float64,
        _ => binary_numeric_coercion(a, b).unwrap_or(DataType::Utf8View),
    }
}

/// The schema that holds the rows of all. Fields match by name.
pub fn common_schema(schemas: &[SchemaRef]) -> SchemaRef {
    if schemas.iter().all(|schema| *schema == schemas[0]) {
        return schemas[0].clone();
    }
    let mut columns: Vec<(&String, DataType)> = Vec::new();
    for field in schemas.iter().flat_map(|schema| schema.fields()) {
        match names::position(columns.iter().map(|(name, _)| name), field.name()) {
            Some(at) => columns[at].1 = common_type(&columns[at].1, field.data_type()),
            None => columns.push((field.name(), field.data_type().clone())),
        }
    }
    types::schema(columns)
}
