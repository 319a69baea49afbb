//! The syntax tree: declarations and steps as written. Names are not resolved yet, and expressions are still text.

use super::program::{Ending, Reply};
use crate::language::expr::Role;
use crate::language::syntax::{Entry, Name, Span};
use crate::review::Scale;

/// The nodes that may stand at the top of a file.
pub const DECLARATIONS: [&str; 8] =
    ["import", "scale", "shape", "persona", "lane", "override", "formation", "workflow"];
/// The properties that every `action` and `call` takes besides its inputs.
pub const COMMON_PROPERTIES: [&str; 3] = ["when", "timeout", "on-fail"];

#[derive(Debug, Default)]
pub struct File {
    pub declarations: Vec<Declaration>,
    pub overrides: Vec<(Role, Reviewer)>,
    pub workflow: Option<Workflow>,
}

#[derive(Debug)]
pub enum Declaration {
    Import { path: Name, prefix: Option<Name> },
    Scale(Name, Scale),
    Shape(Shape),
    Persona(Reviewer),
    Lane(Reviewer),
    Formation(Formation),
}

#[derive(Debug)]
pub struct Shape {
    pub name: Name,
    pub extends: Option<Name>,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub ty: TypeName,
    pub about: Option<String>,
    pub words: Option<usize>,
    pub max: Option<usize>,
    pub any_lane: bool,
}

/// A type as written, such as `"[T]"` or `T?`, and the values of its `one-of` child.
#[derive(Debug)]
pub struct TypeName {
    pub name: Name,
    pub choices: Vec<Entry>,
}

/// A persona or a lane.
#[derive(Debug)]
pub struct Reviewer {
    pub name: Name,
    pub model: Option<Name>,
    pub effort: Option<Entry>,
    pub tools: Option<Entry>,
    pub extends: Option<Name>,
    pub persona: Option<Name>,
    pub paths: Option<Entry>,
    pub facts: Vec<(Name, Vec<Entry>)>,
    pub prompts: Vec<Passage>,
}

