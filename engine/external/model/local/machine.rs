//! Chooses the default local model from this machine's memory and cores.

use crate::util::{parallel, platform};

const GB: u64 = 1_000_000_000;
const ASSUMED_MEMORY: u64 = 8 * GB;

/// The candidates for plain `local`, best first, with the memory and cores that each needs to answer within minutes.
/// All are licensed under Apache 2.0. Qwen2.5-Coder-3B is left out because it is not.
const DEFAULTS: [(&str, u64, usize); 6] = [
    ("Qwen/Qwen2.5-Coder-7B-Instruct-GGUF:Q4_K_M", 15 * GB, 8),
    ("Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF:Q4_K_M", 4 * GB, 2),
    ("HuggingFaceTB/SmolLM2-1.7B-Instruct", 8 * GB, 2),
    ("Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF:Q8_0", 2 * GB, 1),
    ("HuggingFaceTB/SmolLM2-360M-Instruct", 2 * GB, 1),
    ("HuggingFaceTB/SmolLM2-135M-Instruct", 0, 1),
];

#[derive(Clone, Copy)]
pub struct Machine {
    /// Total memory in bytes, or the container's limit if that is lower.
    pub memory: u64,
    cores: usize,
}

impl Machine {
    pub fn this() -> Self {
        Self { memory: platform::memory(ASSUMED_MEMORY), cores: parallel::cores() }
    }

    pub fn default_models(self) -> impl Iterator<Item = &'static str> {
        let fitting =
            DEFAULTS.into_iter().filter(move |&(_, memory, cores)| memory <= self.memory && cores <= self.cores);
        fitting.map(|(name, ..)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_follows_memory_and_cores() {
        let default = |memory, cores| Machine { memory: memory * GB, cores }.default_models().next().unwrap();
        assert!(default(16, 8).contains("Coder-7B"));
        assert!(default(64, 2).contains("Coder-1.5B"));
        assert!(default(3, 16).contains("Coder-0.5B"));
        assert!(default(1, 1).contains("135M"));
    }
}
