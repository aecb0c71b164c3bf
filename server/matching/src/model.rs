//! What has been learned from labelled pairs, and its file.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Result, boost::Forest, fields::Role, lexicon::Lexicon};

const FORMAT: &str = "lenswork match model";
const VERSION: u32 = 1;

/// It holds weights and words, but no rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) fields: Vec<(String, Role)>,
    /// The subjects on which true matches were seen to differ.
    pub(crate) tolerated: Vec<String>,
    pub(crate) lexicon: Lexicon,
    /// Corrects the rules, for a pair by itself.
    pub(crate) alone: Forest,
    /// Corrects that, for a pair among its rivals.
    pub(crate) among_rivals: Forest,
    /// Added last, so that the best F1 lies at [`crate::MATCH_SCORE`].
    pub(crate) shift: f32,
}

#[derive(Serialize, Deserialize)]
struct File<'a> {
    format: &'a str,
    version: u32,
    crc32: u32,
    #[serde(borrow)]
    model: &'a RawValue,
}

/// What every version of the file starts with.
#[derive(Deserialize)]
struct Head {
    format: String,
    version: u32,
}

impl Model {
    /// The fields that it compares, in its order.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &str> {
        self.fields.iter().map(|(name, _)| name.as_str())
    }

    /// Puts `fields` into its order if they have its names, in any case. Others stand for its own as they come.
    pub fn arrange<T>(&self, fields: &mut [(String, T)]) {
        let place = |name: &str| self.fields().position(|own| own.to_lowercase() == name.to_lowercase());
        if fields.iter().all(|(name, _)| place(name).is_some()) {
            fields.sort_by_key(|(name, _)| place(name));
        }
    }

    pub fn to_text(&self) -> String {
        let model = serde_json::value::to_raw_value(self).expect("a model has only text for keys");
        let file =
            File { format: FORMAT, version: VERSION, crc32: crc32fast::hash(model.get().as_bytes()), model: &model };
        serde_json::to_string(&file).expect("a file has only text for keys") + "\n"
    }

    pub fn from_text(text: &str) -> Result<Self> {
        let refuse = |cause: &str| Error::Invalid(format!("{cause}; make one with `lenswork match learn`"));
        let damaged = || refuse("the model is damaged");
        match serde_json::from_str::<Head>(text) {
            Ok(Head { format, version: VERSION }) if format == FORMAT => {}
            Ok(Head { format, version }) if format == FORMAT => {
                return Err(refuse(&format!("the model is of version {version}, but this program reads {VERSION}")));
            }
            Err(_) if text.contains(FORMAT) => return Err(damaged()),
            _ => return Err(refuse("this is not a match model")),
        }
        let file: File<'_> = serde_json::from_str(text).map_err(|_| damaged())?;
        let is_whole = crc32fast::hash(file.model.get().as_bytes()) == file.crc32;
        let model = serde_json::from_str::<Self>(file.model.get()).ok();
        model.filter(|it| is_whole && it.alone.is_sound() && it.among_rivals.is_sound()).ok_or_else(damaged)
    }
}
