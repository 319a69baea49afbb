//! Infers from a failed command's output whether the sandbox stopped it. The system does not report what it denied.
//!
//! The code under review writes that output, so a diagnosis can only lead to "not run", and never to a pass.

use std::path::{Component, Path, PathBuf};

use super::copy::ProjectCopy;
use super::toolchains::entries;
use crate::external::config::Env;
use crate::external::workspace::copy::is_ignored;
use crate::external::workspace::process::End;

/// Signs that the code is at fault, whatever else went wrong. All lists here are in lower case.
const FAULTS: &[&str] = &["assertionerror", "assertion failed", "assertion `left", "syntaxerror", "error[e0"];
const NO_NETWORK: &[&str] = &[
    "network is unreachable",
    "network unreachable",
    "enetunreach",
    "connection refused",
    "econnrefused",
    "failure in name resolution",
    "could not resolve host",
    "couldn't resolve host",
    "name or service not known",
    "nodename nor servname",
    "eai_again",
    "getaddrinfo enotfound",
    "unknownhostexception",
    "enotcached",
    "goproxy=off",
    "offline mode",
    "--offline was specified",
    "network connectivity is disabled",
];
const DENIED: &[&str] = &["permission denied", "read-only file system", "not permitted", "eacces", "erofs", "eperm"];
const MISSING: &[&str] = &["no such file", "enoent", "not found", "cannot find", "cannot open", "nonexistent"];
const UNSET: &[&str] =
    &["keyerror", "not set", "unset", "must be set", "missing", "required", "not defined", "unbound"];
/// How many lines are examined for each kind of sign. Each line costs a file system lookup.
const MAX_LINES: usize = 50;

pub fn shows_a_fault(output: &str) -> bool {
    let output = output.to_lowercase();
    FAULTS.iter().any(|sign| output.contains(sign))
}

/// Says what the command was denied, and how the user can allow it. Even without a sandbox, the copy lacks the files
/// that git ignores.
pub fn denial(output: &str, copy: &ProjectCopy, user: &Env, is_sandboxed: bool) -> Option<String> {
    let lines: Vec<_> = output.lines().map(|line| (line, line.to_lowercase())).collect();
    let with = |signs: &'static [&str]| {
        let has_sign = move |(_, lower): &&(&str, String)| signs.iter().any(|sign| lower.contains(sign));
        lines.iter().filter(has_sign).map(|(line, _)| *line).take(MAX_LINES)
    };
    let sandboxed = || {
        let network = with(NO_NETWORK).next().filter(|_| !copy.access.network);
        (network.map(|_| ("the network, or a service of this machine".into(), "network=#true".into())))
            .or_else(|| with(DENIED).flat_map(words).find_map(|word| denied_path(word, copy, true)))
            .or_else(|| {
                // Python names no path when it cannot create a semaphore.
                let is_denied = with(&["semlock("]).next().is_some() && with(DENIED).next().is_some();
                is_denied.then(|| ("shared memory".into(), r#"{ write "/dev/shm" }"#.into()))
            })
            .or_else(|| with(MISSING).flat_map(words).find_map(|word| denied_path(word, copy, false)))
            .or_else(|| with(UNSET).find_map(|line| withheld_variable(line, copy, user)))
    };
    let left_out = || {
        let modules = with(&["no module named"]).filter_map(|line| line.rsplit('\'').nth(1));
        let modules = modules.flat_map(|module| files_of(module, &copy.checkout));
        with(MISSING).flat_map(words).map(String::from).chain(modules).find_map(|path| left_out(&path, copy))
    };
    let (lack, setting) = is_sandboxed.then(sandboxed).flatten().or_else(left_out)?;
    Some(format!("the sandbox kept it from {lack}; to allow that, write `sandbox {setting}` in your own configuration"))
}

/// Names a program that a script could not find. A program with a path is the project's own, so the code is at fault.
pub fn missing_program(output: &str, end: End) -> Option<String> {
    // 127 is the shell's exit code for a missing program. Make exits with 2, and prints the 127.
    if end != End::Exited(Some(127)) && !(end == End::Exited(Some(2)) && output.contains("] Error 127")) {
        return None;
    }
    let missing = |line: &str| {
        let by_make = line.strip_suffix(": No such file or directory").filter(|_| line.starts_with("make"));
        let start = line.strip_suffix(": not found").or(line.strip_suffix(": command not found")).or(by_make)?;
        start.rsplit(' ').next().filter(|name| !name.contains('/')).map(String::from)
    };
    let program = output.lines().find_map(missing)?;
    Some(format!("`{program}` is not installed; install it, or the project's dependencies"))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|it: char| it.is_whitespace() || "'\"`‘’:,()[]".contains(it));
    words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

/// If `word` is a path that the sandbox blocked: that path, and the setting that allows it.
fn denied_path(word: &str, copy: &ProjectCopy, was_denied: bool) -> Option<(String, String)> {
    let path = Some(copy.root.join(word)).filter(|_| word.contains('/'))?;
    let existing = path.ancestors().find(|it| it.exists()).filter(|it| it.parent().is_some())?;
    let real = existing.canonicalize().ok()?;
    let is_in =
        |paths: &[PathBuf]| paths.iter().any(|open| open.canonicalize().is_ok_and(|open| real.starts_with(open)));
    let setting = match (existing == path, is_in(&copy.access.read)) {
        _ if is_in(&copy.access.write) || real.starts_with("/proc") || real == Path::new("/dev/null") => return None,
        (true, false) => "read",
        // A shell prints its own path before the path that it could not write.
        (true, true) if crate::util::platform::is_program(&real) => return None,
        _ if was_denied => "write",
        _ => return None,
    };
    Some((format!("`{}`", real.display()), format!("{{ {setting} {real:?} }}")))
}

/// If `word` is a file that the copy lacks because git ignores it: that file, and the setting that allows it.
fn left_out(word: &str, copy: &ProjectCopy) -> Option<(String, String)> {
    let path = Path::new(word).strip_prefix(&copy.root).unwrap_or(Path::new(word));
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let original: PathBuf = copy.checkout.join(path).components().collect();
    // A bare word such as "build" or "target" is usually not a path.
    let is_lacking = is_plain && word.contains(['/', '.']) && original.exists() && !copy.root.join(path).exists();
    (is_lacking && is_ignored(&copy.checkout, path.to_str()?))
        .then(|| (format!("`{}`, which git ignores", path.display()), format!("{{ read {original:?} }}")))
}

/// The checkout's files for a Python module, such as a generated `_version.py` or a compiled extension.
fn files_of(module: &str, checkout: &Path) -> Vec<String> {
    let (package, name) = module.rsplit_once('.').unwrap_or(("", module));
    let folders = ["", "src"].map(|top| checkout.join(top).join(package.replace('.', "/")));
    let files = folders.iter().flat_map(|folder| entries(folder));
    let files = files.filter(|file| file.file_prefix().is_some_and(|prefix| prefix == name));
    files.filter_map(|file| Some(format!("./{}", file.strip_prefix(checkout).ok()?.to_str()?))).collect()
}

fn withheld_variable(line: &str, copy: &ProjectCopy, user: &Env) -> Option<(String, String)> {
    let mut names = line.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|name| name.len() > 2);
    let name = names.find(|name| user.get(name).is_some() && copy.env.get(name).is_none())?;
    Some((format!("the variable {name}"), format!("{{ env {name} }}")))
}
