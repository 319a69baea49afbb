//! `code.callers` and `code.definitions`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::action::{Action, Step, blocking};
use crate::language::compiler::{Effect, Facts, Untrusted};
use crate::language::expr::record;
use crate::review::{self, Change, Redacted, Usage};
use crate::runtime::exec::Failure;
use crate::util::locked::Locked;

const DEFAULT_LIMIT: usize = 200;
const DEFAULT_LINES: usize = 400;

pub struct Callers;
pub struct Definitions;

record! {
    pub struct Input {
        /// A change, or a part of one.
        change: Arc<Change>,
        /// How many uses the symbols share between them (200). Each lists at least one and at most 20.
        limit: Option<usize>,
    }

    pub struct Output {
        /// False when the change came without its tree, so that no uses does not mean none exist.
        searched: bool,
        /// At most 100, those with uses first.
        symbols: Vec<Symbol>,
        /// Whether symbols or uses were left out.
        cut: bool,
    }

    pub struct Symbol {
        /// As the code spells it.
        name: String,
        /// The file that defines it.
        path: String,
        /// The line of its definition; none when the change removes it.
        line: Option<usize>,
        /// Where code outside the hunks uses it. Comments and namesakes are left out.
        uses: Vec<Use>,
        /// Whether it has more uses than these.
        cut: bool,
    }

    pub struct Use {
        /// The file that uses it.
        path: String,
        /// The line of the use.
        line: usize,
        /// That line.
        text: String,
    }

    pub struct DefinitionsInput {
        /// A change, or a part of one.
        change: Arc<Change>,
        /// How many lines the definitions share between them (400).
        limit: Option<usize>,
    }

    pub struct Surroundings {
        /// The innermost ones around the changed lines.
        definitions: Vec<Definition>,
        /// Whether any was left out, for being over 120 lines or over the limit.
        cut: bool,
    }

    pub struct Definition {
        /// As the code spells it.
        name: String,
        /// The file that holds it.
        path: String,
        /// Its first line.
        line: usize,
        /// Its last line.
        end_line: usize,
        /// Its lines after the change, numbered.
        text: String,
    }
}

impl Action for Callers {
    const NAME: &str = "code.callers";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { untrusted: Untrusted::Fields(&["symbols.uses.text"]), ..Facts::DEFAULT };
    const ABOUT: &str = "The symbols whose definitions a change adds, alters or removes, each with its other uses.";
    type Input = Input;
    type Output = Output;

    async fn run(Input { change, limit }: Input, step: &mut Step<'_>) -> Result<Output, Failure> {
        let whole = change.whole.clone().unwrap_or_else(|| change.clone());
        let search = step.searches.of(&whole);
        let secrets = step.services.forges.secrets.clone();
        let usage = search.get_or_try_init(|| blocking(move || Ok(Usage::of(&whole, &secrets)?))).await?;
        if usage.unread > 0 {
            step.unread(format!("{} of the tree's files could not be searched for callers", usage.unread));
        }
        let (symbols, left_out) = usage.symbols(&change, limit.unwrap_or(DEFAULT_LIMIT));
        Ok(Output {
            searched: change.searchable,
            cut: left_out || symbols.iter().any(|symbol| symbol.cut),
            symbols: symbols.into_iter().map(Symbol::from).collect(),
        })
    }
}

impl Action for Definitions {
    const NAME: &str = "code.definitions";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { untrusted: Untrusted::Fields(&["definitions.text"]), ..Facts::DEFAULT };
    const ABOUT: &str = "The whole text of each definition that a change alters and its hunks show only in part.";
    type Input = DefinitionsInput;
    type Output = Surroundings;

    async fn run(input: DefinitionsInput, step: &mut Step<'_>) -> Result<Surroundings, Failure> {
        let limit = input.limit.unwrap_or(DEFAULT_LINES);
        let hidden = Redacted { tree: input.change.snapshot.clone(), secrets: step.services.forges.secrets.clone() };
        let change = Change { snapshot: Arc::new(hidden), ..Arc::unwrap_or_clone(input.change) };
        let split = step.searches.split_files.clone();
        let (found, cut) = blocking(move || Ok(review::enclosing(&change, limit, &split))).await?;
        let definition = |review::Enclosing { name, path, line, end_line, text }| Definition {
            name,
            path,
            line: line as usize,
            end_line: end_line as usize,
            text,
        };
        Ok(Surroundings { definitions: found.into_iter().map(definition).collect(), cut })
    }
}

impl From<review::Symbol> for Symbol {
    fn from(review::Symbol { name, path, line, uses, cut }: review::Symbol) -> Self {
        let uses = uses.into_iter().map(|hit| Use { path: hit.path, line: hit.line as usize, text: hit.text });
        Self { name, path, line: line.map(|line| line as usize), uses: uses.collect(), cut }
    }
}

/// What the parts of a change share in this run.
#[derive(Default)]
pub struct Searches {
    /// One pass over the tree for each change.
    usages: Mutex<HashMap<String, Arc<OnceCell<Usage>>>>,
    split_files: Arc<review::SplitFiles>,
}

impl Searches {
    fn of(&self, change: &Change) -> Arc<OnceCell<Usage>> {
        self.usages.locked().entry(change.id.clone()).or_default().clone()
    }
}
