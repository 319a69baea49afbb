//! Writes the fixture of a recorded run: its change, and the other files that its answers need.

use std::collections::{BTreeMap, BTreeSet};

use super::writer::Writer;
use crate::external::workspace;
use crate::review::{Change, ChangeKind, ChangedFile, FileStatus, ForgeKind, Side, encoding};

const EXECUTABLE: u32 = 0o100755;

/// Writes the fixture, and returns the inputs for a `change.load` of it. `others` are paths outside the change.
pub fn write(writer: &mut Writer<'_>, change: &Change, others: &BTreeSet<String>) -> String {
    let name = |name: &str, default: &str| {
        let is_fit = workspace::is_branch_name(name);
        if is_fit { name } else { default }.to_owned()
    };
    let base = name(&change.info.base.name, "main");
    let mut branch = name(&change.info.head.name, "feature");
    if branch == base && !change.files.is_empty() {
        branch += "-head";
    }
    let message = format!("{}\n\n{}", change.info.title, change.info.description);
    let message = if change.info.title.is_empty() { "Change" } else { message.trim() };
    let git = writer.properties(&[("base", &base), ("branch", &branch), ("message", message)]);
    writer.line(format!("git{git}"));
    write_request(writer, change);

    let (layer, target) = match (change.info.kind, &change.info.pull) {
        (_, Some(pull)) => ("head", vec![pull.url.clone()]),
        (ChangeKind::Staged, _) => ("staged", vec!["staged".into()]),
        (ChangeKind::Local, _) => ("local", vec!["local".into()]),
        (ChangeKind::Workspace, _) => ("base", vec!["workspace".into()]),
        (ChangeKind::Paths, _) => ("base", change.files.iter().map(|file| file.path.clone()).collect()),
        (ChangeKind::Revision, _) => ("head", vec!["HEAD".into()]),
        (ChangeKind::Range, _) => ("head", vec![format!("{base}..{branch}")]),
        _ => ("head", vec!["branch".into()]),
    };
    // A change made of whole files has no old side, and would include any other file that was added here.
    if layer != "base" {
        let unchanged = others.iter().filter(|path| change.file(path).is_none());
        let mut texts: BTreeMap<_, _> =
            unchanged.filter_map(|path| Some((path, read(change, path, Side::New)?))).collect();
        let instructions = change.instructions().into_iter().filter(|document| change.file(&document.path).is_none());
        texts.extend(instructions.map(|document| (&document.path, document.text.clone())));
        texts.iter().for_each(|(path, text)| writer.file("base", path, text, false));
    }
    for file in &change.files {
        let old_path = file.path_on(Side::Old);
        if file.status != FileStatus::Added && layer != "base" {
            writer.file("base", old_path, &content(change, file, Side::Old), file.old_mode == Some(EXECUTABLE));
        }
        if matches!(file.status, FileStatus::Deleted | FileStatus::Renamed) {
            writer.line(format!("{layer} {} #null", writer.text(old_path)));
        }
        if file.status != FileStatus::Deleted {
            writer.file(layer, &file.path, &content(change, file, Side::New), file.new_mode == Some(EXECUTABLE));
        }
    }
    let more = match change.info.kind {
        ChangeKind::Paths => " as=paths".into(),
        ChangeKind::Branch | ChangeKind::Patch => writer.properties(&[("base", &base)]),
        _ => String::new(),
    };
    format!("{more} {{ target {} }}", target.iter().map(|word| writer.text(word)).collect::<Vec<_>>().join(" "))
}

fn write_request(writer: &mut Writer<'_>, change: &Change) {
    let Some(pull) = &change.info.pull else { return };
    let variable = match pull.project.forge {
        ForgeKind::Github => "GH_HOST",
        ForgeKind::Gitlab => "GITLAB_HOST",
        ForgeKind::Gitea => "GITEA_HOST",
    };
    writer.line(format!("env{}", writer.properties(&[(variable, &pull.project.site)])));
    let about = writer.properties(&[
        ("title", &change.info.title),
        ("author", &change.info.author),
        ("description", &change.info.description),
    ]);
    let url = writer.text(&pull.url);
    let state = pull.state.name();
    let checked_out = change.info.checked_out;
    writer.line(format!("pull {url} state={state} draft=#{} checked-out=#{checked_out}{about}", pull.draft));
}

pub fn read(change: &Change, path: &str, side: Side) -> Option<String> {
    let bytes = change.snapshot.read(path, side).ok()??;
    std::str::from_utf8(&bytes)
        .map(String::from)
        .ok()
        .or_else(|| encoding::decode_unless_binary(&bytes).map(String::from))
}

/// Binary files get a stand-in, since secrets cannot be found in them. A file that is known only from a patch gets
/// blank lines between its hunks.
fn content(change: &Change, file: &ChangedFile, side: Side) -> String {
    if file.binary {
        return format!("\0{side:?} {}", file.path);
    }
    read(change, file.path_on(side), side).unwrap_or_else(|| {
        let mut text = String::new();
        let mut next = 1;
        for (number, line) in file.lines().filter_map(|line| Some((line.number(side)?, line))) {
            text.extend((next..number).map(|_| "\n").chain([&*line.text, line.end.as_str()]));
            next = number + 1;
        }
        text
    })
}
