use super::*;

/// Writes a workbook of one sheet. A part is given as pairs of a text and how often it comes.
const WRITER: &str = r#"
import zipfile
def rels(kind, target):
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/" + kind
    return [(f'<Relationships><Relationship Id="r" Type="{kind}" Target="{target}"/></Relationships>', 1)]
def cell(place, text):
    return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>'
def workbook(rows, texts=[], styles=[], padding=b""):
    parts = {
        "_rels/.rels": rels("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": rels("worksheet", "worksheets/s.xml"),
        "xl/workbook.xml": [('<workbook><sheets><sheet name="s" r:id="r"/></sheets></workbook>', 1)],
        "xl/worksheets/s.xml": [("<worksheet><sheetData>", 1), *rows, ("</sheetData></worksheet>", 1)],
        "xl/sharedStrings.xml": [("<sst>", 1), *texts, ("</sst>", 1)],
        "xl/styles.xml": [("<styleSheet>", 1), *styles, ("</styleSheet>", 1)],
    }
    with zipfile.ZipFile("in.xlsx", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/media/picture", padding)
        for name, pieces in parts.items():
            with file.open(name, "w") as part:
                for text, times in pieces:
                    part.write(text.encode() * times)
HEADER = ("<row>" + cell("A1", "id") + "</row>", 1)
"#;

fn with_workbook(call: &str) -> Project {
    let project = project();
    project.write("write.py", format!("{WRITER}{call}"));
    project.run("python3 write.py").unwrap();
    project
}

#[test]
fn a_cell_costs_the_same_wherever_it_is() {
    let project = with_workbook(
        r#"workbook([HEADER] + [(f'<row><c r="XFD{row}"><v>1</v></c></row>', 1) for row in range(1038577, 1048577)])"#,
    );
    project.write("id.yaml", ALL.replace(", extra: keep", ""));
    let run = passes(&project, "lenswork run id.yaml in.xlsx | wc -l");
    assert!(run.out.trim() == "10001" && run.seconds < 3.0, "{} rows in {} s", run.out, run.seconds);

    let project = with_workbook(r#"workbook([("<row>" + cell("XFD1048576", "id") + "</row>", 1)])"#);
    assert!(passes(&project, "lenswork run dsas/all.yaml in.xlsx").out.ends_with("\tcolumn_16383\n"));
}

#[test]
fn a_text_of_a_megabyte_passes_but_cannot_fill_a_row() {
    let cells = |count| {
        with_workbook(&format!(
            r#"workbook([HEADER, ("<row>", 1), ('<c t="s"><v>0</v></c>', {count}), ("</row>", 1)], [("<si><t>" + "a" * 2**20 + "</t></si>", 1)])"#
        ))
    };
    assert_eq!(passes(&cells(1), "lenswork run dsas/all.yaml in.xlsx").out.len(), (1 << 20) + 4);
    file_refused(&cells(16_384), "in.xlsx", "row 2 is longer than the limit of 64 MiB");
}

#[test]
fn styles_cannot_multiply_a_long_format() {
    let project = with_workbook(
        r#"workbook([HEADER], styles=[(f'<numFmts><numFmt numFmtId="200" formatCode="{"x" * 2**20}"/></numFmts><cellXfs>', 1), ('<xf numFmtId="200"/>', 60000), ("</cellXfs>", 1)])"#,
    );
    file_refused(&project, "in.xlsx", "texts and styles need more than the limit of 512 MiB");
}

#[test]
#[ignore = "slow"]
fn a_workbook_that_unpacks_too_far_is_refused() {
    let held = "texts and styles need more than the limit of 512 MiB";
    for (call, cause) in [
        (r#"workbook([HEADER, ("<row/>", 45_000_000)])"#, "the workbook expands beyond the limit"),
        (
            r#"workbook([HEADER, ("<row>" + cell("A2", "a" * (65 << 20)) + "</row>", 1)])"#,
            "is longer than the limit of 64 MiB",
        ),
        (r#"workbook([HEADER], [("<si/>", 11_000_000)])"#, held),
        (
            r#"import os; workbook([HEADER], [("<si><t>" + "a" * 2**20 + "</t></si>", 513)], padding=os.urandom(3 << 20))"#,
            held,
        ),
    ] {
        file_refused(&with_workbook(call), "in.xlsx", cause);
    }
}

#[test]
fn a_part_cannot_be_larger_than_the_directory_says() {
    let project = with_workbook(
        r#"workbook([HEADER], [("<si/>", 1_000_000)])
size = (5_000_011).to_bytes(4, "little")
whole = open("in.xlsx", "rb").read()
open("in.xlsx", "wb").write(whole.replace(size, (1000).to_bytes(4, "little")))"#,
    );
    file_refused(&project, "in.xlsx", "larger than its declared uncompressed size");
}
