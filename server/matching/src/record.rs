//! A row as it is compared, and the words of all rows.

use std::hash::{DefaultHasher, Hash, Hasher};

use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexSet;
use lenswork_lens::measures::Meaning;
use serde_json::Value;

use crate::{
    Table,
    fields::{self, Role},
    text::{self, Sort},
};

/// The rest of a longer cell is not compared, so that no pair takes long.
const MOST_CELL_BYTES: usize = 2000;
const MOST_TRIGRAMS: usize = 300;
/// Parts the fields in [`Record::squeezed`].
const FIELD_END: char = '|';

/// Its place in the [`Vocabulary`].
pub type Word = u32;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub word: Word,
    pub field: u8,
    pub role: Role,
    pub sort: Sort,
    /// Whether no earlier field has it.
    pub is_first: bool,
}

impl Token {
    /// Codes and numbers only repeat parts of these.
    pub fn is_wording(&self) -> bool {
        matches!(self.sort, Sort::Word | Sort::Quantity)
    }

    /// Whether it says which thing this is, as prose does not.
    pub fn is_naming(&self) -> bool {
        self.role != Role::Prose
    }
}

#[derive(Default)]
pub struct Record {
    /// Field by field, and no word twice in one.
    pub tokens: Box<[Token]>,
    /// Those of the tokens and attributes, sorted.
    pub words: Box<[Word]>,
    /// Those that the title has more than once.
    pub repeated: Box<[Word]>,
    /// Of the title and the details, sorted. Each is twice its number, plus 1 if the title has it.
    pub trigrams: Box<[u32]>,
    pub meanings: Box<[(Word, Meaning)]>,
    /// Each attribute's name with each word of its values.
    pub attributes: Box<[(Word, Word)]>,
    /// For each field that is an amount.
    pub amounts: Box<[Option<f32>]>,
    /// The letters and digits of each field.
    pub squeezed: Box<str>,
    /// The same for rows that differ only in case, punctuation, and the spelling of quantities.
    pub identity: u64,
}

impl Record {
    pub fn has(&self, word: Word) -> bool {
        self.words.binary_search(&word).is_ok()
    }

    pub fn is_blank(&self) -> bool {
        self.words.is_empty()
    }

    pub fn squeezed_fields(&self) -> impl Iterator<Item = &str> {
        self.squeezed.split_terminator(FIELD_END)
    }

    pub fn wording(&self) -> impl Iterator<Item = &Token> + Clone {
        self.tokens.iter().filter(|token| token.is_wording())
    }

    pub fn meanings_of(&self, word: Word) -> impl Iterator<Item = &Meaning> {
        self.meanings.iter().filter(move |(known, _)| *known == word).map(|(_, meaning)| meaning)
    }

    /// Whether it has the quantity that `word` is in `owner`, in any unit.
    pub fn has_quantity(&self, word: Word, owner: &Self) -> bool {
        owner.meanings_of(word).any(|meaning| self.meanings.iter().any(|(_, own)| own.agrees_with(meaning)))
    }
}

#[derive(Default)]
pub struct Vocabulary {
    words: IndexSet<Box<str>, RandomState>,
    trigrams: HashMap<[char; 3], u32>,
}

impl Vocabulary {
    pub fn text(&self, word: Word) -> &str {
        &self.words[word as usize]
    }

    pub fn find(&self, text: &str) -> Option<Word> {
        self.words.get_index_of(text).map(|place| place as Word)
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub fn trigram_count(&self) -> usize {
        self.trigrams.len()
    }

    fn word(&mut self, text: &str) -> Word {
        self.find(text).unwrap_or_else(|| self.words.insert_full(text.into()).0 as Word)
    }

    fn trigram(&mut self, letters: [char; 3]) -> u32 {
        let next = self.trigrams.len() as u32;
        *self.trigrams.entry(letters).or_insert(next)
    }

    /// The error is what is wrong with the row's attributes.
    pub fn read(&mut self, table: &Table<'_>, row: usize, roles: &[Role]) -> Result<Record, String> {
        let mut draft = Draft::default();
        let title_first = |field: &usize| roles[*field] != Role::Title;
        let mut fields: Vec<usize> = (0..roles.len()).collect();
        fields.sort_by_key(title_first);
        for field in fields {
            let (cell, mark) = (table.cell(field, row), table.decimal_mark(field));
            match roles[field] {
                Role::Amount => draft.add_amount(cell, mark),
                role => draft.add_text(self, cell, mark, field as u8, role),
            }
        }
        if let Some(json) = table.attributes.get(row).filter(|json| !json.is_empty()) {
            draft.add_attributes(self, json)?;
        }
        let mut squeezed = String::new();
        for field in 0..roles.len() {
            text::squeeze(compared_part(table.cell(field, row)).0, &mut squeezed);
            squeezed.push(FIELD_END);
        }
        Ok(draft.finish(&squeezed))
    }
}

fn compared_part(cell: &str) -> (&str, &str) {
    cell.split_at(cell.floor_char_boundary(MOST_CELL_BYTES))
}

#[derive(Default)]
struct Draft {
    tokens: Vec<Token>,
    repeated: Vec<Word>,
    trigrams: Vec<u32>,
    meanings: Vec<(Word, Meaning)>,
    attributes: Vec<(Word, Word)>,
    amounts: Vec<Option<f32>>,
    identity: DefaultHasher,
}

impl Draft {
    fn add_amount(&mut self, cell: &str, mark: Option<char>) {
        let amount = fields::amount(cell, mark);
        amount.map(f32::to_bits).ok_or(cell).hash(&mut self.identity);
        self.amounts.push(amount);
    }

