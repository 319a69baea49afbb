//! What a path says about its file.

use std::sync::LazyLock;

use regex::Regex;

/// The language's name, in lower case.
pub fn of(path: &str) -> Option<&'static str> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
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

/// Whether a tool wrote it: a lockfile, a code generator's output or a build's.
/// `build/` and `target/` are not among the folders, since hand-written code lives under those names too.
pub fn is_generated(path: &str) -> bool {
    #[expect(clippy::unwrap_used, reason = "a constant pattern")]
    static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?x)
              (^|/) (generated | __generated__ | node_modules | dist | \.dart_tool | __pycache__) /
            | (^|/) (go(\.work)?\.sum | npm-shrinkwrap\.json | Package\.resolved | messages_[^/]*\.dart
                     | zz_generated[^/]*\.go) $
            | \. (lock | lockb | lockfile) $
            | [.-]lock \. (json | yaml | hcl) $
            | \. (g | freezed | gr | mocks | pb | pbenum | pbgrpc | pbjson) \.dart $
            | \.pb \. (go | gw\.go | cc | h | swift) $
            | _pb2(_grpc)? \. pyi? $
            | \. (g | [Dd]esigner) \.cs $
            | [._] (generated | gen) \. [a-z]+ $
            | \.min \. (js | css) $
            | \. (js | css) \.map $",
        )
        .unwrap()
    });
    GENERATED.is_match(path)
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

    #[test]
    fn only_what_tools_write_is_generated() {
        for path in ["Cargo.lock", "web/pnpm-lock.yaml", "a.g.dart", "l10n/messages_en.dart", "x/generated/a.kt"] {
            assert!(is_generated(path), "{path}");
        }
        for path in ["src/lock.rs", "block.json", "regenerated/a.kt", "big.dart", "build/release.py"] {
            assert!(!is_generated(path), "{path}");
        }
    }
}
