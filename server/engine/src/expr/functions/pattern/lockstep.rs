//! Searches several short ASCII texts at once.
//!
//! A DFA waits for each table look-up before it can start the next. Stepping through eight texts side by side fills
//! that time. The states are the regex crate's own, copied into a flat table.

use std::collections::HashMap;

use regex_automata::{
    Anchored, Input,
    hybrid::{
        LazyStateID,
        dfa::{Cache, DFA},
        regex::Regex,
    },
};

pub const LANES: usize = 8;
const MAX_TEXT_BYTES: usize = 255;
/// Pads each text. It is never part of UTF-8.
const END: u8 = 0xFF;

const DEAD: u8 = 0;
/// Reached by a byte outside ASCII.
const GAVE_UP: u8 = 1;
/// States from this one up say that a match ended just before the last byte. This one follows `END`.
const MATCHED: u8 = 128;

pub struct Lockstep {
    next: Box<[[u8; 256]; 256]>,
    start: u8,
    regex: Regex,
}

#[derive(Clone, Copy)]
pub enum Finding {
    Nothing,
    /// The first match ends here.
    EndsAt(usize),
    /// The text must be searched in the ordinary way.
    Unknown,
}

impl Lockstep {
    /// Nothing, if the pattern has too many states.
    pub fn new(pattern: &str) -> Option<Self> {
        let regex = Regex::builder().dfa(DFA::config().unicode_word_boundary(true)).build(pattern).ok()?;
        let (dfa, mut cache) = (regex.forward(), regex.forward().create_cache());
        let mut numbering = Numbering { numbers: HashMap::new(), unvisited: Vec::new(), last: [GAVE_UP, MATCHED] };
        let start = numbering.of(dfa.start_state_forward(&mut cache, &Input::new("")).ok()?)?;

        let mut next = Box::new([[DEAD; 256]; 256]);
        next[usize::from(GAVE_UP)].fill(GAVE_UP);
        while let Some((state, number)) = numbering.unvisited.pop() {
            let row = &mut next[usize::from(number)];
            row.fill(GAVE_UP);
            for byte in 0..128 {
                row[usize::from(byte)] = numbering.of(dfa.next_state(&mut cache, state, byte).ok()?)?;
            }
            row[usize::from(END)] = if dfa.next_eoi_state(&mut cache, state).ok()?.is_match() { MATCHED } else { DEAD };
            // Clearing its cache would have given the crate's states new names.
            if cache.clear_count() > 0 {
                return None;
            }
        }
        Some(Self { next, start, regex })
    }

    pub fn search(&self, texts: [&str; LANES]) -> [Finding; LANES] {
        let longest = texts.iter().map(|text| text.len()).max().unwrap_or(0);
        if longest > MAX_TEXT_BYTES {
            return [Finding::Unknown; LANES];
        }
        let mut padded = [[END; MAX_TEXT_BYTES + 1]; LANES];
        padded.iter_mut().zip(texts).for_each(|(padded, text)| padded[..text.len()].copy_from_slice(text.as_bytes()));

        let (mut states, mut ends) = ([self.start; LANES], [usize::MAX; LANES]);
        for at in 0..longest + 1 {
            for ((state, end), text) in states.iter_mut().zip(&mut ends).zip(&padded) {
                *state = self.next[usize::from(*state)][usize::from(text[at])];
                *end = std::hint::select_unpredictable(*state >= MATCHED, at, *end);
            }
        }
        std::array::from_fn(|lane| match (states[lane], ends[lane]) {
            (GAVE_UP, _) => Finding::Unknown,
            (_, usize::MAX) => Finding::Nothing,
            (_, end) => Finding::EndsAt(end),
        })
    }

    pub fn new_cache(&self) -> Cache {
        self.regex.reverse().create_cache()
    }

    /// Where the match that ends at `end` starts.
    pub fn start_of(&self, text: &str, end: usize, cache: &mut Cache) -> Option<usize> {
        let input = Input::new(text).range(..end).anchored(Anchored::Yes);
        Some(self.regex.reverse().try_search_rev(cache, &input).ok()??.offset())
    }
}

struct Numbering {
    numbers: HashMap<LazyStateID, u8>,
    unvisited: Vec<(LazyStateID, u8)>,
    /// The last numbers given to an ordinary state and to a matching one.
    last: [u8; 2],
}

impl Numbering {
    fn of(&mut self, state: LazyStateID) -> Option<u8> {
        if state.is_dead() {
            return Some(DEAD);
        }
        if let Some(number) = self.numbers.get(&state) {
            return Some(*number);
        }
        let last = &mut self.last[usize::from(state.is_match())];
        *last = last.checked_add(1).filter(|number| *number != MATCHED)?;
        self.numbers.insert(state, *last);
        self.unvisited.push((state, *last));
        Some(*last)
    }
}
