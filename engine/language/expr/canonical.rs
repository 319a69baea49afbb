//! A normal form of expressions, to tell whether two of them are the same.

use super::parser::tree::Expr;

/// An expression in a form that spaces, quotes and parentheses do not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Canonical {
    form: String,
    names: Vec<String>,
}

impl Canonical {
    pub fn name(name: &str) -> Self {
        Self { form: name.into(), names: vec![name.into()] }
    }

    pub fn of(expr: &Expr) -> Self {
        let mut canonical = Self::default();
        canonical.write(expr);
        canonical
    }

    /// `a == b`, which has the same form as `b == a`.
    pub fn equality(a: &Expr, b: &Expr) -> Self {
        let mut sides = [Self::of(a), Self::of(b)];
        sides.sort();
        let [a, b] = sides;
        Self { form: format!("=={{{};{}}}", a.form, b.form), names: [a.names, b.names].concat() }
    }

    /// The variables that the expression reads.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    fn write(&mut self, expr: &Expr) {
        self.form.push_str(&expr.operation());
        self.names.extend(expr.as_variable().map(|name| name.text.clone()));
        for operand in expr.operands() {
            self.form.push('{');
            self.write(operand);
            self.form.push('}');
        }
    }
}
