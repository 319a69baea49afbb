//! `moot lint`: checks workflow files in parallel, applies fixes, and prints the findings.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use clap::ValueEnum;

use super::paths::{current_dir, files_under};
use super::{Exit, console};
use crate::external::config::Env;
use crate::language::compiler::{self, Cache, Disk};
use crate::language::syntax::{self, Source};
use crate::review::Level;
use crate::review::text::counted;
use crate::runtime::actions;
use crate::runtime::app::{self, Error};
use crate::tools::lint::{self, Finding, Levels, Rule, formats};
use crate::util::{parallel, platform, suggest};

#[derive(clap::Args)]
pub struct Lint {
    /// Workflow files, folders of them, or names of workflows [default: .moot/ and workflows/]
    paths: Vec<PathBuf>,
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Make every warning an error
    #[arg(long, value_name = "WHAT", value_parser = ["warnings"])]
    deny: Option<String>,
    /// Rewrite the files where the fix is certain
    #[arg(long)]
    fix: bool,
    /// Explain one lint rule, or all rules if none is named
    #[arg(long, value_name = "RULE", exclusive = true)]
    explain: Option<Option<String>>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// Each finding with its line of source, on stderr
    #[default]
    Text,
    /// One object with the findings and their fixes
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations, for GitHub Actions
    Github,
    /// A Code Quality report, for GitLab CI
    Gitlab,
}

type Check<'a> = &'a (dyn Fn(Arc<Source>) -> Vec<Finding> + Sync);

impl Lint {
    pub fn run(self) -> Result<Exit, Error> {
        if let Some(rule) = &self.explain {
            return explain(rule.as_deref());
        }
        let is_workflow = |name: &str| name.ends_with(".kdl") && name != "config.kdl" && !name.ends_with(".test.kdl");
        let mut paths = files_under(self.paths, is_workflow);
        paths.retain(|path| !warn_if_no_workflow(path));
        if paths.is_empty() {
            let hint = "name a .kdl file, or a folder that has some";
            return Err(Error::usage("there is no workflow to check", hint.to_owned()));
        }
        let levels = Levels::load(&Env::current(), Path::new("."))?;
        lint::check_levels(&levels)?;
        let cache = Cache::default();
        let catalog = actions::catalog();
        let check = |source| lint::check(source, &Disk, &cache, &catalog, &levels);

        let mut sources = read(&paths)?;
        let mut findings = check_all(&sources, &cache, &check);
        // Fixing an imported file may reveal further findings in the files that import it.
        while self.fix && fix(&sources, &findings, &check)? {
            sources = read(&paths)?;
            cache.forget_files();
            findings = check_all(&sources, &cache, &check);
        }
        // The process is about to end, and freeing every remembered check would add a tenth to its time.
        std::mem::forget(cache);
        findings.iter_mut().filter(|_| self.deny.is_some()).for_each(|finding| finding.level = Level::Error);
        print(&findings, sources.len(), self.format, self.fix);
        Ok(if findings.iter().any(|finding| finding.level == Level::Error) { Exit::Found } else { Exit::Finished })
    }
}

/// The shell pattern `.moot/*.kdl` also matches the configuration and the tests. Returns whether `path` is one of those.
fn warn_if_no_workflow(path: &Path) -> bool {
    let is_test = path.to_string_lossy().ends_with(".test.kdl");
    let command = path.ends_with(".moot/config.kdl").then_some("moot doctor").or(is_test.then_some("moot test"));
    command.inspect(|it| console::warn(&format!("{} is not a workflow; `{it}` checks it", path.display()))).is_some()
}

fn explain(name: Option<&str>) -> Result<Exit, Error> {
    let page = |name| {
        let unknown = || Error::usage(format!("there is no rule `{name}`"), suggest::hint(name, lint::rule_names()));
        lint::rule_named(name).map(Rule::page).ok_or_else(unknown)
    };
    console::markdown(&name.map_or_else(|| Ok(lint::reference()), page)?);
    Ok(Exit::Finished)
}

/// Reads each file under the name that an import would give it, so that its findings are reported only once.
fn read(paths: &BTreeSet<PathBuf>) -> Result<Vec<Arc<Source>>, Error> {
    let here = current_dir()?;
    let read = |path: &PathBuf| {
        let source = app::find(&path.to_string_lossy(), &here, &Disk)?;
        Ok(Arc::new(Source { name: compiler::resolve("", &source.name).into(), text: source.text.clone() }))
    };
    paths.iter().map(read).collect()
}

/// Workflows are checked first. That covers the libraries that they import, which then need no check of their own.
fn check_all(sources: &[Arc<Source>], cache: &Cache, check: Check) -> Vec<Finding> {
    let is_workflow = |source: &&Arc<Source>| source.text.lines().any(|line| line.starts_with("workflow "));
    let (workflows, mut others): (Vec<_>, Vec<_>) = sources.iter().partition(is_workflow);
    let check_each = |sources: &[&Arc<Source>]| parallel::map(sources, |&source| check(source.clone())).into_iter();
    let mut findings: Vec<_> = check_each(&workflows).flatten().collect();
    // If a workflow does not compile, the rules have not run on its imports.
    if findings.iter().all(|finding| finding.level != Level::Error) {
        others.retain(|source| !cache.is_known_library(source));
    }
    findings.extend(check_each(&others).flatten());
    lint::in_order(findings)
}

/// Applies fixes to `sources`, but not to the files that they import. Returns whether any file was rewritten.
fn fix(sources: &[Arc<Source>], findings: &[Finding], check: Check) -> Result<bool, Error> {
    let fixable: HashSet<&str> =
        findings.iter().filter(|it| it.fix.is_some()).map(|it| &*it.span.source.name).collect();
    let mut has_changed = false;
    let names = sources.iter().map(|source| &*source.name);
    for name in names.filter(|name| fixable.contains(name) && !name.starts_with(compiler::BUILT_IN)) {
        let failed = |error: io::Error| Error::usage(format!("cannot fix `{name}`: {error}"), None);
        let before = fs::read(name).map_err(failed)?;
        let after = syntax::recode(&before, |saved| lint::fixed(name, saved, check)).map_err(failed)?;
        if after != before {
            syntax::replace(Path::new(name), &after).map_err(failed)?;
            console::note(&format!("Fixed {name}"));
            has_changed = true;
        }
    }
    Ok(has_changed)
}

fn print(findings: &[Finding], files: usize, format: Format, has_fixed: bool) {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let root = platform::repository_root(&here).unwrap_or(&here);
    match format {
        Format::Text if findings.is_empty() => {}
        Format::Text => {
            console::diagnostics(&|color| syntax::join_rendered(findings.iter().map(|it| it.render(color))))
        }
        Format::Json => console::json(&formats::json(findings, files)),
        Format::Sarif => console::json(&formats::sarif(findings, root)),
        Format::Github => formats::github(findings, root).iter().for_each(|command| console::raw(command)),
        Format::Gitlab => console::json(&formats::gitlab(findings, root)),
    }
    let errors = findings.iter().filter(|finding| finding.level == Level::Error).count();
    let mut summary = format!("{} in {}", counted(errors, "error"), counted(files, "file"));
    if findings.len() > errors {
        summary += &format!(", and {}", counted(findings.len() - errors, "warning"));
    }
    match findings.iter().filter(|finding| finding.fix.is_some() && !has_fixed).count() {
        0 => {}
        fixable => summary += &format!("; --fix corrects {fixable}"),
    }
    console::note(&summary);
}
