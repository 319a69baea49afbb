//! `moot eject`: copies a built-in workflow. The copy keeps the original's folders, so its relative paths still work.

use std::collections::BTreeSet;
use std::path::Path;

use super::folder::{self, Written};
use crate::language::compiler::{self, Cache, Disk, Files};
use crate::runtime::actions;
use crate::runtime::app::{self, Error};
use crate::tools::testing;
use crate::util::suggest;

pub fn eject(dir: &Path, name: &str) -> Result<Written, Error> {
    if !compiler::built_in_workflows().any(|built_in| built_in == name) {
        let hint = suggest::hint(name, compiler::built_in_workflows());
        return Err(Error::usage(format!("there is no built-in workflow `{name}`"), hint));
    }
    let root = app::find(&format!("moot:{name}"), dir, &Disk)?;
    // Unlike a plain compilation, this also reads the files of uncalled formations. In a copy those are checked too.
    let sources = compiler::analyse(root.clone(), &Disk, &Cache::default(), &actions::catalog())?.sources;
    let mut parts: BTreeSet<String> = sources.iter().map(|source| source.name.to_string()).collect();

    // A workflow's tests stand beside it or in its folder. The tests of a workflow that it extends are copied too.
    let stems = compiler::built_in_workflows().map(|workflow| format!("moot:workflows/{workflow}"));
    let stems: Vec<String> = stems.filter(|stem| parts.contains(&format!("{stem}.kdl"))).collect();
    parts.extend(compiler::built_in_workflow_files().into_iter().filter(|file| {
        let mut rests = stems.iter().filter_map(|stem| file.strip_prefix(stem));
        rests.any(|rest| rest == testing::SUFFIX || rest.starts_with('/'))
    }));
    parts.remove(&*root.name);

    let copy = |file: &str| match Disk.read(file) {
        Ok(source) => Ok((file.trim_start_matches("moot:").into(), source.text.to_string())),
        Err(error) => Err(Error::usage(format!("cannot read `{file}`: {error}"), None)),
    };
    folder::write(dir, name, copy(&root.name)?, parts.iter().map(|file| copy(file)).collect::<Result<_, _>>()?)
}
