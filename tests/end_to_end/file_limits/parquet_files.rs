use std::sync::Arc;

use bytes::Bytes;
use parquet::{
    basic::{BrotliLevel, Compression, Encoding, GzipLevel},
    column::{
        page::{CompressedPage, Page, PageWriter},
        writer::ColumnCloseResult,
    },
    file::{
        metadata::ColumnChunkMetaData,
        writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite},
    },
    schema::{parser::parse_message_type, types::SchemaDescriptor},
};

use super::*;

const TEXT: &str = "required binary id (string)";

/// A file of one column, whose pages are written as they are given: each with the size that it claims to unpack to.
fn file(column: &str, rows: u32, codec: Compression, pages: Vec<(Page, usize)>) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {column}; }}")).unwrap());
    let mut chunk = TrackedWrite::new(Vec::new());
    for (page, size) in pages {
        SerializedPageWriter::new(&mut chunk).write_page(CompressedPage::new(page, size)).unwrap();
    }
    let chunk = Bytes::from(chunk.into_inner().unwrap());
    let metadata = ColumnChunkMetaData::builder(SchemaDescriptor::new(schema.clone()).column(0));
    let metadata = metadata.set_compression(codec).set_total_compressed_size(chunk.len() as i64);
    let column = ColumnCloseResult {
        bytes_written: chunk.len() as u64,
        rows_written: rows.into(),
        metadata: metadata.set_num_values(rows.into()).build().unwrap(),
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    };
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    group.append_column(&chunk, column).unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

fn data(bytes: Vec<u8>, num_values: u32, encoding: Encoding) -> Page {
    let (def_level_encoding, rep_level_encoding) = (Encoding::RLE, Encoding::RLE);
    Page::DataPage { buf: bytes.into(), num_values, encoding, def_level_encoding, rep_level_encoding, statistics: None }
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

/// Every row has the dictionary's one text, of `length` bytes. The dictionary claims `entries`.
fn repeated(length: u32, rows: u32, entries: u32) -> Vec<u8> {
    let text = [&length.to_le_bytes()[..], &vec![b'a'; length as usize]].concat();
    let dictionary =
        Page::DictionaryPage { buf: text.into(), num_values: entries, encoding: Encoding::PLAIN, is_sorted: false };
    let run = data([vec![1], varint(u64::from(rows) << 1), vec![0]].concat(), rows, Encoding::RLE_DICTIONARY);
    let pages = [dictionary, run].map(|page| (page.clone(), page.buffer().len()));
    file(TEXT, rows, Compression::UNCOMPRESSED, pages.into())
}

fn assert_each_refused(cases: Vec<(Vec<u8>, &str)>) {
    let project = project();
    for (bytes, cause) in cases {
        project.write("in.parquet", bytes);
        file_refused(&project, "in.parquet", cause);
    }
}

#[test]
fn pages_are_weighed_before_they_are_unpacked() {
    let held = "row group 1 need more than the limit of 512 MiB";
    let page = |bytes: Vec<u8>, values, size| vec![(data(bytes, values, Encoding::PLAIN), size)];
    let packed = |command| project().shell(&format!("head -c 1000000 /dev/zero | {command}")).output().unwrap().stdout;
    // 8 MiB of zeros, as `brotli` packs them.
    let brotli = b"\x9B\xFF\xFF\x7F\x00\x24\x00\xE2\xB1\x40\x72\xEF\xFF\x00".to_vec();
    let lie = "a page is larger than its header says";
    assert_each_refused(vec![
        (file(TEXT, 1, Compression::SNAPPY, page(vec![0], 1, (512 << 20) + 1)), held),
        (repeated(1, 1, 2_000_000_000), held),
        (file("repeated int64 id", 1, Compression::UNCOMPRESSED, page(vec![0], 2_000_000_000, 1)), held),
        (file("optional fixed_len_byte_array(2000000000) id", 1, Compression::UNCOMPRESSED, page(vec![0], 1, 1)), held),
        (file(TEXT, 1, Compression::GZIP(GzipLevel::default()), page(packed("gzip"), 1, 5000)), lie),
        (file(TEXT, 1, Compression::BROTLI(BrotliLevel::default()), page(brotli, 1, 5000)), lie),
        (file(TEXT, 2, Compression::UNCOMPRESSED, page(vec![0; 4], 1, 4)), "has 1 values for 2 rows"),
        (repeated(1, 1_000_000_000, 1), "the Parquet file expands beyond the limit"),
    ]);
}

#[test]
fn a_long_text_that_every_row_shares_takes_little_memory() {
    let project = project();
    project.write("in.parquet", repeated(1 << 20, 8000, 1));
    project.write("head.sh", "lenswork run dsas/all.yaml in.parquet | head -n 3 | wc -c");
    assert_eq!(passes(&project, "bash head.sh").out.trim(), ((2 << 20) + 5).to_string());
}

#[test]
#[ignore = "slow"]
fn rows_cannot_expand_without_end() {
    assert_each_refused(vec![
        (repeated(50_000, 10_000_000, 1), "the Parquet file expands beyond the limit"),
        (repeated(64 << 20, 1, 1), "row 1 is longer than the limit of 64 MiB"),
    ]);
}

#[test]
fn a_footer_cannot_exhaust_the_memory_or_the_stack() {
    let framed = |footer: &[u8], length: usize| [b"PAR1\x15", footer, &(length as u32).to_le_bytes(), b"PAR1"].concat();
    // The version, a schema of these elements, no rows, and the head of the list of row groups.
    let with = |elements: &[Vec<u8>], groups: &[u8]| {
        let count = varint(elements.len() as u64);
        let footer = [b"\x15\x02\x19\xFC", &count[..], &elements.concat(), b"\x16\x00\x19", groups, b"\x00"].concat();
        framed(&footer, footer.len())
    };
    let group = |children: u64| [b"\x35\x00\x18\x01g\x15", &varint(children << 1)[..], b"\x00"].concat();
    let leaf = || b"\x15\x04\x25\x00\x18\x02id\x00".to_vec();
    let project = project();
    project.write("in.parquet", with(&[group(1), leaf()], b"\x0C"));
    assert_eq!(passes(&project, "lenswork run dsas/all.yaml in.parquet").out, "id\n");

    assert_each_refused(vec![
        (with(&[group(1), leaf()], b"\xFC\xFF\xFF\xFF\xFF\x07"), "is damaged: its metadata ends too soon"),
        (with(&[group(2_000_000_000), leaf()], b"\x0C"), "more than the limit of 20000 columns"),
        (with(&[vec![group(1); 100_000], vec![leaf()]].concat(), b"\x0C"), "nested more than 64 deep"),
        (framed(b"", 4_000_000_000), "it is shorter than its footer"),
        (framed(&vec![0; (64 << 20) + 1], (64 << 20) + 1), "footer is longer than the limit of 64 MiB"),
    ]);
}
