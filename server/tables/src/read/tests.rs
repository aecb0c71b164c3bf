use arrow::array::{Array, AsArray};
use proptest::prelude::*;

use super::*;
use crate::{
    text::columns_as_text,
    types,
    write::{self, Format},
};

/// Each row as its cells, then its fault (or nothing), then its position.
fn read(bytes: impl Into<Vec<u8>>, fields: &[&str]) -> Result<Vec<Vec<String>>> {
    let layout = Layout {
        fields: fields.iter().copied().map(Field::text).collect(),
        keep_extra: false,
        spelling: Spelling::PEOPLE,
    };
    let table = file(Content::Stream(Box::new(Cursor::new(bytes.into()))), &layout, &FileOptions::default())?;
    let mut rows = Vec::new();
    for chunk in table.chunks {
        let batch = chunk?()?;
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
        let columns = columns_as_text(batch.columns())?;
        let cell = |column: &arrow::array::StringViewArray, row| {
            if column.is_null(row) { "" } else { column.value(row) }.to_owned()
        };
        rows.extend((0..batch.num_rows()).map(|row| columns.iter().map(|column| cell(column, row)).collect()));
    }
    Ok(rows)
}

fn cells(bytes: impl Into<Vec<u8>>, fields: &[&str]) -> Vec<Vec<String>> {
    let rows = read(bytes, fields).unwrap().into_iter();
    rows.inspect(|row| assert_eq!(row[fields.len()], "")).map(|row| row[..fields.len()].to_vec()).collect()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> =
        "\u{feff}id\tpart name\r\n1\t1/2\" bolt\r\n2\tµ\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        "id,part name\n1,1/2\" bolt\n2,µ".as_bytes(),
        "\u{feff}\"id\";\"part name\"\r\n\"1\";\"1/2\"\" bolt\"\r\n2;µ\r\n".as_bytes(),
        "sep=:\rid:part name\r1:1/2\" bolt\r\r2:µ\r".as_bytes(),
        "Parts, spring order\n\n Part_Name |note|ID|\n1/2\" bolt|a, b|1|\n|||\nµ||2|see note\n".as_bytes(),
        "{\"id\": 1, \"part name\": \"1/2\\\" bolt\"}\n\n{\"part name\": \"\\u00b5\", \"id\": 2, \"more\": []}"
            .as_bytes(),
        "id, \"part name\"\n1, \"1/2\"\" bolt\"\n2, µ".as_bytes(),
        &utf16,
    ] {
        assert_eq!(
            cells(saved, &["id", "part name"]),
            [["1", "1/2\" bolt"], ["2", "µ"]],
            "{}",
            String::from_utf8_lossy(saved)
        );
    }
}

#[test]
fn quotes_that_do_not_enclose_a_field_are_text() {
    assert_eq!(cells("a\tb\n\"Big\" bolt\t2\" x 4\"\n", &["a", "b"]), [["\"Big\" bolt", "2\" x 4\""]]);
}

#[test]
fn a_space_after_the_separator_is_text_unless_the_header_has_one_too() {
    assert_eq!(cells("a,b\n1, x\n", &["a", "b"]), [["1", " x"]]);
    assert_eq!(cells("a, b\n1,  x\n2,\n", &["a", "b"]), [["1", " x"], ["2", ""]]);
}

#[test]
fn a_single_column_is_not_split() {
    assert_eq!(cells("text\nRES 10K, 1%; reel\n", &["text"]), [["RES 10K, 1%; reel"]]);
}

