//! The fields of each type, including those of the built-in records.

use std::sync::{Arc, LazyLock};

use super::{Field, Record, RecordKind, Type};
use crate::language::expr::value::identifier;
use crate::language::expr::{Role, Roster};
use crate::review::{ForgeKind, Scale};

impl Type {
    /// The type of `value.name`. `T?` has no fields.
    pub fn field(&self, name: &str) -> Option<Self> {
        match self {
            Self::Any | Self::Never => Some(self.clone()),
            Self::Map(value) => Some((**value).clone().optional()),
            Self::Member(roster) => roster.member_field(name),
            _ => Some(self.fields()?.fields.get(name)?.ty.clone()),
        }
    }

    /// The named fields, if this type has any.
    pub fn fields(&self) -> Option<Arc<Record>> {
        match self {
            Self::Record(record) | Self::Indexed(_, record) => Some(record.clone()),
            Self::Member(roster) => {
                let names = ["name", "model", "facts", "persona", "paths"].into_iter();
                Some(Arc::new(names.filter_map(|name| Some((name, roster.member_field(name)?))).collect()))
            }
            Self::Change => Some(CHANGE_FIELDS.clone()),
            _ => None,
        }
    }

    /// The type of an item of `change.files`.
    pub fn changed_file() -> Self {
        Self::Record(FILE_FIELDS.clone())
    }
}

impl Roster {
    /// The type of `personas` or `lanes`.
    pub fn ty(self: &Arc<Self>) -> Type {
        let member = Type::Member(self.clone());
        let fields = self.members.keys().map(|name| (identifier(name), member.clone())).collect();
        Type::Indexed(Arc::new(member), Arc::new(fields))
    }

    /// The type that the field `name` has in every member.
    fn member_field(&self, name: &str) -> Option<Type> {
        let members = self.members.values();
        Some(match (name, self.role) {
            ("name", _) => Type::one_of(members.map(|member| member.name.as_str())),
            ("model", _) | ("persona", Role::Lane) => Type::String.optional(),
            ("facts", _) if self.members.is_empty() => Type::Any,
            ("facts", _) => Type::join_all(members.map(|member| Type::of(&member.facts_value()))),
            ("paths", Role::Lane) => Type::list(Type::String),
            _ => return None,
        })
    }
}

impl Record {
    /// The built-in `citation`.
    pub fn citation() -> Self {
        let mut citation = Self { name: Some("citation".into()), kind: RecordKind::Citation, ..Self::default() };
        citation.ask("path", Type::String.optional(), "The file that the quote is from");
        citation.ask("line", Type::Int.optional(), "The number of the quote's first line");
        citation.ask("quote", Type::String, "The text in question, copied exactly");
        citation.compute("end_line", Type::Int.optional(), "The number of the quote's last line");
        citation.compute("side", Type::one_of(["old", "new"]).optional(), "The version that the lines count in");
        citation.compute("in_diff", Type::Bool, "Whether the quote is within the change's hunks");
        citation
    }

    /// The built-in `finding`.
    pub fn finding() -> Self {
        let level = Type::Grade(Arc::new(Scale::common()));
        let mut finding = Self { name: Some("finding".into()), kind: RecordKind::Finding, ..Self::citation() };
        // Without the second half, a model makes up a quote for missing code, and its finding is then dropped.
        let quote = "The text in question, copied exactly; for something that is missing, the line that calls for it";
        finding.ask("quote", Type::String, quote);
        finding.ask("severity", level.clone(), "How much it matters");
        finding.ask("message", Type::String, "What is wrong, and what follows from it");
        finding.ask("fix", Type::String.optional(), "How to put it right");
        finding.compute("level", level, "The common level that its severity maps to");
        finding.compute("by", Type::list(Type::String), "Who reported it");
        finding.compute("id", Type::String, "The same in every run");
        finding
    }

    /// Adds a field that a model is asked for.
    fn ask(&mut self, name: &str, ty: Type, about: &str) {
        self.fields.insert(name.into(), Field { about: Some(about.into()), ..ty.into() });
    }

    /// Adds a field that the engine fills in.
    fn compute(&mut self, name: &str, ty: Type, about: &str) {
        self.fields.insert(name.into(), Field { about: Some(about.into()), computed: true, ..ty.into() });
    }
}

static CHANGE_FIELDS: LazyLock<Arc<Record>> = LazyLock::new(|| {
    let revision = Type::record([("name", Type::String), ("sha", Type::String.optional())]);
    let issue =
        Type::record([("number", Type::Int), ("title", Type::String), ("body", Type::String), ("url", Type::String)]);
    let kinds = ["branch", "staged", "local", "workspace", "revision", "range", "paths", "patch", "pull"];
    let fields = [
        ("kind", Type::one_of(kinds)),
        ("title", Type::String),
        ("description", Type::String),
        ("messages", Type::String),
        ("author", Type::String),
        ("base", revision.clone()),
        ("head", revision),
        ("files", Type::list(Type::changed_file())),
        ("additions", Type::Int),
        ("deletions", Type::Int),
        ("lines", Type::Int),
        ("lines_to_read", Type::Int),
        ("instructions", Type::list(Type::record([("path", Type::String), ("text", Type::String)]))),
        ("searchable", Type::Bool),
        ("checked_out", Type::Bool),
        ("has_diff", Type::Bool),
        ("url", Type::String.optional()),
        ("number", Type::Int.optional()),
        ("state", Type::one_of(["open", "closed", "merged", "local"])),
        ("draft", Type::Bool),
        ("forge", Type::one_of(ForgeKind::ALL.map(ForgeKind::name)).optional()),
        ("owner", Type::String.optional()),
        ("issues", Type::list(issue)),
    ];
    Arc::new(fields.into_iter().collect())
});

static FILE_FIELDS: LazyLock<Arc<Record>> = LazyLock::new(|| {
    let line = Type::record([
        ("kind", Type::one_of(["context", "added", "removed"])),
        ("old", Type::Int.optional()),
        ("new", Type::Int.optional()),
        ("text", Type::String),
    ]);
    let hunk = Type::record([
        ("old_start", Type::Int),
        ("new_start", Type::Int),
        ("heading", Type::String),
        ("lines", Type::list(line)),
    ]);
    let fields = [
        ("path", Type::String),
        ("old_path", Type::String.optional()),
        ("status", Type::one_of(["added", "modified", "deleted", "renamed", "copied"])),
        ("hunks", Type::list(hunk)),
        ("additions", Type::Int),
        ("deletions", Type::Int),
        ("language", Type::String.optional()),
        ("generated", Type::Bool),
        ("binary", Type::Bool),
    ];
    Arc::new(Record { name: Some("file".into()), ..fields.into_iter().collect() })
});
