//! The syntax tree of expressions and templates, which the type checker, the planner and lint read.

use std::fmt;
use std::ops::Range;

use minijinja::Value;

/// Byte offsets in the parsed text.
pub type Span = Range<usize>;

#[derive(Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// The whole expression, without any parentheses around it.
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Variable(Name),
    Literal(Value),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Field(Field),
    /// `owner[key]`
    Index(Box<Expr>, Box<Expr>),
    /// `owner[start:stop:step]`. A bound that was left out is the literal `none`.
    Slice(Box<Expr>, Box<[Expr; 3]>),
    /// `not a`, and also the negation in `a not in b` and `a is not b`.
    Not(Box<Expr>),
    Negate(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Binary(Binary),
    /// Two or more comparisons in a row: `a < b < c`.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Conditional(Conditional),
    Filter(Filter),
    /// `input is name(arguments)`
    Test(Box<Expr>, Name, Vec<Argument>),
    Call(Box<Expr>, Vec<Argument>),
}

/// `owner.name`
#[derive(Debug)]
pub struct Field {
    pub owner: Box<Expr>,
    pub name: Name,
    /// Whether this field, or an earlier one of the same path, is written with `?.`.
    pub is_optional: bool,
}

#[derive(Debug)]
pub struct Binary {
    pub left: Box<Expr>,
    pub operator: Operator,
    /// For `a not in b`, this covers both words.
    pub operator_span: Span,
    pub right: Box<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    In,
    /// Occurs only in a [`ExprKind::Chain`].
    NotIn,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Rem,
    Pow,
    Concat,
}

/// `then if condition else otherwise`
#[derive(Debug)]
pub struct Conditional {
    pub condition: Box<Expr>,
    pub then: Box<Expr>,
    pub otherwise: Option<Box<Expr>>,
}

/// `input | name(arguments)`
#[derive(Debug)]
pub struct Filter {
    /// `None` for the first filter of a `filter` or `set` block, whose input is the block's body.
    pub input: Option<Box<Expr>>,
    pub name: Name,
    pub arguments: Vec<Argument>,
}

#[derive(Debug)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub value: Expr,
}

