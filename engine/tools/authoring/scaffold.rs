//! `moot new`: writes a small workflow and its tests, to start from.

use std::path::Path;

use kdl::KdlValue;

use super::folder::{self, Written};
use crate::language::compiler;
use crate::runtime::app::Error;
use crate::tools::testing;

const WORKFLOW: &str = include_str!("scaffold.kdl");
const TEST: &str = include_str!("scaffold.test.kdl");

pub fn scaffold(dir: &Path, name: &str) -> Result<Written, Error> {
    check_name(name)?;
    // A name such as `null` needs its quotes.
    let node = format!("workflow {}", KdlValue::from(name));
    let workflow = (format!("{name}.kdl"), WORKFLOW.replacen("workflow scaffold", &node, 1));
    folder::write(dir, name, workflow, vec![(format!("{name}{}", testing::SUFFIX), TEST.into())])
}

fn check_name(name: &str) -> Result<(), Error> {
    let (problem, hint) = if !compiler::is_valid_name(name) {
        ("is not a valid name", compiler::NAME_RULE.into())
    } else if name.eq_ignore_ascii_case("config") {
        ("is the name of the configuration", "choose another name".into())
    } else if compiler::built_in_workflows().any(|built_in| built_in.eq_ignore_ascii_case(name)) {
        ("is a built-in workflow", format!("choose another name, or copy the built-in with `moot eject {name}`"))
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("`{name}` {problem}"), hint))
}
