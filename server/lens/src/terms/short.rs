//! A short ASCII text, as most product descriptions are, with all of its words found at once.
//!
//! Going letter by letter, the processor guesses wrong at the end of nearly every word.

use std::ops::Range;

use wide::u8x32;

const MAX_BYTES: usize = 127;
const KEY_BYTES: usize = 16;

/// A word or sign of up to 16 ASCII characters, without case.
pub type Key = u128;

#[inline]
pub fn key(bytes: &[u8]) -> Option<Key> {
    // Two reads that overlap take any length without a loop.
    let length = bytes.len();
    let (first, last, size) = match length {
        0 => (0, 0, 0),
        1 => (bytes[0].into(), 0, 1),
        2..4 => (u16::from_le_bytes(*bytes.first_chunk()?).into(), u16::from_le_bytes(*bytes.last_chunk()?).into(), 2),
        4..8 => (u32::from_le_bytes(*bytes.first_chunk()?).into(), u32::from_le_bytes(*bytes.last_chunk()?).into(), 4),
        8..=KEY_BYTES => (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?), 8),
        _ => return None,
    };
    let (key, each) =
        (Key::from(first) | Key::from(last) << (8 * (length - size)), |byte| Key::from_le_bytes([byte; KEY_BYTES]));
    let capitals = |key: Key| (key + each(0x80 - b'A')) & !(key + each(0x7f - b'Z')) & each(0x80);
    (key & each(0x80) == 0).then(|| key | capitals(key) >> 2)
}

/// Of the first `length` bytes. Setting this bit lowers a letter and leaves a digit as it is.
#[inline]
fn key_of(bytes: [u8; KEY_BYTES], length: usize) -> Key {
    (Key::from_le_bytes(bytes) | Key::from_le_bytes([0x20; KEY_BYTES]))
        & (Key::MAX >> (8 * (KEY_BYTES - length.clamp(1, KEY_BYTES))))
}

/// A bit for each way that a known word starts. It lets some unknown words through, but stops no known one.
#[derive(Debug)]
pub struct Sieve(Box<[u64; 1024]>);

impl Sieve {
    pub fn new() -> Self {
        Self(Box::new([0; 1024]))
    }

    pub fn add(&mut self, word: &[u8]) {
        let letters = word.iter().take(KEY_BYTES).take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let place = Self::place(key(&word[..letters]).unwrap_or_default());
        self.0[place / 64] |= 1 << (place % 64);
    }

    #[inline]
    fn passes(&self, key: Key) -> bool {
        let place = Self::place(key);
        self.0[place / 64] >> (place % 64) & 1 == 1
    }

    #[inline]
    fn place(key: Key) -> usize {
        ((key as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as usize
    }
}

pub struct Text {
    /// With zeros after the text, so that a key can be read at any word.
    bytes: [u8; MAX_BYTES + 1 + KEY_BYTES],
    /// A bit for each letter or digit.
    letters: u128,
}

impl Text {
    #[inline]
    pub fn new(text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES {
            return None;
        }
        let mut short = Self { bytes: [0; MAX_BYTES + 1 + KEY_BYTES], letters: 0 };
        short.bytes[..text.len()].copy_from_slice(text.as_bytes());
        let mut high_bits = 0;
        for (part, bytes) in short.bytes.as_chunks::<32>().0.iter().enumerate() {
            let bytes = u8x32::from(*bytes);
            let within = |offsets: u8x32, last| offsets.min(u8x32::splat(last)).simd_eq(offsets);
            let letters =
                within((bytes | u8x32::splat(0x20)) - u8x32::splat(b'a'), 25) | within(bytes - u8x32::splat(b'0'), 9);
            short.letters |= u128::from(letters.to_bitmask()) << (32 * part);
            high_bits |= bytes.to_bitmask();
        }
        (high_bits == 0).then_some(short)
    }

    /// The runs of letters that pass the sieve. One has a key if it is surely a whole word, and short enough.
    #[inline]
    pub fn candidates(&self, sieve: &Sieve) -> impl Iterator<Item = (Range<usize>, Option<Key>)> {
        let mut passed = 0;
        for start in bits(self.letters & !(self.letters << 1)) {
            passed |= u128::from(sieve.passes(self.word_at(start).1)) << start;
        }
        bits(passed).map(|start| {
            let (word, key) = self.word_at(start);
            let may_bridge = |at: usize| matches!(self.bytes.get(at), Some(b'.' | b',' | b'\''));
            let is_whole = word.len() <= KEY_BYTES && !may_bridge(word.end) && !may_bridge(start.wrapping_sub(1));
            (word, is_whole.then_some(key))
        })
    }

    #[inline]
    fn word_at(&self, start: usize) -> (Range<usize>, Key) {
        // A run of more than 64 letters is cut short, which does no harm: it has no key either way.
        let length = ((self.letters >> start) as u64).trailing_ones() as usize;
        (start..start + length, key_of(self.bytes[start..].first_chunk().copied().unwrap_or_default(), length))
    }
}

/// The positions of the bits that are set.
#[inline]
fn bits(mut mask: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}
