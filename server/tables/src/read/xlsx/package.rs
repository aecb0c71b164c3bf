//! Looks through a workbook's parts before calamine does, which holds whatever they unpack to.

use std::{
    fs::File,
    io::{BufReader, Read, Seek},
};

use quick_xml::events::Event;
use zip::ZipArchive;

use super::damaged;
use crate::{
    Error, Result,
    limits::{self, Expansion, MAX_ROW_BYTES},
    names,
};

/// Sheets of real rows are packed 5 to 30 times.
const EXPANSION: Expansion = Expansion { what: "workbook", floor: 256 << 20, times: 200 };

pub fn check(mut file: &File) -> Result<()> {
    let mut parts = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    if parts.index_for_name("mimetype").is_some() || parts.index_for_name("xl/workbook.bin").is_some() {
        return Err(Error::Invalid("this is an .ods or an .xlsb workbook; save it as .xlsx".to_owned()));
    }
    // The `zip` crate unpacks no more of a part than its directory says.
    let sizes = (0..parts.len()).map(|at| parts.by_index_raw(at).map(|part| part.size()));
    let sizes: Vec<u64> = sizes.collect::<Result<_, _>>().map_err(damaged)?;
    EXPANSION.check(file.metadata()?.len(), sizes.iter().fold(0, |sum, size| size.saturating_add(sum)))?;

    let mut held = 0;
    for (at, size) in sizes.into_iter().enumerate() {
        let part = parts.by_index(at).map_err(damaged)?;
        let name = part.name().map_err(damaged)?.into_owned();
        let is = |end: &str| name.to_ascii_lowercase().ends_with(end);
        let check_held = |held| limits::check_held(held, "the workbook's texts and styles", "save the sheet as CSV");
        if is("sharedstrings.xml") {
            const TEXT_BYTES: u64 = 48;
            held += size;
            check_held(held)?;
            // A text has at least five bytes.
            if held + size * TEXT_BYTES / 5 > limits::MAX_HELD_BYTES {
                survey(part, &name, |seen| check_held(held + seen.entries * TEXT_BYTES))?;
            }
        } else if is("styles.xml") {
            // Each style has its own copy of its font's name and of its number format.
            const ELEMENT_BYTES: u64 = 256;
            let weigh = |seen: &Seen| held + seen.elements * ELEMENT_BYTES + seen.styles * 2 * seen.longest_tag;
            survey(part, &name, |seen| check_held(weigh(seen)))?;
        } else if size > MAX_ROW_BYTES as u64 && size / 2 > part.compressed_size() {
            // Pictures and the like, which are no XML, cannot be packed that far.
            survey(part, &name, |_| Ok(()))?;
        }
    }
    Ok(file.rewind()?)
}

#[derive(Default)]
struct Seen {
    elements: u64,
    /// The root's children.
    entries: u64,
    styles: u64,
    /// Of those below the root's children.
    longest_tag: u64,
}

/// Reads a part, and has `check` look at the count so far after each tag. No row or text may be too long.
fn survey(part: impl Read, name: &str, check: impl Fn(&Seen) -> Result<()>) -> Result<()> {
    const ROW_DEPTH: usize = 2;
    let mut xml = quick_xml::Reader::from_reader(BufReader::with_capacity(64 << 10, part.take(MAX_ROW_BYTES as u64)));
    let (mut seen, mut depth, mut buffer) = (Seen::default(), 0_usize, Vec::new());
    loop {
        buffer.clear();
        let event = xml.read_event_into(&mut buffer);
        let room = xml.get_mut().get_mut();
        if room.limit() == 0 {
            return Err(limits::long_row(format!("a row or a text in the workbook's part {}", names::quote(name))));
        }
        let event = event.map_err(damaged)?;
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            seen.elements += 1;
            seen.entries += u64::from(depth == 1);
            seen.styles += u64::from(tag.local_name().as_ref() == "xf");
            seen.longest_tag = seen.longest_tag.max(if depth >= ROW_DEPTH { tag.len() as u64 } else { 0 });
            check(&seen)?;
        }
        match event {
            Event::Eof => return Ok(()),
            Event::Start(_) => depth += 1,
            Event::End(_) | Event::Empty(_) => {
                depth = depth.saturating_sub(matches!(event, Event::End(_)).into());
                if depth <= ROW_DEPTH {
                    room.set_limit(MAX_ROW_BYTES as u64);
                }
            }
            _ => {}
        }
    }
}
