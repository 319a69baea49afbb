//! The actions `code.callers` and `code.definitions`.

use std::sync::Arc;

use super::action::{Action, Step};
use super::enclosing::{DefinitionsOutput, enclosing};
use crate::language::compiler::{Effect, Facts, Untrusted};
use crate::language::expr::record;
use crate::review::symbols::{MAX_USES, Usage};
use crate::review::{Change, Hit, Redacted};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

const MAX_SYMBOLS: usize = 100;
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
        let found = usage.symbols(&change);
        let used = found.iter().filter(|(_, hits)| !hits.is_empty()).count();
        let share = (limit.unwrap_or(DEFAULT_USES) / used.clamp(1, MAX_SYMBOLS)).clamp(1, MAX_USES);
        let listed = |hit: &&Hit| Use { path: hit.path.clone(), line: hit.line as usize, text: hit.text.clone() };
        let symbols = found.iter().take(MAX_SYMBOLS).map(|(target, hits)| Symbol {
            name: target.definition.name.clone(),
            path: target.path.clone(),
            line: target.definition.line.map(|line| line as usize),
            uses: hits.iter().take(share).map(listed).collect(),
            cut: hits.len() > share,
        });
        let symbols: Vec<_> = symbols.collect();
        let cut = found.len() > MAX_SYMBOLS || symbols.iter().any(|symbol| symbol.cut);
        Ok(CallersOutput { searched: change.snapshot.is_whole(), symbols, cut })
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
        let split = step.searches.split_files.clone();
        blocking(move || Ok(enclosing(&self.change, &hidden, limit, &split))).await
    }
}
