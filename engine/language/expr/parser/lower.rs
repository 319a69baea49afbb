//! Converts MiniJinja's tokens and syntax tree to moot's. That part of MiniJinja's API may change in any release, so
//! this is the only file that uses it.

use std::borrow::Cow;

use minijinja::machinery::{self, ast};
use minijinja::{Error, Value};

use super::Syntax;
use super::tree::{
    Argument, ArgumentKind, Binary, Conditional, Expr, ExprKind, Field, Filter, For, Macro, Name, Operator, Span,
    Statement,
};

/// The kinds of token that matter before a text is parsed.
#[derive(PartialEq)]
pub enum Token<'t> {
    Word(&'t str),
    Quoted(Cow<'t, str>),
    Dot,
    Comma,
    OpenBracket,
    CloseBracket,
    /// `{%`
    TagStart,
    /// `{{`
    HoleStart,
    /// `}}`
    HoleEnd,
    /// A template's text outside its holes and tags.
    Text,
    Other,
}

/// The tokens of `text`, up to the first that is not valid.
pub fn tokens(text: &str, syntax: Syntax) -> impl Iterator<Item = (Token<'_>, Span)> {
    use machinery::Token::*;
    let tokens = machinery::tokenize(text, syntax == Syntax::Expression, syntax.config());
    tokens.map_while(Result::ok).map(|(token, span)| {
        let token = match token {
            Ident(word) => Token::Word(word),
            Str(text) => Token::Quoted(text.into()),
            String(text) => Token::Quoted(text.into_string().into()),
            Dot => Token::Dot,
            Comma => Token::Comma,
            ParenOpen | BracketOpen | BraceOpen => Token::OpenBracket,
            ParenClose | BracketClose | BraceClose => Token::CloseBracket,
            BlockStart => Token::TagStart,
            VariableStart => Token::HoleStart,
            VariableEnd => Token::HoleEnd,
            TemplateData(_) => Token::Text,
            _ => Token::Other,
        };
        (token, offsets(span))
    })
}

/// Parses `text`, which is `written` with a space in place of the `?` of each `?.`. An expression becomes one hole.
pub fn parse(text: &str, written: &str, syntax: Syntax) -> Result<Vec<Statement>, Error> {
    let lowering = Lowering { text, written };
    if syntax == Syntax::Expression {
        return Ok(vec![Statement::Print(lowering.expr(&machinery::parse_expr(text)?))]);
    }
    Ok(match &machinery::parse(text, "", syntax.config())? {
        ast::Stmt::Template(template) => lowering.block(&template.children),
        other => vec![lowering.statement(other)],
    })
}

/// Parses an expression that has already passed its check, and so is within the limits. `?.` is not understood.
pub fn parse_expression(text: &str) -> Option<Expr> {
    Some(Lowering { text, written: text }.expr(&machinery::parse_expr(text).ok()?))
}

fn offsets(span: machinery::Span) -> Span {
    span.start_offset as usize..span.end_offset as usize
}

struct Lowering<'t> {
    text: &'t str,
    written: &'t str,
}

