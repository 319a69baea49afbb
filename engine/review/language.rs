//! Detects a file's programming language from its path.

use super::file_name;

/// The language's name, in lower case.
pub fn of(path: &str) -> Option<&'static str> {
    let name = file_name(path).to_ascii_lowercase();
    name.rsplit_once('.').and_then(|(_, extension)| by_extension(extension)).or_else(|| by_name(&name))
}

fn by_name(name: &str) -> Option<&'static str> {
    Some(match name.split('.').next()? {
        "dockerfile" | "containerfile" => "dockerfile",
        "makefile" | "gnumakefile" => "make",
        "gemfile" | "rakefile" | "podfile" if !name.contains('.') => "ruby",
        "jenkinsfile" => "groovy",
        _ => return None,
    })
}

fn by_extension(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "adoc" => "asciidoc",
        "c" | "h" => "c",
        "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => "cpp",
        "clj" | "cljc" | "cljs" => "clojure",
        "cmake" => "cmake",
        "cs" => "csharp",
        "css" | "less" | "sass" | "scss" => "css",
        "dart" => "dart",
        "erl" | "hrl" => "erlang",
        "ex" | "exs" => "elixir",
        "fs" | "fsx" => "fsharp",
        "go" => "go",
        "gql" | "graphql" => "graphql",
        "gradle" | "groovy" => "groovy",
        "hs" => "haskell",
        "htm" | "html" => "html",
        "java" => "java",
        "jl" => "julia",
        "cjs" | "js" | "jsx" | "mjs" => "javascript",
        "json" | "jsonc" => "json",
        "kdl" => "kdl",
        "kt" | "kts" => "kotlin",
        "lua" => "lua",
        "m" | "mm" => "objective-c",
        "markdown" | "md" | "mdx" => "markdown",
        "mk" => "make",
        "ml" | "mli" => "ocaml",
        "nix" => "nix",
        "php" => "php",
        "pl" | "pm" => "perl",
        "proto" => "protobuf",
        "ps1" | "psm1" => "powershell",
        "py" | "pyi" => "python",
        "r" => "r",
        "rake" | "rb" => "ruby",
        "rs" => "rust",
        "rst" => "restructuredtext",
        "sbt" | "scala" => "scala",
        "bash" | "sh" | "zsh" => "shell",
        "sol" => "solidity",
        "sql" => "sql",
        "svelte" => "svelte",
        "swift" => "swift",
        "hcl" | "tf" | "tfvars" => "terraform",
        "toml" => "toml",
        "cts" | "mts" | "ts" | "tsx" => "typescript",
        "txt" => "text",
        "vue" => "vue",
        "xml" => "xml",
        "yaml" | "yml" => "yaml",
        "zig" => "zig",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_names_the_language_before_the_name_does() {
        assert_eq!(of("src/Main.KT"), Some("kotlin"));
        assert_eq!(of("ci/Dockerfile.dev"), Some("dockerfile"));
        assert_eq!(of("dockerfile.go"), Some("go"));
        assert_eq!(of("v1.rs/LICENSE"), None);
    }
}
