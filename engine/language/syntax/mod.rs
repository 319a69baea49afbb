//! Files as people save them, read as KDL, with diagnostics that point into them.

mod cursor;
mod diagnostic;
mod node;
mod parse;
mod reader;
mod save;
mod screen;
mod source;
pub mod token;

pub use cursor::{Cursor, Offer};
pub use diagnostic::{Diagnostic, Diagnostics, Edit, Fault, Fix, first_few};
pub use node::{Entry, Name, Node};
pub use parse::{parse, with_parser_stack};
pub use reader::Reader;
pub use save::{encode_like, recode, replace, spell_like};
pub use screen::{is_forbidden, is_newline};
pub use source::{Source, SourceError, Span};
