//! The three ways in which a text can be read, and MiniJinja's lexer settings for each.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// `a and b`, or `$a.b`.
    Expression,
    /// Text with `{{ }}` holes. A text that is only one hole, or `$a.b`, keeps the type of its value.
    Text,
    /// A file's text, which always renders to a string.
    Template,
}

impl Syntax {
    pub(in crate::language::expr) fn config(self) -> SyntaxConfig {
        static CONFIGS: LazyLock<[SyntaxConfig; 2]> = LazyLock::new(|| {
            [false, true].map(|is_file| {
                let mut builder = SyntaxConfig::builder();
                builder.keep_trailing_newline(true).trim_blocks(is_file).lstrip_blocks(is_file);
                if !is_file {
                    // Inline text has no comments: `{#12}` is text.
                    builder.comment_delimiters("{\0", "\0}");
                }
                builder.build().unwrap_or_default()
            })
        });
        CONFIGS[usize::from(self == Self::Template)].clone()
    }
}
