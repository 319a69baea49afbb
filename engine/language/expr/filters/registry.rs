//! The table of all filters, and their installation in MiniJinja's environment.

use std::sync::Arc;

use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Environment, Error, State};

use super::call::Site;
use super::input::Input;
use super::table::Table;
use super::{builtin, findings, lists, sameness, text};
use crate::language::expr::notes::Notes;
use crate::language::expr::parser::tree::Span;
use crate::language::expr::runtime::charge;
use crate::review::Scale;

pub static FILTERS: Table = Table {
    noun: "filter",
    groups: &[lists::FILTERS, findings::FILTERS, sameness::FILTERS, text::FILTERS, builtin::FILTERS],
};

/// The site of a call whose name is written at `span`.
pub fn site<'a>(span: Span, scales: &'a [Arc<Scale>], notes: &'a mut Notes) -> Site<'a> {
    Site {
        span,
        scales,
        notes,
        check_filter: |site, name, input, arguments| FILTERS.check(site, name, input, arguments),
    }
}

pub fn install(environment: &mut Environment) {
    for filter in FILTERS.entries() {
        let Some(run) = filter.run else { continue };
        for name in filter.signature.names() {
            environment.add_filter(name, move |state: &mut State, all: Rest<ValueOrKwargs>| {
                let result =
                    run(&mut Input { state, parameters: filter.signature.parameters, all: &all.into_values() })?;
                charge(state, result.as_str().map_or(0, str::len))?;
                Ok::<_, Error>(result)
            });
        }
    }
}
