//! Bearer tokens. They are too random to be guessed, so a plain hash is enough to store them.

use sha2::{Digest, Sha256};

pub fn generate() -> Result<String, getrandom::Error> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    Ok(format!("lw_{}", hex::encode(secret)))
}

pub fn sha256(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
