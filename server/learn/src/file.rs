//! A model as lines of text, so that it travels wherever a project's other files do.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_128;

/// Any change to the features or to a stored type needs a new one, and a reader for the old.
const FORMAT: u32 = 1;
const BYTES_A_LINE: usize = 768;
const OF_LENS: Kind = Kind { format: FORMAT, command: "lenswork lens learn" };

pub fn encode(model: &impl Serialize) -> Result<Vec<String>, String> {
    OF_LENS.encode(model)
}

pub fn decode<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    OF_LENS.decode(text)
}

/// One kind of model, and the command that makes it.
pub struct Kind {
    pub format: u32,
    pub command: &'static str,
}

impl Kind {
    /// The first line has the format and a checksum.
    pub fn encode(&self, model: &impl Serialize) -> Result<Vec<String>, String> {
        let bytes = postcard::to_stdvec(model).map_err(|error| error.to_string())?;
        let head = format!("format {} {:032x}", self.format, xxh3_128(&bytes));
        Ok([head].into_iter().chain(bytes.chunks(BYTES_A_LINE).map(|line| STANDARD.encode(line))).collect())
    }

    pub fn decode<T: DeserializeOwned>(&self, text: &str) -> Result<T, String> {
        let mut words = text.split_ascii_whitespace();
        let (Some("format"), Some(Ok(format)), Some(checksum)) =
            (words.next(), words.next().map(str::parse::<u32>), words.next())
        else {
            return Err(self.damaged());
        };
        if format != self.format {
            return Err(format!("this model has the format {format}, and this Lenswork reads {}", self.format));
        }
        let mut bytes = Vec::with_capacity(text.len());
        words.try_for_each(|line| STANDARD.decode_vec(line, &mut bytes)).map_err(|_| self.damaged())?;
        let is_whole = format!("{:032x}", xxh3_128(&bytes)) == checksum;
        is_whole.then(|| postcard::from_bytes(&bytes).ok()).flatten().ok_or_else(|| self.damaged())
    }

    pub fn damaged(&self) -> String {
        format!("this model is damaged; restore the file, or make it anew with `{}`", self.command)
    }
}
