//! Hashes that stay the same across runs, builds and machines.

use std::fmt::Write;

use sha2::{Digest as _, Sha256};

/// SHA-256 over a sequence of fields. Each is prefixed with its length, so `["ab", "c"]` and `["a", "bc"]` differ.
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
        self.0.finalize().iter().fold(String::with_capacity(64), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
    }
}
