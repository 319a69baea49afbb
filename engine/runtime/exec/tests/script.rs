//! Generates random programs and their KDL. Every value is reduced to a number, which is 0 for a skipped step.

use std::fmt;

use fastrand::Rng;

/// The sum of a constant and these values, modulo 7. As a condition, it holds when it is odd.
pub struct Sum(pub i64, pub Vec<Term>);

#[derive(Clone)]
pub struct Term {
    /// A step, a local, `gaps`, or `errors.STEP`.
    pub name: String,
    /// The expression that gives its number.
    written: String,
}

pub struct Step {
    pub name: String,
    pub when: Option<Sum>,
    pub continues: bool,
    pub has_timeout: bool,
    pub kind: Kind,
}

pub enum Kind {
    Agent(Sum),
    /// `read`, `write` or `post`.
    Action(&'static str, Sum),
    Let(Sum),
    Print(Sum),
    Gate(Sum),
    Vote(Vec<Sum>),
    When(Sum, Vec<Step>, Vec<Step>),
    Confirm(Vec<Step>),
    Call(Sum, Body),
    Each {
        items: Vec<Sum>,
        filter: Option<Sum>,
        carry: Option<Sum>,
        body: Body,
    },
    Repeat {
        max: usize,
        until: Sum,
        carry: Sum,
        body: Body,
    },
    Break,
    /// `stop`, `reject` or `fail`.
    End(&'static str),
}

/// In the body of a step `s`, the item, round or input is `s_x`, and the carry `s_c`. The result is the next carry.
pub struct Body {
    pub steps: Vec<Step>,
    pub result: Sum,
}

#[derive(Clone, Default)]
struct Scope {
    terms: Vec<Term>,
    depth: usize,
    is_loop: bool,
    /// Under a `confirm`: what is known when it asks.
    shown: Option<Vec<Term>>,
}

impl Scope {
    /// `@` stands for the name.
    fn declare(&mut self, name: &str, written: &str) {
        self.terms.push(Term { name: name.into(), written: format!("({})", written.replace('@', name)) });
    }
}

const FIELD: &str = "@.n if @ else 0";

pub fn generate(seed: u64) -> Body {
    let mut generator = Generator { rng: Rng::with_seed(seed), names: 0 };
    let mut scope = Scope::default();
    scope.declare("gaps", "@ | length");
    generator.body(&mut scope)
}

struct Generator {
    rng: Rng,
    names: usize,
}

impl Generator {
    fn body(&mut self, scope: &mut Scope) -> Body {
        Body { steps: self.steps(scope), result: self.sum(&scope.terms) }
    }

    fn steps(&mut self, scope: &mut Scope) -> Vec<Step> {
        scope.depth += 1;
        let count = if scope.depth == 1 { self.rng.usize(5..12) } else { self.rng.usize(1..5) };
        let steps = (0..count).map(|_| self.step(scope)).collect();
        scope.depth -= 1;
        steps
    }

    fn sum(&mut self, terms: &[Term]) -> Sum {
        Sum(self.rng.i64(0..7), (0..self.rng.usize(0..3)).filter_map(|_| self.rng.choice(terms).cloned()).collect())
    }

    fn maybe(&mut self, one_in: u32, terms: &[Term]) -> Option<Sum> {
        (self.rng.u32(..one_in) == 0).then(|| self.sum(terms))
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("s{}", self.names)
    }

    fn step(&mut self, scope: &mut Scope) -> Step {
        let name = self.name();
        let terms = scope.terms.clone();
        let sum = self.sum(&terms);
        let items = (0..self.rng.usize(1..4)).map(|_| self.sum(&terms)).collect();
        let mut inner = Scope { is_loop: true, shown: None, ..scope.clone() };
        inner.declare(&format!("{name}_x"), "@");
        let (kind, written) = match self.rng.u32(..if scope.depth < 4 { 28 } else { 18 }) {
            0 | 1 => (Kind::Action("read", sum), FIELD),
            2 => (Kind::Action("write", sum), FIELD),
            3 => (Kind::Let(sum), "@ or 0"),
            4..=6 => (Kind::Print(sum), ""),
            7 => (Kind::Gate(sum), "1 if @ == 'odd' else 0"),
            8 => (Kind::Vote(items), "@.kept | pluck('item') | sum if @ else 0"),
            9 | 10 if scope.is_loop => (Kind::Break, ""),
            11 if self.rng.bool() => (Kind::End(["stop", "reject", "fail"][self.rng.usize(..3)]), ""),
            12..=14 if scope.shown.is_some() => (self.action(scope), FIELD),
            18 | 19 => (self.branch(sum, scope), ""),
            20 | 21 => {
                let outer = scope.shown.replace(terms.clone());
                let steps = self.steps(scope);
                scope.shown = outer;
                (Kind::Confirm(steps), "1 if @ else 0")
            }
            22 | 23 => {
                inner.is_loop = false;
                inner.terms.drain(1..terms.len());
                (Kind::Call(sum, self.body(&mut inner)), FIELD)
            }
            24..=26 => {
                let filter = self.maybe(4, &inner.terms);
                let carry = self.maybe(4, &terms);
                carry.iter().for_each(|_| inner.declare(&format!("{name}_c"), "@"));
                (Kind::Each { items, filter, carry, body: self.body(&mut inner) }, "@ | pluck('n') | sum")
            }
            27 => {
                inner.terms.last_mut().unwrap().written = "round".into();
                inner.terms.retain(|term| term.written != "round" || term.name == format!("{name}_x"));
                inner.declare(&format!("{name}_c"), "@");
                let max = self.rng.usize(1..4);
                let body = self.body(&mut inner);
                let written = "@.count + @.@_c + (@.rounds | pluck('n') | sum) + (3 if @.converged else 0) if @ else 0";
                (Kind::Repeat { max, until: self.sum(&inner.terms), carry: sum, body }, written)
            }
            _ => (Kind::Agent(sum), FIELD),
        };
        let is_leaf = matches!(kind, Kind::Agent(_) | Kind::Action(..) | Kind::Vote(_));
        let continues = kind.is_fallible() && self.rng.u32(..4) > 0;
        if !written.is_empty() {
            scope.declare(&name, written);
        }
        if continues {
            scope.declare(&format!("errors.{name}"), "1 if @ else 0");
        }
        let when = self.maybe(if matches!(kind, Kind::Break | Kind::End(_)) { 1 } else { 5 }, &terms);
        Step { name, when, continues, has_timeout: is_leaf && self.rng.bool(), kind }
    }

    fn action(&mut self, scope: &Scope) -> Kind {
        match &scope.shown {
            Some(shown) => Kind::Action("post", self.sum(&shown[1..])),
            None => Kind::Action("read", self.sum(&scope.terms)),
        }
    }

    /// Both arms end with a step of the same name.
    fn branch(&mut self, condition: Sum, scope: &mut Scope) -> Kind {
        let name = self.name();
        let [then, otherwise] = [scope.clone(), scope.clone()].map(|mut scope| {
            let mut steps = self.steps(&mut scope);
            let kind = self.action(&scope);
            steps.push(Step { name: name.clone(), when: None, continues: true, has_timeout: false, kind });
            steps
        });
        scope.declare(&name, FIELD);
        Kind::When(condition, then, otherwise)
    }
}

impl Kind {
    pub fn is_fallible(&self) -> bool {
        use Kind::{Action, Agent, Call, Each, Repeat, Vote};
        matches!(self, Agent(_) | Action(..) | Vote(_) | Call(..) | Each { .. } | Repeat { .. })
    }
}

impl fmt::Display for Sum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}", self.0)?;
        self.1.iter().try_for_each(|term| write!(f, " + {}", term.written))?;
        write!(f, ") % 7")
    }
}

