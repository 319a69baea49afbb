//! The actions `checks.discover` and `checks.files`.

use std::path::Path;
use std::sync::Arc;

use super::action::{Action, Services, Step};
use crate::external::config::NamedCheck;
use crate::external::workspace::checks::{self, Check, Kind, Repository};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::record;
use crate::review::Change;
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

record! {
    pub struct Discover {
        /// The change whose base is read.
        change: Arc<Change>,
        /// List only these kinds of check.
        kind: Option<Vec<Kind>>,
        /// Also list checks whose program is not installed.
        missing: Option<bool>,
    }

    pub struct Files {
        /// The change, before any edits.
        change: Arc<Change>,
        /// The paths to test, such as those of a patch.
        among: Vec<String>,
    }
}

impl Action for Discover {
    const NAME: &str = "checks.discover";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Lists the installed commands that lint, build and test the base revision.";
    type Output = Vec<Check>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Check>, Failure> {
        let Self { change, kind, missing } = self;
        let root = step.services.checkout(Some(&change), None);
        let path = step.services.config.env.path("PATH");
        let configured = configured_checks(step.services, &root);
        let found = blocking::<_, Failure>(move || {
            if let Some(configured) = configured {
                return Ok((configured.iter().map(Check::from).collect(), None));
            }
            let repository = Repository::new(&change, &root, path.as_deref());
            Ok((checks::find(&repository, missing == Some(true)), repository.unread.into_inner()))
        });
        let (mut checks, unread) = found.await?;
        if let Some(error) = unread {
            step.unread(format!("some checks may not have been found: {error}"));
        }
        checks.retain(|check| kind.as_ref().is_none_or(|kinds| kinds.contains(&check.kind)));
        Ok(checks)
    }

    fn note(checks: Vec<Check>, services: &Services) {
        services.activity().checks.extend(checks.into_iter().map(|check| check.argv));
    }
}

impl Action for Files {
    const NAME: &str = "checks.files";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::TRUSTED };
    const ABOUT: &str =
        "Selects the paths that define a check: a recipe, a tool's settings or a script that a recipe calls.";
    type Output = Vec<String>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<String>, Failure> {
        let Self { change, mut among } = self;
        let configured =
            configured_checks(step.services, &step.services.checkout(Some(&change), None)).unwrap_or_default();
        blocking(move || {
            among.retain(|path| checks::defines_a_check(path, &change, &configured));
            Ok(among)
        })
        .await
    }
}

/// The checks in the configuration. They apply only to the checkout that the run started in.
fn configured_checks(services: &Services, root: &Path) -> Option<Vec<NamedCheck>> {
    let is_own = services.dir.canonicalize().is_ok_and(|dir| root.canonicalize().is_ok_and(|it| dir.starts_with(it)));
    services.config.checks.clone().filter(|_| is_own)
}
