//! Reads and writes source files, parses them as KDL, and reports errors with their positions.

mod cursor;
mod diagnostic;
pub mod grammar;
mod guard;
mod node;
mod parse;
mod reader;
mod save;
mod source;
pub mod token;

pub use cursor::{Cursor, Offer};
pub use diagnostic::{Diagnostic, DiagnosticKind, Diagnostics, Fix, join_rendered};
pub use node::{Entry, Name, Node};
pub use parse::{parse, with_parser_stack};
pub use reader::Reader;
pub use save::{recode, replace, with_line_ends_of, write_atomically};
pub use source::{Source, SourceError, Span};
