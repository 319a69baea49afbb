//! Expressions over guesses. An operation whose operands are all known is left to MiniJinja.

use std::sync::Arc;

use minijinja::Environment;
use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, UnaryOpKind};

use super::{Guess, Stretch, lists};
use crate::language::expr::environment::or_none;
use crate::language::expr::{Value, value};

pub fn evaluate(expr: &Expr, names: &[(Arc<str>, Guess)], environment: &Environment<'static>) -> Guess {
    Guesser { names, environment }.guess(expr)
}

struct Guesser<'a> {
    names: &'a [(Arc<str>, Guess)],
    environment: &'a Environment<'static>,
}

/// The arguments of a call. One that is given by position has no name.
pub type Arguments = [(String, Guess)];

impl Guesser<'_> {
    fn guess(&self, expr: &Expr) -> Guess {
        let optional = |expr: &Option<Expr>| expr.as_ref().map_or_else(Guess::none, |expr| self.guess(expr));
        match expr {
            Expr::Const(constant) => Guess::Known(constant.value.clone()),
            Expr::Var(var) => match self.names.iter().find(|(name, _)| **name == *var.id) {
                Some((_, guess)) => guess.clone(),
                None => Guess::unknown(var.id),
            },
            Expr::GetAttr(get) => self.guess(&get.expr).field(get.name),
            Expr::GetItem(get) => self.item(self.guess(&get.expr), self.guess(&get.subscript_expr)),
            Expr::Slice(slice) => {
                let operands =
                    [self.guess(&slice.expr), optional(&slice.start), optional(&slice.stop), optional(&slice.step)];
                self.exactly("v0[v1:v2:v3]", &operands).unwrap_or_else(|| lists::slice(&operands))
            }
            Expr::UnaryOp(op) => match (&op.op, self.guess(&op.expr)) {
                (UnaryOpKind::Not, it) => it.truth().map_or_else(|| it.vague(), |holds| Guess::Known((!holds).into())),
                (_, operand) => self.apply("-v0", &[operand]),
            },
            Expr::BinOp(op) => self.binary(&op.op, self.guess(&op.left), &op.right),
            Expr::Compare(chain) => {
                let links = chain.ops.iter().enumerate();
                let links: String = links.map(|(at, link)| format!(" {} v{}", comparison(&link.op), at + 1)).collect();
                let operands = [&chain.expr].into_iter().chain(chain.ops.iter().map(|link| &link.expr));
                self.apply(&format!("v0{links}"), &operands.map(|operand| self.guess(operand)).collect::<Vec<_>>())
            }
            Expr::IfExpr(choice) => match self.guess(&choice.test_expr).truth() {
                Some(true) => self.guess(&choice.true_expr),
                Some(false) => optional(&choice.false_expr),
                None => Guess::either([self.guess(&choice.true_expr), optional(&choice.false_expr)]),
            },
            Expr::Filter(filter) => {
                let input = optional(&filter.expr);
                let name = filter.name;
                self.call(&format!("v0|{name}"), input, &filter.args, |input, given| match name {
                    "_bounded" | "_cut" => input.clone(),
                    _ => lists::filter(name, input, given),
                })
            }
            Expr::Test(test) => {
                self.call(&format!("v0 is {}", test.name), self.guess(&test.expr), &test.args, |it, _| {
                    match (test.name, it) {
                        ("none" | "undefined" | "defined", Guess::Record(_) | Guess::List(_)) => {
                            Guess::Known((test.name == "defined").into())
                        }
                        _ => it.vague(),
                    }
                })
            }
            Expr::Call(call) => match &call.expr {
                Expr::Var(function) => self.call(function.id, Guess::none(), &call.args, |it, _| it.vague()),
                other => self.guess(other).vague(),
            },
            Expr::List(list) => Guess::list(list.items.iter().map(|item| Stretch::one(self.guess(item)))),
            Expr::Tuple(list) => Guess::list(list.items.iter().map(|item| Stretch::one(self.guess(item)))),
            Expr::Map(map) => {
                let field = |(key, field)| Some((self.guess(key).known()?.as_str()?.to_owned(), self.guess(field)));
                let fields: Option<Vec<_>> = map.keys.iter().zip(&map.values).map(field).collect();
                fields.map_or_else(|| Guess::unknown("a record"), Guess::record)
            }
        }
    }

    fn item(&self, owner: Guess, key: Guess) -> Guess {
        match (&owner, key.known().and_then(Value::as_str)) {
            (_, Some(name)) if owner.known().is_none() => owner.field(name),
            (Guess::List(stretches), None) => Stretch::mixed(stretches).item.or_none(),
            _ => self.apply("v0[v1]", &[owner.clone(), key.clone()]),
        }
    }

    fn binary(&self, op: &BinOpKind, left: Guess, right: &Expr) -> Guess {
        let sign = match op {
            BinOpKind::ScAnd | BinOpKind::ScOr => {
                let decides = matches!(op, BinOpKind::ScOr);
                if left.truth() == Some(decides) {
                    return left;
                }
                let right = self.guess(right);
                let kept = left.cases().iter().filter(|it| it.truth() != Some(!decides));
                return Guess::either(kept.cloned().chain([right]));
            }
            BinOpKind::Eq => "==",
            BinOpKind::Ne => "!=",
            BinOpKind::Lt => "<",
            BinOpKind::Lte => "<=",
            BinOpKind::Gt => ">",
            BinOpKind::Gte => ">=",
            BinOpKind::Add => "+",
            BinOpKind::Sub => "-",
            BinOpKind::Mul => "*",
            BinOpKind::Div => "/",
            BinOpKind::FloorDiv => "//",
            BinOpKind::Rem => "%",
            BinOpKind::Pow => "**",
            BinOpKind::Concat => "~",
            BinOpKind::In => "in",
        };
        let sides = [left, self.guess(right)];
        match sign == "+" && sides.iter().any(Guess::is_list) {
            true => Guess::list(sides.iter().flat_map(Guess::stretches)),
            false => self.apply(&format!("v0 {sign} v1"), &sides),
        }
    }

    /// `head(arguments)`, for each case of `input`. `otherwise` is for what is not all known.
    fn call(
        &self,
        head: &str,
        input: Guess,
        args: &[CallArg],
        otherwise: impl Fn(&Guess, &Arguments) -> Guess,
    ) -> Guess {
        let mut written = Vec::new();
        let mut given = Vec::new();
        for (at, arg) in args.iter().enumerate() {
            let (name, prefix, expr) = match arg {
                CallArg::Pos(expr) => ("", String::new(), expr),
                CallArg::Kwarg(name, expr) => (*name, format!("{name}="), expr),
                CallArg::PosSplat(expr) => ("*", "*".into(), expr),
                CallArg::KwargSplat(expr) => ("*", "**".into(), expr),
            };
            written.push(format!("{prefix}v{}", at + 1));
            given.push((name.to_owned(), self.guess(expr)));
        }
        let code = format!("{head}({})", written.join(", "));
        let is_spread = given.iter().any(|(name, _)| name == "*");
        input.map(|case| {
            let operands: Vec<_> = [case].into_iter().chain(given.iter().map(|(_, arg)| arg)).cloned().collect();
            self.exactly(&code, &operands).unwrap_or_else(|| match otherwise(case, &given) {
                Guess::Unknown(_) => vague(&operands),
                _ if is_spread => vague(&operands),
                guess => guess,
            })
        })
    }

    fn apply(&self, code: &str, operands: &[Guess]) -> Guess {
        self.exactly(code, operands).unwrap_or_else(|| vague(operands))
    }

    /// The value of `code`, which calls its operands `v0`, `v1` and so on. `None` unless they are all known.
    fn exactly(&self, code: &str, operands: &[Guess]) -> Option<Guess> {
        let names = operands.iter().enumerate().map(|(at, operand)| Some((format!("v{at}"), operand.known()?.clone())));
        let names = value::record(names.collect::<Option<Vec<_>>>()?);
        let found = self.environment.compile_expression_owned(code.to_owned()).and_then(|code| code.eval(names));
        Some(found.map_or_else(|_| vague(operands), |found| Guess::Known(or_none(&found))))
    }
}

fn vague(operands: &[Guess]) -> Guess {
    operands.iter().find(|operand| operand.known().is_none()).unwrap_or(&Guess::none()).vague()
}

fn comparison(op: &CompareOpKind) -> &'static str {
    match op {
        CompareOpKind::Eq => "==",
        CompareOpKind::Ne => "!=",
        CompareOpKind::Lt => "<",
        CompareOpKind::Lte => "<=",
        CompareOpKind::Gt => ">",
        CompareOpKind::Gte => ">=",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => "not in",
    }
}