#[derive(Debug)]
pub enum ArgumentKind {
    Positional,
    Named(Name),
    /// `*list` or `**record`, with its stars.
    Spread(&'static str),
}

/// A piece of a template. A `target` is a variable, a field of a namespace, or a list of targets to unpack into.
#[derive(Debug)]
pub enum Statement {
    Text,
    /// `{{ expr }}`
    Print(Expr),
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    For(Box<For>),
    /// `break` or `continue`.
    Jump(Name),
    Set {
        target: Expr,
        value: Expr,
    },
    /// A `set` or `filter` block. Its rendered `body` goes through `filter`, and is printed if there is no `target`.
    Capture {
        target: Option<Expr>,
        filter: Option<Expr>,
        body: Vec<Statement>,
    },
    /// A `with` block, whose names end with it. Its assignments are its first statements.
    With(Vec<Statement>),
    Macro(Macro),
    CallBlock {
        call: Expr,
        caller: Macro,
    },
    Do(Expr),
    Include(Expr),
    Import {
        path: Expr,
        target: Expr,
    },
    /// Each name comes with the target that it is imported as.
    FromImport {
        path: Expr,
        names: Vec<(Name, Expr)>,
    },
    /// A tag that MiniJinja has and moot refuses.
    Unsupported(Name),
}

/// `{% for target in list if filter %} body {% else %} otherwise {% endfor %}`
#[derive(Debug)]
pub struct For {
    pub target: Expr,
    pub list: Expr,
    pub filter: Option<Expr>,
    pub body: Vec<Statement>,
    pub otherwise: Vec<Statement>,
}

#[derive(Debug)]
pub struct Macro {
    /// `caller` for the body of a `call` block.
    pub name: Name,
    /// Each parameter with its default.
    pub parameters: Vec<(Name, Option<Expr>)>,
    pub body: Vec<Statement>,
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expr {
    pub fn as_variable(&self) -> Option<&Name> {
        if let ExprKind::Variable(name) = &self.kind { Some(name) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let ExprKind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        self.as_literal()?.as_str()
    }

    /// The expressions directly inside this one, in written order.
    pub fn operands(&self) -> Vec<&Self> {
        use ExprKind::*;
        fn followed_by<'e>(first: Option<&'e Expr>, arguments: &'e [Argument]) -> Vec<&'e Expr> {
            first.into_iter().chain(arguments.iter().map(|argument| &argument.value)).collect()
        }
        match &self.kind {
            Variable(_) | Literal(_) => Vec::new(),
            List(items) | Tuple(items) => items.iter().collect(),
            Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Field(field) => vec![&field.owner],
            Not(operand) | Negate(operand) => vec![operand],
            Index(left, right) | And(left, right) | Or(left, right) => vec![left, right],
            Binary(binary) => vec![&binary.left, &binary.right],
            Slice(owner, bounds) => [&**owner].into_iter().chain(bounds.iter()).collect(),
            Chain(first, links) => [&**first].into_iter().chain(links.iter().map(|(_, operand)| operand)).collect(),
            Conditional(it) => [&*it.then, &*it.condition].into_iter().chain(it.otherwise.as_deref()).collect(),
            Filter(filter) => followed_by(filter.input.as_deref(), &filter.arguments),
            Test(first, _, arguments) | Call(first, arguments) => followed_by(Some(first), arguments),
        }
    }

    /// The outermost operation as code, with `v0`, `v1` and so on in place of its [operands](Self::operands).
    /// The items of a list, a tuple or a map are not spelled out.
    pub fn operation(&self) -> String {
        use ExprKind::*;
        match &self.kind {
            Variable(name) => name.text.clone(),
            Literal(value) => format!("{value:?}"),
            List(_) => "[…]".into(),
            Tuple(_) => "(…)".into(),
            Map(_) => "{…}".into(),
            Field(field) => format!("v0.{}", field.name),
            Index(..) => "v0[v1]".into(),
            Slice(..) => "v0[v1:v2:v3]".into(),
            Not(_) => "not v0".into(),
            Negate(_) => "-v0".into(),
            And(..) => "v0 and v1".into(),
            Or(..) => "v0 or v1".into(),
            Binary(binary) => format!("v0 {} v1", binary.operator.sign()),
            Chain(_, links) => {
                let links = links.iter().zip(1..).map(|((operator, _), at)| format!(" {} v{at}", operator.sign()));
                format!("v0{}", links.collect::<String>())
            }
            Conditional(_) => "v0 if v1 else v2".into(),
            Filter(filter) => format!("v0|{}({})", filter.name, argument_list(&filter.arguments)),
            Test(_, name, arguments) => format!("v0 is {name}({})", argument_list(arguments)),
            Call(_, arguments) => format!("v0({})", argument_list(arguments)),
        }
    }
}

/// `v1, name=v2, *v3`
fn argument_list(arguments: &[Argument]) -> String {
    let code = arguments.iter().zip(1..).map(|(argument, at)| match &argument.kind {
        ArgumentKind::Positional => format!("v{at}"),
        ArgumentKind::Named(name) => format!("{name}=v{at}"),
        ArgumentKind::Spread(stars) => format!("{stars}v{at}"),
    });
    code.collect::<Vec<_>>().join(", ")
}

impl Argument {
    pub fn name(&self) -> Option<&str> {
        if let ArgumentKind::Named(name) = &self.kind { Some(name.as_str()) } else { None }
    }

    pub fn positional(&self) -> Option<&Expr> {
        matches!(self.kind, ArgumentKind::Positional).then_some(&self.value)
    }
}

impl Operator {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::In => "in",
            Self::NotIn => "not in",
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::FloorDiv => "//",
            Self::Rem => "%",
            Self::Pow => "**",
            Self::Concat => "~",
        }
    }
}