impl Lowering<'_> {
    fn block(&self, statements: &[ast::Stmt]) -> Vec<Statement> {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&self, statement: &ast::Stmt) -> Statement {
        use ast::Stmt::*;
        let optional = |expr: &Option<ast::Expr>| expr.as_ref().map(|expr| self.expr(expr));
        let set = |target, value| Statement::Set { target: self.expr(target), value: self.expr(value) };
        let tag = |tag: &str, span: machinery::Span| {
            let start = span.start_offset as usize;
            Name { text: tag.into(), span: start..start + tag.len() }
        };
        match statement {
            // A template is only ever the root.
            EmitRaw(_) | Template(_) => Statement::Text,
            EmitExpr(it) => Statement::Print(self.expr(&it.expr)),
            IfCond(it) => Statement::If {
                condition: self.expr(&it.expr),
                then: self.block(&it.true_body),
                otherwise: self.block(&it.false_body),
            },
            ForLoop(it) => Statement::For(Box::new(For {
                target: self.expr(&it.target),
                list: self.expr(&it.iter),
                filter: optional(&it.filter_expr),
                body: self.block(&it.body),
                otherwise: self.block(&it.else_body),
            })),
            Continue(it) => Statement::Jump(tag("continue", it.span())),
            Break(it) => Statement::Jump(tag("break", it.span())),
            Set(it) => set(&it.target, &it.expr),
            SetBlock(it) => {
                let body = self.block(&it.body);
                Statement::Capture { target: Some(self.expr(&it.target)), filter: optional(&it.filter), body }
            }
            FilterBlock(it) => {
                Statement::Capture { target: None, filter: Some(self.expr(&it.filter)), body: self.block(&it.body) }
            }
            WithBlock(it) => {
                let assignments = it.assignments.iter().map(|(target, value)| set(target, value));
                Statement::With(assignments.chain(self.block(&it.body)).collect())
            }
            Macro(it) => Statement::Macro(self.declaration(self.name(it.name), it)),
            CallBlock(it) => {
                let caller = self.declaration(Name { text: "caller".into(), span: 0..0 }, &it.macro_decl);
                Statement::CallBlock { call: self.spanned(self.call(&it.call), it.call.span()), caller }
            }
            Do(it) => Statement::Do(self.spanned(self.call(&it.call), it.call.span())),
            Include(it) => Statement::Include(self.expr(&it.name)),
            Import(it) => Statement::Import { path: self.expr(&it.expr), target: self.expr(&it.name) },
            FromImport(it) => {
                let names = (it.names.iter()).filter_map(|(name, alias)| {
                    Some((self.variable(name)?, self.expr(alias.as_ref().unwrap_or(name))))
                });
                Statement::FromImport { path: self.expr(&it.expr), names: names.collect() }
            }
            AutoEscape(it) => Statement::Unsupported(tag("autoescape", it.span())),
            Block(it) => Statement::Unsupported(tag("block", it.span())),
            Extends(it) => Statement::Unsupported(tag("extends", it.span())),
        }
    }

    fn declaration(&self, name: Name, declaration: &ast::Macro) -> Macro {
        let ast::Macro { args, defaults, body, .. } = declaration;
        // The defaults belong to the last parameters.
        let default = |place: usize| defaults.get((place + defaults.len()).checked_sub(args.len())?);
        let parameters = (args.iter().enumerate())
            .filter_map(|(place, name)| Some((self.variable(name)?, default(place).map(|it| self.expr(it)))));
        Macro { name, parameters: parameters.collect(), body: self.block(body) }
    }

    fn expr(&self, expr: &ast::Expr) -> Expr {
        use ast::Expr::*;
        let boxed = |expr: &ast::Expr| Box::new(self.expr(expr));
        let all = |exprs: &[ast::Expr]| -> Vec<Expr> { exprs.iter().map(|expr| self.expr(expr)).collect() };
        let kind = match expr {
            Var(it) => ExprKind::Variable(self.name(it.id)),
            Const(it) => ExprKind::Literal(it.value.clone()),
            List(it) => ExprKind::List(all(&it.items)),
            Tuple(it) => ExprKind::Tuple(all(&it.items)),
            Map(it) => ExprKind::Map(all(&it.keys).into_iter().zip(all(&it.values)).collect()),
            GetAttr(it) => self.field(boxed(&it.expr), self.name(it.name)),
            GetItem(it) => ExprKind::Index(boxed(&it.expr), boxed(&it.subscript_expr)),
            Slice(it) => {
                let none = || Expr { kind: ExprKind::Literal(Value::from(())), span: 0..0 };
                let bound = |bound: &Option<ast::Expr>| bound.as_ref().map_or_else(none, |bound| self.expr(bound));
                ExprKind::Slice(boxed(&it.expr), Box::new([&it.start, &it.stop, &it.step].map(bound)))
            }
            UnaryOp(it) if matches!(it.op, ast::UnaryOpKind::Neg) => ExprKind::Negate(boxed(&it.expr)),
            UnaryOp(it) => {
                let negated = boxed(&it.expr);
                // In `a not in b` and `a is not b`, the negation covers the same text as what it negates.
                let is_infix = match &negated.kind {
                    ExprKind::Binary(binary) => self.text[binary.operator_span.clone()].starts_with("not"),
                    ExprKind::Test(..) => it.expr.span() == it.span(),
                    _ => false,
                };
                let span = if is_infix { negated.span.clone() } else { offsets(it.span()) };
                return Expr { kind: ExprKind::Not(negated), span };
            }
            BinOp(it) => self.binary(boxed(&it.left), it.op, boxed(&it.right)),
            Compare(it) => {
                let links = it.ops.iter().map(|link| (comparison(link.op), self.expr(&link.expr)));
                ExprKind::Chain(boxed(&it.expr), links.collect())
            }
            IfExpr(it) => ExprKind::Conditional(Conditional {
                condition: boxed(&it.test_expr),
                then: boxed(&it.true_expr),
                otherwise: it.false_expr.as_ref().map(boxed),
            }),
            Filter(it) => ExprKind::Filter(self::Filter {
                input: it.expr.as_ref().map(boxed),
                name: self.name(it.name),
                arguments: self.arguments(&it.args),
            }),
            Test(it) => ExprKind::Test(boxed(&it.expr), self.name(it.name), self.arguments(&it.args)),
            Call(it) => self.call(it),
        };
        self.spanned(kind, expr.span())
    }

    /// MiniJinja's spans end in the right place, but may leave out the left operand or start a token early.
    fn spanned(&self, kind: ExprKind, span: machinery::Span) -> Expr {
        let mut expr = Expr { kind, span: offsets(span) };
        let starts_with_operand = match &expr.kind {
            ExprKind::List(_) | ExprKind::Tuple(_) | ExprKind::Map(_) | ExprKind::Negate(_) => false,
            ExprKind::Filter(filter) => filter.input.is_some(),
            _ => true,
        };
        if starts_with_operand && let Some(left) = expr.operands().first() {
            expr.span.start = self.with_parentheses(left).start;
        }
        expr
    }

    /// The span of a left operand, widened to the parentheses around it.
    fn with_parentheses(&self, operand: &Expr) -> Span {
        let mut span = operand.span.clone();
        while let Some(after) = self.text[span.end..].trim_start().strip_prefix(')')
            && let Some(before) = self.text[..span.start].trim_end().strip_suffix('(')
        {
            span = before.len()..self.text.len() - after.len();
        }
        span
    }

    fn field(&self, owner: Box<Expr>, name: Name) -> ExprKind {
        let is_optional = self.written[..name.span.start].trim_end().ends_with("?.")
            || matches!(owner.kind, ExprKind::Field(Field { is_optional: true, .. }));
        ExprKind::Field(Field { owner, name, is_optional })
    }

    fn binary(&self, left: Box<Expr>, kind: ast::BinOpKind, right: Box<Expr>) -> ExprKind {
        use ast::BinOpKind::*;
        let operator = match kind {
            ScAnd => return ExprKind::And(left, right),
            ScOr => return ExprKind::Or(left, right),
            Eq => Operator::Eq,
            Ne => Operator::Ne,
            Lt => Operator::Lt,
            Lte => Operator::Le,
            Gt => Operator::Gt,
            Gte => Operator::Ge,
            In => Operator::In,
            Add => Operator::Add,
            Sub => Operator::Sub,
            Mul => Operator::Mul,
            Div => Operator::Div,
            FloorDiv => Operator::FloorDiv,
            Rem => Operator::Rem,
            Pow => Operator::Pow,
            Concat => Operator::Concat,
        };
        let rest = self.text[self.with_parentheses(&left).end..].trim_start();
        let from_sign = rest.strip_prefix("not").map_or(rest, str::trim_start);
        let operator_span = self.text.len() - rest.len()..self.text.len() - from_sign.len() + operator.sign().len();
        ExprKind::Binary(Binary { left, operator, operator_span, right })
    }

    fn call(&self, call: &ast::Call) -> ExprKind {
        ExprKind::Call(Box::new(self.expr(&call.expr)), self.arguments(&call.args))
    }

    fn arguments(&self, arguments: &[ast::CallArg]) -> Vec<Argument> {
        let lowered = arguments.iter().map(|argument| {
            let (kind, value) = match argument {
                ast::CallArg::Pos(value) => (ArgumentKind::Positional, value),
                ast::CallArg::Kwarg(name, value) => (ArgumentKind::Named(self.name(name)), value),
                ast::CallArg::PosSplat(value) => (ArgumentKind::Spread("*"), value),
                ast::CallArg::KwargSplat(value) => (ArgumentKind::Spread("**"), value),
            };
            Argument { kind, value: self.expr(value) }
        });
        lowered.collect()
    }

    fn variable(&self, expr: &ast::Expr) -> Option<Name> {
        if let ast::Expr::Var(variable) = expr { Some(self.name(variable.id)) } else { None }
    }

    /// MiniJinja keeps no span for most names, but each is a slice of the parsed text.
    fn name(&self, name: &str) -> Name {
        let start = name.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        Name { text: name.into(), span: start..start + name.len() }
    }
}

fn comparison(kind: ast::CompareOpKind) -> Operator {
    match kind {
        ast::CompareOpKind::Eq => Operator::Eq,
        ast::CompareOpKind::Ne => Operator::Ne,
        ast::CompareOpKind::Lt => Operator::Lt,
        ast::CompareOpKind::Lte => Operator::Le,
        ast::CompareOpKind::Gt => Operator::Gt,
        ast::CompareOpKind::Gte => Operator::Ge,
        ast::CompareOpKind::In => Operator::In,
        ast::CompareOpKind::NotIn => Operator::NotIn,
    }
}