pub fn kdl(workflow: &Body) -> String {
    let mut formations = String::new();
    let steps = write_body(workflow, None, &mut formations);
    format!("shape number-only {{ n int }}\n{formations}workflow random {{\n{steps}}}\n")
}

fn write_body(body: &Body, carry: Option<&str>, formations: &mut String) -> String {
    let result = hole(&body.result);
    let carry = carry.map(|name| format!("{name}_c={result}")).unwrap_or_default();
    format!("{}result n={result} {carry}\n", write_steps(&body.steps, formations))
}

fn write_steps(steps: &[Step], formations: &mut String) -> String {
    steps.iter().map(|step| write_step(step, formations) + "\n").collect()
}

fn hole(value: impl fmt::Display) -> String {
    format!("\"{{{{ {value} }}}}\"")
}

fn odd(sum: &Sum) -> String {
    format!("\"{sum} % 2 == 1\"")
}

fn write_step(step: &Step, formations: &mut String) -> String {
    let name = &step.name;
    let list = |items: &[Sum]| hole(format!("[{}]", items.iter().map(Sum::to_string).collect::<Vec<_>>().join(", ")));
    let common = step.when.iter().map(|when| format!("when={}", odd(when))).collect::<String>()
        + if step.continues { " on-fail=continue" } else { "" }
        + if step.has_timeout { " timeout=5" } else { "" };
    match &step.kind {
        Kind::Agent(sum) => format!("agent {name} returns=number-only {common} {{ prompt {} }}", hole(sum)),
        Kind::Action(action, sum) => format!("action {name} {action} n={} {common}", hole(sum)),
        Kind::Let(sum) => format!("let {name} \"{sum}\" {common}"),
        Kind::Print(sum) => format!("print {} {common}", hole(sum)),
        Kind::Gate(sum) => format!("gate {name} {common} {{ case odd when={}; case even }}", odd(sum)),
        Kind::Vote(items) => format!(
            "vote {name} on={} {common} {{\noptions odd even\nprompt $item\nvoter a\nvoter b\n\
             drop when=\"count('odd') == 2\"\n}}",
            list(items)
        ),
        Kind::When(sum, then, otherwise) => {
            let [then, otherwise] = [then, otherwise].map(|steps| write_steps(steps, formations));
            format!("when {} {common} {{\n{then}}}\nelse {{\n{otherwise}}}", odd(sum))
        }
        Kind::Confirm(steps) => format!("confirm {name} {common} {{\n{}}}", write_steps(steps, formations)),
        Kind::Call(sum, body) => {
            let steps = write_body(body, None, formations);
            *formations += &format!("formation {name} {{\ninput {name}_x int\n{steps}}}\n");
            format!("call {name} {name} {name}_x={} {common}", hole(sum))
        }
        Kind::Each { items, filter, carry, body } => format!(
            "each {name} in={} as={name}_x {} {common} {{\n{}{}}}",
            list(items),
            filter.iter().map(|filter| format!("where={}", odd(filter))).collect::<String>(),
            carry.iter().map(|carry| format!("carry {name}_c \"{carry}\"\n")).collect::<String>(),
            write_body(body, carry.as_ref().and(Some(name)), formations),
        ),
        Kind::Repeat { max, until, carry, body } => format!(
            "repeat {name} max={max} until={} {common} {{\ncarry {name}_c \"{carry}\"\n{}}}",
            odd(until),
            write_body(body, Some(name), formations),
        ),
        Kind::Break => format!("break {common}"),
        Kind::End(keyword) => format!("{keyword} {name} {common}"),
    }
}