    fn add_text(&mut self, vocabulary: &mut Vocabulary, cell: &str, mark: Option<char>, field: u8, role: Role) {
        let ((compared, rest), mut letters) = (compared_part(cell), [' '; 3]);
        text::cut(compared, mark, |sort, piece, meanings| {
            let word = self.word(vocabulary, piece, meanings);
            let last = self.tokens.iter().rfind(|token| token.word == word && token.sort == sort);
            let token = Token { word, field, role, sort, is_first: last.is_none() };
            if last.is_none_or(|last| last.field != field) {
                self.tokens.push(token);
            } else if role == Role::Title && token.is_wording() {
                self.repeated.push(word);
            }
            if !token.is_wording() {
                return;
            }
            word.hash(&mut self.identity);
            if token.is_naming() && self.trigrams.len() < MOST_TRIGRAMS {
                // Across the gaps, since writers disagree on where a word ends.
                for letter in piece.chars().filter(|letter| *letter != ' ') {
                    letters = [letters[1], letters[2], letter.to_ascii_lowercase()];
                    if letters[1] != ' ' {
                        self.trigrams.push(2 * vocabulary.trigram(letters) + u32::from(role == Role::Title));
                    }
                }
            }
        });
        (rest, field).hash(&mut self.identity);
    }

    fn add_attributes(&mut self, vocabulary: &mut Vocabulary, json: &str) -> Result<(), String> {
        let attributes: serde_json::Map<String, Value> = serde_json::from_str(json)
            .map_err(|_| "its attributes are not an object of names and values, as a lens gives them")?;
        for (name, values) in &attributes {
            let name = vocabulary.word(name);
            for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
                let text = match value {
                    Value::Null => continue,
                    Value::String(text) => text.clone(),
                    other => other.to_string(),
                };
                text::cut(compared_part(&text).0, None, |sort, piece, meanings| {
                    if matches!(sort, Sort::Word | Sort::Quantity) {
                        let word = self.word(vocabulary, piece, meanings);
                        self.attributes.push((name, word));
                    }
                });
            }
        }
        self.attributes.sort_unstable();
        self.attributes.hash(&mut self.identity);
        Ok(())
    }

    fn word(&mut self, vocabulary: &mut Vocabulary, piece: &str, meanings: &[Meaning]) -> Word {
        let word = vocabulary.word(piece);
        for meaning in meanings {
            if !self.meanings.iter().any(|(known, own)| *known == word && own.kind == meaning.kind) {
                self.meanings.push((word, *meaning));
            }
        }
        word
    }

    fn finish(mut self, squeezed: &str) -> Record {
        let of_attributes = self.attributes.iter().map(|(_, word)| *word);
        let mut words: Vec<Word> = self.tokens.iter().map(|token| token.word).chain(of_attributes).collect();
        words.sort_unstable();
        words.dedup();
        // Of two that are the same, the title's comes first, and so stays.
        self.trigrams.sort_unstable_by_key(|trigram| trigram ^ 1);
        self.trigrams.dedup_by_key(|trigram| *trigram / 2);
        Record {
            tokens: self.tokens[..].into(),
            words: words[..].into(),
            repeated: self.repeated[..].into(),
            trigrams: self.trigrams[..].into(),
            meanings: self.meanings[..].into(),
            attributes: self.attributes[..].into(),
            amounts: self.amounts[..].into(),
            squeezed: squeezed.into(),
            identity: self.identity.finish(),
        }
    }
}
