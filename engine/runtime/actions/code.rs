//! The actions `code.callers` and `code.definitions`.

use std::sync::Arc;

use super::action::{Action, Step};
use crate::language::compiler::{Effect, Facts, Untrusted};
use crate::language::expr::record;
use crate::review::{self, Change, Redacted, Usage};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

const DEFAULT_USES: usize = 200;
const DEFAULT_LINES: usize = 400;

record! {
    pub struct Callers {
        /// A change, or a part of one.
        change: Arc<Change>,
        /// The total number of uses to list (default 200). Each symbol lists 1 to 20.
        limit: Option<usize>,
    }

    pub struct CallersOutput {
        /// False if the change has no tree to search, so uses may be missing.
        searched: bool,
        /// At most 100 symbols, those with uses first.
        symbols: Vec<Symbol>,
        /// Whether symbols or uses were left out.
        cut: bool,
    }

    pub struct Symbol {
        /// The symbol's name.
        name: String,
        /// The file that defines it.
        path: String,
        /// The line of its definition, or `none` if the change removes it.
        line: Option<usize>,
        /// Its uses outside the hunks, without comments and other symbols of that name.
        uses: Vec<Use>,
        /// Whether it has more uses.
        cut: bool,
    }

    pub struct Use {
        /// The file that uses it.
        path: String,
        /// The line of the use.
        line: usize,
        /// The text of that line.
        text: String,
    }

    pub struct Definitions {
        /// A change, or a part of one.
        change: Arc<Change>,
        /// The total number of lines to include (default 400).
        limit: Option<usize>,
    }

    pub struct DefinitionsOutput {
        /// The innermost definitions around the changed lines.
        definitions: Vec<Definition>,
        /// Whether any was left out for exceeding 120 lines or `limit`.
        cut: bool,
    }

    pub struct Definition {
        /// The definition's name.
        name: String,
        /// The file that holds it.
        path: String,
        /// Its first line.
        line: usize,
        /// Its last line.
        end_line: usize,
        /// Its numbered lines after the change.
        text: String,
    }
}

impl Action for Callers {
    const NAME: &str = "code.callers";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { untrusted: Untrusted::Fields(&["symbols.uses.text"]), ..Facts::DEFAULT };
    const ABOUT: &str = "Lists the symbols that a change adds, alters or removes, each with its other uses.";
    type Output = CallersOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<CallersOutput, Failure> {
        let Self { change, limit } = self;
        let whole = change.whole.clone().unwrap_or_else(|| change.clone());
        let search = step.searches.of(&whole);
        let secrets = step.services.secrets().clone();
        let usage = search.get_or_try_init(|| blocking::<_, Failure>(move || Ok(Usage::of(&whole, &secrets)?))).await?;
        if usage.unread > 0 {
            step.unread(format!("{} of the tree's files could not be searched for callers", usage.unread));
        }
        let (symbols, left_out) = usage.symbols(&change, limit.unwrap_or(DEFAULT_USES));
        Ok(CallersOutput {
            searched: change.snapshot.is_whole(),
            cut: left_out || symbols.iter().any(|symbol| symbol.cut),
            symbols: symbols.into_iter().map(Symbol::from).collect(),
        })
    }
}

impl Action for Definitions {
    const NAME: &str = "code.definitions";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { untrusted: Untrusted::Fields(&["definitions.text"]), ..Facts::DEFAULT };
    const ABOUT: &str = "Gives the whole text of each changed definition that the hunks show only in part.";
    type Output = DefinitionsOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<DefinitionsOutput, Failure> {
        let limit = self.limit.unwrap_or(DEFAULT_LINES);
        let hidden = Redacted { tree: self.change.snapshot.clone(), secrets: step.services.secrets().clone() };
        let change = Change { snapshot: Arc::new(hidden), ..Arc::unwrap_or_clone(self.change) };
        let split = step.searches.split_files.clone();
        let (found, cut) = blocking::<_, Failure>(move || Ok(review::enclosing(&change, limit, &split))).await?;
        let definition = |review::Enclosing { name, path, line, end_line, text }| Definition {
            name,
            path,
            line: line as usize,
            end_line: end_line as usize,
            text,
        };
        Ok(DefinitionsOutput { definitions: found.into_iter().map(definition).collect(), cut })
    }
}

impl From<review::Symbol> for Symbol {
    fn from(review::Symbol { name, path, line, uses, cut }: review::Symbol) -> Self {
        let uses = uses.into_iter().map(|hit| Use { path: hit.path, line: hit.line as usize, text: hit.text });
        Self { name, path, line: line.map(|line| line as usize), uses: uses.collect(), cut }
    }
}
