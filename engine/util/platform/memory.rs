//! Finds how much memory the process can use.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The machine's memory in bytes, or the container's limit if that is lower.
pub fn memory(if_unknown: u64) -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = cgroup_limit(Path::new("/sys/fs/cgroup"), &groups).unwrap_or(u64::MAX);
    installed_memory().unwrap_or(if_unknown).min(limit)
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

/// The lowest memory limit on the process's cgroups and their parents, in cgroups v1 or v2.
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
    fn a_parent_groups_limit_counts() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("jobs/one")).unwrap();
        fs::write(root.path().join("jobs/one/memory.max"), "max\n").unwrap();
        assert_eq!(cgroup_limit(root.path(), "0::/jobs/one\n"), None);
        fs::write(root.path().join("jobs/memory.max"), "2000\n").unwrap();
        assert_eq!(cgroup_limit(root.path(), "0::/jobs/one\n"), Some(2000));
    }
}
