//! `moot lsp`, the language server. It knows nothing of the language itself: diagnostics come from lint, and the
//! compiler says what can stand at the cursor.

mod assist;
mod diagnostics;
mod documents;
mod manual;
mod position;
mod repair;
mod server;
mod template_users;

pub use server::serve;
