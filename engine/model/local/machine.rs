//! What this machine can run.

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

const GB: u64 = 1_000_000_000;
const ASSUMED_MEMORY: u64 = 8 * GB;

/// What plain `local` means, best first, with the memory and cores that each needs to answer in minutes.
/// All are under Apache 2.0, which the 3B size of Qwen2.5-Coder is not.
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
    /// Bytes: all that it has, or less under a container's limit.
    pub memory: u64,
    cores: usize,
}

impl Machine {
    pub fn this() -> Self {
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limit = cgroup_limit(Path::new("/sys/fs/cgroup"), &groups).unwrap_or(u64::MAX);
        Self {
            memory: installed_memory().unwrap_or(ASSUMED_MEMORY).min(limit),
            cores: thread::available_parallelism().map_or(1, usize::from),
        }
    }

    pub fn default_models(self) -> impl Iterator<Item = &'static str> {
        let fitting =
            DEFAULTS.into_iter().filter(move |&(_, memory, cores)| memory <= self.memory && cores <= self.cores);
        fitting.map(|(name, ..)| name)
    }
}

fn installed_memory() -> Option<u64> {
    if cfg!(target_os = "macos") {
        let output = Command::new("/usr/sbin/sysctl").args(["-n", "hw.memsize"]).env_clear().output().ok()?;
        return str::from_utf8(&output.stdout).ok()?.trim().parse().ok();
    }
    let table = fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = table.lines().find_map(|line| line.strip_prefix("MemTotal:")?.strip_suffix("kB"))?;
    kibibytes.trim().parse::<u64>().ok()?.checked_mul(1024)
}

/// The tightest limit on the process's groups or on any above them, in either version of cgroups.
fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    let groups = groups.lines().filter_map(|line| Some(Path::new(line.split_once(":/")?.1)));
    let files = groups.flat_map(Path::ancestors).flat_map(|group| {
        [root.join(group).join("memory.max"), root.join("memory").join(group).join("memory.limit_in_bytes")]
    });
    files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).min()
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

    #[test]
    fn a_parent_groups_limit_counts() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("jobs/one")).unwrap();
        fs::write(root.path().join("jobs/one/memory.max"), "max\n").unwrap();
        assert_eq!(cgroup_limit(root.path(), "0::/jobs/one\n"), None);
        fs::write(root.path().join("jobs/memory.max"), "2000\n").unwrap();
        assert_eq!(cgroup_limit(root.path(), "0::/jobs/one\n"), Some(2000));
    }
}
