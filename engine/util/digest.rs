//! Hashes that stay the same across runs, builds and machines.

use sha2::{Digest as _, Sha256};

/// SHA-256 over a list of fields. Each field is prefixed with its length, so `["ab", "c"]` and `["a", "bc"]` differ.
#[derive(Clone, Default)]
pub struct Digest(Sha256);

impl Digest {
    pub fn of(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
        let mut digest = Self::default();
        for field in fields {
            digest.add(field);
        }
        digest.hex()
    }

    pub fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let field = field.as_ref();
        self.0.update((field.len() as u64).to_le_bytes());
        self.0.update(field);
        self
    }

    pub fn hex(self) -> String {
        hex(&self.0.finalize())
    }
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}
