//! Detects generated files. The evidence always comes from the base, so that a change cannot hide its own code.

use std::collections::HashMap;

use globset::{GlobBuilder, GlobMatcher};

use super::{file_name, folders_of};
use crate::util::pattern::BytePattern;

const LOCKFILES: &str = "\
    .terraform.lock.hcl Berksfile.lock Brewfile.lock.json Cargo.lock Cartfile.resolved Chart.lock Gemfile.lock \
    Gopkg.lock MODULE.bazel.lock Manifest.toml Package.resolved Pipfile.lock Podfile.lock buf.lock bun.lock bun.lockb \
    buildscript-gradle.lockfile cabal.project.freeze composer.lock conan.lock conda-lock.yml deno.lock devbox.lock \
    flake.lock gems.locked glide.lock go.sum go.work.sum gradle.lockfile mise.lock mix.lock npm-shrinkwrap.json \
    package-lock.json packages.lock.json paket.lock pdm.lock pixi.lock pnpm-lock.yaml poetry.lock pubspec.lock \
    pylock.toml rebar.lock renv.lock settings-gradle.lockfile shard.lock stack.yaml.lock uv.lock yarn.lock";
const ATTRIBUTES: [&str; 2] = ["linguist-generated", "gitlab-generated"];
/// A licence may come before the header.
const MAX_HEADER_LINES: usize = 60;
const COMMENT_STARTS: [&str; 11] = ["//", "/*", "*", "#", "--", "<!--", "<?", ";", "%", "\"\"\"", "(*"];

pub fn is_lockfile(path: &str) -> bool {
    let name = file_name(path);
    LOCKFILES.split(' ').any(|known| known == name)
}

/// Whether the comments at the top of a file say that a tool generated it.
pub fn has_header<'t>(lines: impl Iterator<Item = &'t str>) -> bool {
    static HEADER: BytePattern = BytePattern::ascii(
        r"(?i) ^ [^a-z@]* (
            (this \s file \s is \s (automatically \s)?)? @generated \b
          | auto-?generated \s* /? >
          | (code \s)? generated \s (by|code|file|from|with) \b .* \b (do \s not|don't) \s (edit|modify)
          | (auto-?|automatically \s) generated \s (by|code|file|from|with) \b
          | (this \s (file|code) \s (is|was|has \s been) \s) (auto-?|automatically \s) generated \b
          | (this \s (file|code) \s (is|was|has \s been) \s) generated \s (by|from|automatically) \b
          | do \s not \s (edit|modify) [^a-z]+ (this \s (file|code) \s (is|was) \s)? (auto-?)? generated \b )",
    );
    let is_comment = |line: &&str| line.is_empty() || COMMENT_STARTS.iter().any(|start| line.starts_with(start));
    let says_generated = |line: &str| ["enerated", "ENERATED"].iter().any(|word| line.contains(word));
    let mut comments = lines.take(MAX_HEADER_LINES).map(str::trim).take_while(is_comment);
    comments.any(|line| says_generated(line) && HEADER.is_match(line.as_bytes()))
}

/// Guesses from the name alone. The guess may skip a file in a search, but never in a review.
pub fn is_likely(path: &str) -> bool {
    static NAMES: BytePattern = BytePattern::ascii(
        r"(^|/) (generated | __generated__ | node_modules | \.dart_tool | __pycache__) /
        | (^|/) zz_generated[^/]*\.go $
        | \. (g | freezed | gr | mocks | pb | pbenum | pbgrpc | pbjson) \.dart $
        | \.pb \. (go | gw\.go | cc | h | swift) $
        | _pb2(_grpc)? \. pyi? $
        | \. (g | [Dd]esigner) \.cs $
        | \. (generated | gen) \. [a-z]+ $
        | \.min \. (js | css) $
        | \. (js | css) \.map $",
    );
    is_lockfile(path) || NAMES.is_match(path.as_bytes())
}

/// The patterns that `.gitattributes` files give for generated code, by folder and in written order.
#[derive(Default)]
pub struct Attributes(HashMap<String, Vec<(GlobMatcher, Option<bool>)>>);

impl Attributes {
    /// `folder` is empty, or ends with a slash.
    pub fn add(&mut self, folder: &str, text: &str) {
        let mut macros: HashMap<&str, Option<bool>> = HashMap::new();
        for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
            let Some((pattern, words)) = quoted.or_else(|| line.split_once([' ', '\t'])) else { continue };
            let state = |word: &str| state(word).or_else(|| macros.get(word).copied());
            let Some(state) = words.split_whitespace().filter_map(state).next_back() else { continue };
            match pattern.strip_prefix("[attr]") {
                Some(name) => _ = macros.insert(name, state),
                None => self.0.entry(folder.into()).or_default().extend(matcher(pattern).map(|glob| (glob, state))),
            }
        }
    }

    /// `None` if no pattern says. As in git, the deepest file and its last matching line decide.
    pub fn is_generated(&self, path: &str) -> Option<bool> {
        folders_of(path).rev().find_map(|folder| {
            let mut patterns = self.0.get(folder)?.iter().rev();
            patterns.find(|(glob, _)| glob.is_match(&path[folder.len()..])).map(|(_, state)| *state)
        })?
    }
}

/// Parses one attribute. `None` for an unrelated attribute, and `Some(None)` for `!name`, which resets it.
fn state(word: &str) -> Option<Option<bool>> {
    let (name, state) = match (word.split_at_checked(1)?, word.split_once('=')) {
        (("-", name), _) => (name, Some(false)),
        (("!", name), _) => (name, None),
        (_, Some((name, value))) => (name, Some(value != "false")),
        _ => (word, Some(true)),
    };
    ATTRIBUTES.contains(&name).then_some(state)
}

/// Unlike in `.gitignore`, a folder's name does not match the files in it.
fn matcher(pattern: &str) -> Option<GlobMatcher> {
    let pattern = pattern.replace('{', "\\{").replace('}', "\\}");
    let glob = if pattern.contains('/') { pattern.trim_start_matches('/').into() } else { format!("**/{pattern}") };
    Some(GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build().ok()?.compile_matcher())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_speaks_of_its_own_file() {
        for text in [
            "// Copyright\n\n// Code generated by protoc-gen-go. DO NOT EDIT.\npackage a",
            "# -*- coding: utf-8 -*-\n# Generated by the protocol buffer compiler.  DO NOT EDIT!",
            "// GENERATED CODE - DO NOT MODIFY BY HAND",
            "/**\n * @generated\n */",
            "//------\n// <auto-generated>",
            "/* eslint-disable */\n// This file was automatically generated by a router.",
        ] {
            assert!(has_header(text.lines()), "{text}");
        }
        for text in [
            "package gen\n// Code generated by gen. DO NOT EDIT.",
            "# Keys are generated here. Do not edit without a second reader.",
            "# Generated by Django 5.1 on 2026-01-01",
            "// Strips the @generated marker.",
            "// Auto-generated ids are unique.",
        ] {
            assert!(!has_header(text.lines()), "{text}");
        }
    }
}