#[test]
fn errors_name_the_line_even_far_into_a_file() {
    let good = "1,\"two\r\nlines\"\r\n".repeat(40_000);
    for (tail, cause) in [
        (&b"2,\"open\n3,lost\n"[..], "line 80002 has an unclosed quote"),
        (b"2,\"open\n3,\"quoted\"\n", "line 80002 has an unclosed quote"),
        (b"2,ok\n3,caf\xE9\n", "line 80003 is not UTF-8"),
    ] {
        for rest in ["", &"4,plain\n".repeat(80_000)] {
            let error = read([b"a,b\r\n", good.as_bytes(), tail, rest.as_bytes()].concat(), &["a", "b"]).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

#[test]
fn a_missing_or_doubled_column_is_named() {
    let message = |bytes: &str| read(bytes, &["id", "description"]).unwrap_err().to_string();
    assert_eq!(message("id;descripton\n"), "the input has no column `description`; did you mean `descripton`?");
    assert_eq!(message("id,description,id\n"), "columns 1 and 3 are both named `id`; rename one");
    assert_eq!(message("\n"), "the input is empty; it needs a header row with `id`, `description`");
}

#[test]
fn a_line_that_is_not_json_is_a_bad_row() {
    let rows = read("{\"a\": 12345678901234567890.10}\n{\"a\": \n", &["a"]).unwrap();
    assert_eq!(rows[0], ["12345678901234567890.10", "", "1"]);
    assert!(rows[1][1].contains("is not a JSON object") && rows[1][2] == "2", "{rows:?}");
}

#[test]
fn keys_of_json_match_in_any_spelling_unless_a_line_has_two() {
    assert_eq!(cells("{\"id\": 1}\r{\"ID\": 2}\r\n{\" Id \": 3}", &["id"]), [["1"], ["2"], ["3"]]);
    assert_eq!(cells("{\"ID\": 1, \"id\": 2}\n{\"ID\": 3}", &["id"]), [["2"], [""]]);
}

#[test]
fn bytes_that_are_not_of_the_given_encoding_are_reported() {
    let layout = Layout { fields: vec![Field::text("a")], keep_extra: false, spelling: Spelling::PEOPLE };
    let options = FileOptions { encoding: "shift_jis".to_owned(), ..FileOptions::default() };
    let mut table = file(Content::Stream(Box::new(&b"a\n\x82\xA0\nb\x81\n"[..])), &layout, &options).unwrap();
    let error = table.chunks.next().unwrap().unwrap()().unwrap_err();
    assert_eq!(error.to_string(), "line 3 is not Shift_JIS; give the file's real encoding");
}

#[test]
fn blocks_of_short_rows_lose_none() {
    let names: Vec<String> = (0..4000).map(|at| format!("c{at}")).collect();
    let text = format!("{}\r\n{}", names.join(","), "\"1\r\n\"\r\n".repeat(1000));
    let layout = Layout { fields: Vec::new(), keep_extra: true, spelling: Spelling::PEOPLE };
    let table = file(Content::Stream(Box::new(Cursor::new(text))), &layout, &FileOptions::default()).unwrap();
    let mut lines: Vec<u64> = Vec::new();
    for batch in table.chunks.map(|chunk| chunk.unwrap()().unwrap()) {
        assert!(batch.num_rows() < 300);
        lines.extend(batch.column(4001).as_primitive::<arrow::datatypes::UInt64Type>().values());
    }
    assert!(lines.into_iter().eq((2..2002).step_by(2)));
}

#[test]
fn a_line_may_have_empty_extra_fields_but_no_other() {
    let mut reader = RecordReader::new(raw::text_schema(&["a".to_owned(), "b".to_owned()]));
    for line in ["1|2||", "1", "1|2|3"] {
        assert!(reader.push_line(line, "|").unwrap().is_none());
    }
    let batch = reader.finish().unwrap();
    let faults: Vec<_> = batch.column(2).as_string_view().iter().collect();
    assert_eq!(faults, [None, Some("1 field where 2 are due"), Some("3 fields where 2 are due; left over: '3'")]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn what_is_written_reads_back(
        rows in prop::collection::vec(("x[a-cé,;|\t\"\n ]{0,40}", "[a-cé,\t\"\r\n ]{0,20}"), 1..40),
        format in prop::sample::select(&Format::ALL[..]),
        is_large in prop::bool::weighted(0.2),
    ) {
        let copies = if is_large && format != Format::Xlsx { 20_000 / rows.len() } else { 1 };
        let rows: Vec<[String; 2]> = rows.iter().cycle().take(rows.len() * copies).map(|(a, b)| [a.clone(), b.clone()]).collect();
        let column = |at: usize| std::sync::Arc::new(arrow::array::StringViewArray::from_iter_values(rows.iter().map(|row| &row[at]))) as _;
        let schema = types::schema(["a", "b"].map(|name| (name, crate::FieldType::Text.arrow())));
        let mut saved = tempfile::tempfile().unwrap();
        let (encoder, mut writer) = write::open(format, false, &schema, Box::new(saved.try_clone().unwrap())).unwrap();
        writer.write(encoder(&RecordBatch::try_new(schema, vec![column(0), column(1)]).unwrap()).unwrap()).unwrap();
        writer.finish().unwrap();

        let mut bytes = Vec::new();
        saved.rewind().unwrap();
        saved.read_to_end(&mut bytes).unwrap();
        prop_assert_eq!(cells(bytes, &["a", "b"]), rows);
    }

    #[test]
    fn a_cut_never_falls_inside_a_row(text in "[a,\"\r\n ]{0,150}", cut in 0usize..150) {
        let rows = |text: &str| read(format!("a,b\n{text}"), &["a", "b"]).map(|rows| rows.into_iter().map(|row| row[..3].to_vec()).collect::<Vec<_>>());
        if let (Ok(whole), Ok(Some(end))) = (rows(&text), separated::last_row_end(&text.as_bytes()[..cut.min(text.len())], separated::Separator::plain(b','))) {
            prop_assert_eq!([rows(&text[..end]).unwrap(), rows(&text[end..]).unwrap()].concat(), whole);
        }
    }
}
