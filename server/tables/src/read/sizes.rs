//! What rows weigh once they are written out. Arrow can hold them in far less: as dictionaries, runs and views.

use std::ops::Range;

use arrow::{
    array::{Array, AsArray, OffsetSizeTrait, RecordBatch, RunArray},
    buffer::OffsetBuffer,
    datatypes::{ArrowNativeType, DataType, Int16Type, Int32Type, Int64Type, RunEndIndexType},
};

use super::Unit;
use crate::{
    Result,
    limits::{self, MAX_ROW_BYTES},
};

/// The bytes of each row of `batch`, none of which may be too long. It has `rows_above` it in its input.
pub fn of_rows(batch: &RecordBatch, rows_above: u64) -> Result<Vec<u64>> {
    let sizes = of_columns(batch.columns(), batch.num_rows());
    match sizes.iter().position(|&size| size > MAX_ROW_BYTES as u64) {
        Some(row) => Err(limits::long_row(Unit::Row.describe(rows_above + row as u64 + 1))),
        None => Ok(sizes),
    }
}

fn of_columns(columns: &[impl Array], rows: usize) -> Vec<u64> {
    let mut sizes = vec![1_u64; rows];
    for column in columns {
        sizes.iter_mut().zip(of_values(column)).for_each(|(sum, size)| *sum = sum.saturating_add(size));
    }
    sizes
}

/// Each value counts for at least a byte.
fn of_values(array: &dyn Array) -> Vec<u64> {
    let of_views = |views: &[u128]| views.iter().map(|view| 1 + u64::from(*view as u32)).collect();
    match array.data_type() {
        DataType::Utf8 => lengths(array.as_string::<i32>().offsets()),
        DataType::LargeUtf8 => lengths(array.as_string::<i64>().offsets()),
        DataType::Binary => lengths(array.as_binary::<i32>().offsets()),
        DataType::LargeBinary => lengths(array.as_binary::<i64>().offsets()),
        DataType::Utf8View => of_views(array.as_string_view().views()),
        DataType::BinaryView => of_views(array.as_binary_view().views()),
        DataType::FixedSizeBinary(size) => vec![1 + *size as u64; array.len()],
        DataType::Struct(_) => of_columns(array.as_struct().columns(), array.len()),
        DataType::List(_) => of_lists(array.as_list::<i32>().values(), ranges(array.as_list::<i32>().offsets())),
        DataType::LargeList(_) => of_lists(array.as_list::<i64>().values(), ranges(array.as_list::<i64>().offsets())),
        DataType::Map(..) => of_lists(array.as_map().entries(), ranges(array.as_map().offsets())),
        DataType::ListView(_) => of_list_views::<i32>(array),
        DataType::LargeListView(_) => of_list_views::<i64>(array),
        DataType::FixedSizeList(_, size) => {
            let size = *size as usize;
            of_lists(array.as_fixed_size_list().values(), (0..array.len()).map(|row| row * size..(row + 1) * size))
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = of_values(dictionary.values());
            if values.is_empty() {
                return vec![1; array.len()];
            }
            let keys = dictionary.normalized_keys().into_iter().enumerate();
            keys.map(|(row, key)| if array.is_null(row) { 1 } else { values[key] }).collect()
        }
        DataType::RunEndEncoded(ends, _) => match ends.data_type() {
            DataType::Int16 => of_runs(array.as_run::<Int16Type>()),
            DataType::Int32 => of_runs(array.as_run::<Int32Type>()),
            _ => of_runs(array.as_run::<Int64Type>()),
        },
        DataType::Union(members, _) => {
            let union = array.as_union();
            let mut sizes = vec![Vec::new(); 1 << 8];
            members.iter().for_each(|(id, _)| sizes[id as u8 as usize] = of_values(union.child(id)));
            (0..array.len()).map(|row| sizes[union.type_id(row) as u8 as usize][union.value_offset(row)]).collect()
        }
        other => vec![other.primitive_width().unwrap_or(1) as u64; array.len()],
    }
}

fn ranges<O: ArrowNativeType>(offsets: &OffsetBuffer<O>) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|pair| pair[0].as_usize()..pair[1].as_usize())
}

fn lengths<O: ArrowNativeType>(offsets: &OffsetBuffer<O>) -> Vec<u64> {
    ranges(offsets).map(|range| 1 + range.len() as u64).collect()
}

fn of_lists(items: &dyn Array, lists: impl Iterator<Item = Range<usize>>) -> Vec<u64> {
    // An item that is too long is so whatever its size, and sums of such cannot overflow.
    let (mut sums, mut sum) = (of_values(items), 0);
    sums.push(0);
    for size in &mut sums {
        let own = std::mem::replace(size, sum);
        sum += own.min(MAX_ROW_BYTES as u64);
    }
    lists.map(|list| 1 + sums[list.end] - sums[list.start]).collect()
}

fn of_list_views<O: OffsetSizeTrait>(array: &dyn Array) -> Vec<u64> {
    let lists = array.as_list_view::<O>();
    let bounds = lists.offsets().iter().zip(lists.sizes());
    of_lists(lists.values(), bounds.map(|(start, size)| start.as_usize()..start.as_usize() + size.as_usize()))
}

fn of_runs<R: RunEndIndexType>(runs: &RunArray<R>) -> Vec<u64> {
    let values = of_values(runs.values());
    (0..runs.len()).map(|row| values[runs.get_physical_index(row)]).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::{
        array::{DictionaryArray, Int8Array, Int32Array, ListArray, ListViewArray, StringArray},
        datatypes::Field,
    };

    use super::*;

    #[test]
    fn what_is_shared_counts_each_time() {
        let texts = StringArray::from(vec!["a", "123456789"]);
        let shared =
            Arc::new(DictionaryArray::new(Int8Array::from(vec![Some(1), None, Some(1)]), Arc::new(texts.clone())));
        assert_eq!(of_values(&*shared), [10, 1, 10]);
        let item = Arc::new(Field::new("item", shared.data_type().clone(), true));
        let lists = ListArray::new(item.clone(), OffsetBuffer::from_lengths([1, 0, 2]), shared.clone(), None);
        assert_eq!(of_values(&lists.slice(1, 2)), [1, 12]);
        assert_eq!(of_values(&ListViewArray::new(item, vec![0, 0].into(), vec![3, 3].into(), shared, None)), [22, 22]);
        let runs = RunArray::try_new(&Int32Array::from(vec![1, 3]), &texts).unwrap();
        assert_eq!(of_values(&runs), [2, 10, 10]);
    }
}
