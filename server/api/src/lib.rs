//! The gRPC API. Everything under `generated/` is made from `proto/` by `tests/generated.rs`.

#[rustfmt::skip]
#[path = "generated/lenswork.v1.rs"]
mod generated;

pub use generated::*;

/// The encoded descriptors of the API and its imports, for server reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!("generated/descriptors.bin");

/// The largest request that a server takes. Larger input goes through `UploadJob`.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

impl Priority {
    /// From `low`, `medium` or `high`, in any case.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::from_str_name(&format!("PRIORITY_{}", word.to_uppercase()))
    }
}
