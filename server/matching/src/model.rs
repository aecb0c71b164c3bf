//! What has been learned from labelled pairs, and its file.

use lenswork_learn::file::Kind;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, boost::Forest, fields::Role, lexicon::Lexicon};

const TITLE: &str = "lenswork match model";
const FILE: Kind = Kind { format: 1, command: "lenswork match learn" };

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
        let lines = FILE.encode(self).expect("every list of a model knows its length");
        format!("{TITLE}\n{}\n", lines.join("\n"))
    }

    pub fn from_text(text: &str) -> Result<Self> {
        let Some(lines) = text.strip_prefix(TITLE) else {
            return Err(Error::Invalid(format!("this is not a match model; make one with `{}`", FILE.command)));
        };
        let model: Self = FILE.decode(lines).map_err(Error::Invalid)?;
        let is_sound = model.alone.is_sound() && model.among_rivals.is_sound();
        is_sound.then_some(model).ok_or_else(|| Error::Invalid(FILE.damaged()))
    }
}
