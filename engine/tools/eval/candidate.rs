//! A workflow under evaluation, and the hash that its stored reviews are found by.

use crate::external::model;
use crate::language::expr::value;
use crate::runtime::app::{Error, Session};
use crate::runtime::report::inert_json;
use crate::util::digest::Digest;

/// A workflow with its arguments.
pub struct Candidate<'a> {
    pub name: String,
    /// Creates a new session of the workflow on each call.
    pub launch: Box<dyn Fn() -> Result<Session, Error> + 'a>,
}

/// A hash of everything that affects how a session reviews.
pub fn fingerprint(session: &Session) -> String {
    let Session { program, invocation, config, options, .. } = session;
    let settings =
        (invocation.command, &invocation.typed, model::settings_to_save(config), &options.answers, options.limits);
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION")).add(inert_json(&settings)).add(value::digest(&invocation.args));
    program.sources.iter().for_each(|source| _ = digest.add(&*source.text));
    digest.hex()
}
