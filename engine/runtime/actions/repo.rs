//! The action `repo.info`.

use super::action::{Action, Step};
use crate::external::workspace;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::record;
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

record! {
    pub struct Info {
        /// Work in this folder.
        dir: Option<String>,
    }
}

impl Action for Info {
    const NAME: &str = "repo.info";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Describes the checkout. It also works outside git.";
    type Output = workspace::Info;

    async fn run(self, step: &mut Step<'_>) -> Result<Self::Output, Failure> {
        let dir = step.dir(self.dir);
        blocking(move || workspace::Info::of(&dir)).await
    }
}