#[derive(Debug)]
pub struct Formation {
    pub name: Name,
    pub inputs: Vec<Input>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Input {
    pub name: Name,
    pub ty: TypeName,
    pub default: Option<Entry>,
}

#[derive(Debug)]
pub struct Workflow {
    /// The path of the file whose workflow this one extends.
    pub extends: Option<Name>,
    /// The changes to the extended workflow's steps.
    pub edits: Vec<Edit>,
    pub shared: Command,
    pub aliases: Vec<Alias>,
    pub commands: Vec<Command>,
}

/// A `before`, an `after` or a `replace`.
#[derive(Debug)]
pub struct Edit {
    pub position: Position,
    pub target: Name,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub enum Position {
    Before,
    After,
    Replace,
}

/// A `command`, or what a workflow holds outside its commands.
#[derive(Debug)]
pub struct Command {
    pub name: Name,
    pub about: Option<String>,
    pub is_default: bool,
    pub parameters: Vec<Parameter>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Alias {
    pub name: Name,
    pub expansion: Name,
}

/// An `arg` or a `flag`.
#[derive(Debug)]
pub struct Parameter {
    pub input: Input,
    pub is_flag: bool,
    pub help: Option<String>,
    pub env: Option<String>,
    pub is_file: bool,
    pub default_file: Option<String>,
    pub optional_values: Option<Name>,
    pub min: Option<usize>,
    pub max: Option<usize>,
}

/// A `prompt`, `evidence`, `text` or `print`.
#[derive(Clone, Debug)]
pub struct Passage {
    pub body: PassageBody,
    pub given: Vec<(Name, Entry)>,
    pub when: Option<Entry>,
}

#[derive(Clone, Debug)]
pub enum PassageBody {
    Inline(Entry),
    File(Name),
}

/// The value of a `let`, a `test-answer`, or a part of one.
#[derive(Clone, Debug)]
pub enum Data {
    /// A property, whose string is text with holes.
    Value(Entry),
    Expression(Entry),
    Record(Span, Vec<(Name, Data)>),
    List(Span, Vec<Item>),
}

/// A `-` node in a list.
#[derive(Clone, Debug)]
pub struct Item {
    pub value: Data,
    pub when: Option<Entry>,
}

#[derive(Debug)]
pub struct Step {
    pub keyword: Name,
    pub name: Option<Name>,
    pub when: Option<Entry>,
    pub timeout: Option<Entry>,
    pub on_fail: Option<Entry>,
    pub kind: StepKind,
}

#[derive(Debug)]
pub enum StepKind {
    Agent(Box<Agent>),
    Vote(Box<Vote>),
    Confirm(Box<Confirm>),
    Gate(Vec<Case>),
    Action(Invocation),
    Call(Invocation),
    Let(Data),
    Text(Passage),
    Print {
        passage: Passage,
        is_closing: bool,
    },
    Each(Each),
    Repeat(Repeat),
    Break {
        reason: Option<Name>,
    },
    When(When),
    Result(Vec<(Name, Data)>),
    End(Ending, Option<Passage>),
    /// A step whose error has been reported. Its name is still declared, so that its uses cause no further errors.
    Invalid,
}

#[derive(Clone, Debug, Default)]
pub struct Agent {
    pub persona: Option<Entry>,
    pub lane: Option<Entry>,
    pub model: Option<Entry>,
    pub effort: Option<Entry>,
    pub change: Option<Entry>,
    pub tools: Option<Entry>,
    pub paths: Option<Entry>,
    pub retries: Option<Entry>,
    pub returns: Option<Name>,
    pub evidence: Vec<Passage>,
    pub prompts: Vec<Passage>,
    pub test_answer: Option<Data>,
}

#[derive(Debug)]
pub struct Vote {
    pub list: Entry,
    pub item: Name,
    pub label: Option<Entry>,
    pub options: Vec<Name>,
    pub cite: Option<Name>,
    pub voters: Vec<Voter>,
    pub rules: Vec<Rule>,
    pub corrections: Vec<Correction>,
}

#[derive(Debug)]
pub struct Voter {
    pub name: Name,
    /// The voter's settings, with the vote's defaults filled in.
    pub agent: Agent,
    pub timeout: Option<Entry>,
    pub seats: Option<Seats>,
}

/// `in=`, `as=` and `name=` of a voter that is repeated for each item of a list.
#[derive(Debug)]
pub struct Seats {
    pub list: Entry,
    pub item: Name,
    pub name: Option<Entry>,
}

#[derive(Debug)]
pub struct Correction {
    pub field: Name,
    pub needs: Option<Entry>,
}

#[derive(Debug)]
pub struct Rule {
    pub kind: RuleKind,
    pub when: Entry,
}

#[derive(Debug)]
pub enum RuleKind {
    Drop,
    Lower(Name),
    Mark(Name),
}

#[derive(Debug)]
pub struct Confirm {
    pub ask: Option<Entry>,
    pub yes: Option<Entry>,
    pub no: Option<Entry>,
    pub assume: Option<Entry>,
    pub preset: Option<Entry>,
    pub always_ask: bool,
    pub reply: Reply<Entry>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Case {
    pub value: Entry,
    pub when: Option<Entry>,
}

/// The action or formation that a step names, and the inputs that it passes.
#[derive(Debug)]
pub struct Invocation {
    pub target: Name,
    pub inputs: Vec<(Name, Entry)>,
}

#[derive(Debug)]
pub struct Each {
    pub list: Entry,
    pub item: Name,
    pub index: Option<Name>,
    pub filter: Option<Entry>,
    pub jobs: Option<Entry>,
    pub body: LoopBody,
}

#[derive(Debug)]
pub struct Repeat {
    pub max: Entry,
    pub until: Option<Entry>,
    pub body: LoopBody,
}

#[derive(Debug)]
pub struct LoopBody {
    pub carries: Vec<(Name, Entry)>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct When {
    pub condition: Entry,
    pub then: Vec<Step>,
    pub otherwise: Vec<Step>,
}

impl Step {
    /// The span of the step's name, or of its keyword if it has no name.
    pub fn span(&self) -> &Span {
        &self.name.as_ref().unwrap_or(&self.keyword).span
    }
}
