//! Infers the type of one expression.

use indexmap::IndexSet;
use minijinja::Value;

use super::access::{self, Missing};
use super::calls::{self, MacroCall};
use super::names::{Local, Names};
use super::{offers, operators};
use crate::language::expr::filters::{self, Arguments, Call, Table};
use crate::language::expr::notes::Notes;
use crate::language::expr::operand::{self, Kind, Operand};
use crate::language::expr::parser::tree::{
    Argument, ArgumentKind, Binary, Conditional, Expr, ExprKind, Field, Filter, Name, Operator, Span,
};
use crate::language::expr::rewrite::Wrapper;
use crate::language::expr::source::Source;
use crate::language::expr::{Canonical, Editor, Facts, Type};
use crate::language::syntax::Offer;

pub struct ExprChecker<'c, 'a> {
    pub source: &'a Source,
    pub names: &'c mut Names<'a>,
    pub notes: &'c mut Notes,
    /// A macro always returns a string, so its body can be checked after the expression that calls it.
    pub macro_calls: Vec<MacroCall<'a>>,
    /// Whether the value can be larger than any of the values that it is made from.
    pub may_grow: bool,
}

impl<'a> ExprChecker<'_, 'a> {
    pub fn infer(&mut self, expr: &'a Expr) -> Type {
        self.infer_with(expr, Missing::Error)
    }

    fn infer_with(&mut self, expr: &'a Expr, missing: Missing) -> Type {
        let ty = match &expr.kind {
            ExprKind::Variable(name) => self.variable(name, None),
            ExprKind::Literal(value) => Type::of(value),
            ExprKind::List(items) => Type::list(Type::join_all(items.iter().map(|item| self.infer(item)))),
            ExprKind::Tuple(items) => Type::tuple(items.iter().map(|item| self.infer(item))),
            ExprKind::Map(entries) => self.map(entries),
            ExprKind::Field(field) => self.field(&expr.span, field, missing),
            ExprKind::Index(owner, key) => self.index(&expr.span, owner, key, missing),
            ExprKind::Slice(owner, bounds) => self.slice(owner, bounds),
            ExprKind::Not(operand) => {
                self.infer(operand);
                Type::Bool
            }
            ExprKind::Negate(operand) => self.operand(operand).expect(Kind::Number, "-", self.notes).as_number(),
            ExprKind::And(left, right) => {
                operators::when_false(&self.infer(left)).join(&self.assuming(left, true, right, Self::infer))
            }
            ExprKind::Or(left, right) => {
                self.infer(left).present().join(&self.assuming(left, false, right, Self::infer))
            }
            ExprKind::Binary(binary) => self.binary(&expr.span, binary),
            ExprKind::Chain(first, links) => self.chain(first, links),
            ExprKind::Conditional(conditional) => {
                if conditional.otherwise.is_none() {
                    self.notes.wrap(&expr.span, Wrapper::OrNone);
                }
                self.conditional(conditional, Self::infer)
            }
            ExprKind::Filter(filter) => self.filter(&expr.span, filter),
            ExprKind::Test(input, name, arguments) => self.test(input, name, arguments),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
        };
        self.limit_growth(expr, &ty);
        self.narrow(expr, ty)
    }

    /// An operation that can multiply a value's size is measured at once. One that only adds to the size is measured
    /// when the whole value gets a name.
    fn limit_growth(&mut self, expr: &Expr, ty: &Type) {
        match &expr.kind {
            _ if matches!(ty, Type::Int | Type::Number | Type::Bool) => {}
            ExprKind::Binary(Binary { operator: Operator::Mul, .. }) => self.notes.wrap(&expr.span, Wrapper::Bounded),
            ExprKind::Binary(binary) => self.may_grow |= matches!(binary.operator, Operator::Add | Operator::Concat),
            ExprKind::Filter(filter) => {
                if calls::MULTIPLYING_FILTERS.contains(&filter.name.as_str()) && calls::can_be_wrapped(filter) {
                    self.notes.wrap(&expr.span, Wrapper::Bounded);
                }
                self.may_grow |= calls::ADDING_FILTERS.contains(&filter.name.as_str());
            }
            ExprKind::List(_) | ExprKind::Tuple(_) | ExprKind::Map(_) | ExprKind::Call(..) => self.may_grow = true,
            _ => {}
        }
    }

    /// Records `ty` for `expr`, and removes `none` from it if the known facts rule that out.
    fn narrow(&mut self, expr: &Expr, ty: Type) -> Type {
        self.notes.set_type(expr, ty.clone());
        let is_present = || self.names.known.implies(&Facts::presence(Canonical::of(expr)));
        if ty.can_be_none() && is_present() { ty.present() } else { ty }
    }

    /// Infers `expr`, which is evaluated only when the truth of `condition` is `holds`.
    fn assuming(
        &mut self,
        condition: &Expr,
        holds: bool,
        expr: &'a Expr,
        infer: fn(&mut Self, &'a Expr) -> Type,
    ) -> Type {
        let known = self.names.known.and(&Facts::of(condition, holds));
        let before = std::mem::replace(&mut self.names.known, known);
        let ty = infer(self, expr);
        self.names.known = before;
        ty
    }

    fn conditional(&mut self, conditional: &'a Conditional, infer: fn(&mut Self, &'a Expr) -> Type) -> Type {
        let Conditional { condition, then, otherwise } = conditional;
        self.infer(condition);
        let ty = self.assuming(condition, true, then, infer);
        match otherwise {
            Some(otherwise) => ty.join(&self.assuming(condition, false, otherwise, infer)),
            None => ty.optional(),
        }
    }

    /// Infers an expression that is put into text. There, a false `a if b` prints nothing instead of `none`.
    pub fn infer_printed(&mut self, expr: &'a Expr) -> Type {
        match &expr.kind {
            ExprKind::Conditional(conditional) => self.conditional(conditional, Self::infer_printed),
            _ => self.infer(expr),
        }
    }

    /// What a name stands for once `value` is assigned or passed to it.
    pub fn infer_local(&mut self, value: &'a Expr) -> Local<'a> {
        match (&value.kind, self.local(value)) {
            (ExprKind::Call(callee, _), _) if callee.as_variable().is_some_and(|name| name.text == "namespace") => {
                Local::Namespace(self.infer(value))
            }
            (_, None | Some(Local::Value(_))) => Local::Value(self.infer(value)),
            (_, Some(local)) => local,
        }
    }

    pub fn operand(&mut self, expr: &'a Expr) -> Operand<'a> {
        self.operand_with(expr, Missing::Error)
    }

    fn operand_with(&mut self, expr: &'a Expr, missing: Missing) -> Operand<'a> {
        let ty = self.infer_with(expr, missing);
        self.operand_of_type(expr, ty)
    }

    fn operand_of_type(&self, expr: &Expr, ty: Type) -> Operand<'a> {
        let text = &self.source.parsed.written[expr.span.clone()];
        Operand { ty, text, span: expr.span.clone(), literals: literals(expr) }
    }

    /// If an editor's cursor is on the `written` name, tells it what could stand there.
    fn offer(&self, written: &Name, offers: impl FnOnce(&dyn Editor) -> Vec<Offer>) {
        if let Some((editor, cursor)) = self.names.scope.editor()
            && let Some(span) = editor.locate(self.source.name.as_deref(), written.span.clone())
        {
            cursor.offer(&span, || offers(editor));
        }
    }

    /// The template's own definition of `expr`, if that is a variable.
    fn local(&self, expr: &Expr) -> Option<Local<'a>> {
        self.names.local(expr.as_variable()?.as_str())
    }

    /// The type of a variable. If `field` is given, only that field is read.
    fn variable(&mut self, name: &'a Name, field: Option<&str>) -> Type {
        self.offer(name, |editor| offers::variables(self.names, editor));
        let (what, hint) = match self.names.local(name.as_str()) {
            Some(Local::Value(ty)) => {
                // The variable may have been set in one branch only.
                if ty.can_be_none() {
                    self.notes.wrap(&name.span, Wrapper::OrNone);
                }
                return ty;
            }
            Some(Local::Unknown) => return Type::Any,
            Some(Local::Namespace(ty)) if field.is_some() => return ty,
            Some(Local::Namespace(_)) => ("a namespace", format!("read one of its fields: `{name}.field`")),
            Some(Local::Module(_)) => ("a template", format!("call one of its macros: `{name}.macro(…)`")),
            Some(Local::Macro(_) | Local::Caller) => ("a macro", format!("call it: `{name}(…)`")),
            None => return self.names.use_outer(name.as_str(), field).unwrap_or_else(|| self.unknown_variable(name)),
        };
        self.notes.problem(&name.span, format!("`{name}` is {what}, not a value"), hint);
        Type::Any
    }

    fn unknown_variable(&mut self, name: &Name) -> Type {
        let message = format!("unknown name `{name}`");
        if matches!(name.as_str(), "null" | "nil") {
            self.notes.problem(&name.span, message, "write `none`".to_owned());
        } else {
            let known: IndexSet<String> =
                self.names.local_names().map(String::from).chain(self.names.scope.names()).collect();
            self.notes.unknown(&name.span, message, name.as_str(), known);
        }
        Type::Any
    }

    /// Looks `name` up in the imported template whose names are in `frame`.
    pub fn export(&mut self, frame: usize, name: &Name) -> Option<Local<'a>> {
        let locals = self.names.locals_of(frame);
        self.offer(name, |editor| offers::locals(locals, editor));
        if !locals.contains_key(name.as_str()) {
            self.notes.unknown(&name.span, format!("that template defines no `{name}`"), name.as_str(), locals.keys());
        }
        Some(locals.get(name.as_str())?.local.clone())
    }

    fn map(&mut self, entries: &'a [(Expr, Expr)]) -> Type {
        let keys: Vec<_> = entries.iter().map(|(key, _)| self.key(key)).collect();
        let values: Vec<_> = entries.iter().map(|(_, value)| self.infer(value)).collect();
        match keys.iter().map(Operand::text_literal).collect::<Option<Vec<_>>>() {
            Some(names) => Type::record(names.into_iter().zip(values)),
            None => Type::Map(Type::join_all(values).into()),
        }
    }

    /// Infers the key of a record. A persona or a lane is replaced with its name.
    fn key(&mut self, expr: &'a Expr) -> Operand<'a> {
        let key = self.operand(expr);
        if matches!(key.ty.required(), Type::Member(_) | Type::Any) {
            self.notes.wrap(&key.span, Wrapper::Key);
        }
        key
    }

    /// Infers the left side of `a.b` or `a[b]`. If `field` is given, only that field is read.
    fn owner(&mut self, expr: &'a Expr, field: Option<&str>) -> Operand<'a> {
        let Some(name) = expr.as_variable() else { return self.operand(expr) };
        let ty = self.variable(name, field);
        let ty = self.narrow(expr, ty);
        self.operand_of_type(expr, ty)
    }

    fn field(&mut self, span: &Span, Field { owner, name, is_optional }: &'a Field, mut missing: Missing) -> Type {
        if let (Some(module), Some(Local::Module(frame))) = (owner.as_variable(), self.local(owner)) {
            self.offer(module, |editor| offers::variables(self.names, editor));
            match self.export(frame, name) {
                Some(Local::Value(ty)) => return ty,
                None => return Type::Any,
                Some(_) => {}
            }
        }
        let owner = self.owner(owner, Some(name.as_str()));
        // Reading hunks splits a diff into lines, and a secret may be recognizable only by the lines around it.
        if name.text == "hunks" {
            self.notes.wrap(&owner.span, Wrapper::Cut);
        }
        let owner_type = if *is_optional { owner.ty.present() } else { owner.require(self.notes) };
        self.offer(name, |editor| offers::fields(owner_type.required(), editor));
        let mut ty = operand::field(&owner_type, name.as_str(), &name.span, self.notes);
        if *is_optional && (owner.ty.can_be_none() || owner_type == Type::Any) {
            ty = ty.optional();
            missing = Missing::None;
        } else if owner_type != Type::Any && missing == Missing::Error {
            // If two record types were joined, a field of type `any` may exist in only one of them.
            missing = if ty == Type::Any { Missing::None } else { Missing::Impossible };
        }
        access::prevent_undefined(span, &ty, missing, self.notes);
        ty
    }

    fn index(&mut self, span: &Span, owner: &'a Expr, key: &'a Expr, missing: Missing) -> Type {
        let key = self.key(key);
        let owner = self.owner(owner, key.text_literal());
        let ty = access::index(&owner, &key, self.notes);
        access::prevent_undefined(span, &ty, missing, self.notes);
        ty
    }

    fn slice(&mut self, owner: &'a Expr, bounds: &'a [Expr; 3]) -> Type {
        let owner = self.operand(owner);
        let bounds = bounds.each_ref().map(|bound| self.operand(bound));
        access::slice(&owner, &bounds, self.notes)
    }

    fn binary(&mut self, span: &Span, Binary { left, operator, operator_span, right }: &'a Binary) -> Type {
        let text = &self.source.parsed.text;
        if *operator == Operator::Concat {
            for side in [left, right] {
                // MiniJinja would write `True` and `None`.
                if !matches!(self.infer_printed(side), Type::String | Type::Int | Type::Enum(_) | Type::Grade(_)) {
                    self.notes.wrap(&side.span, Wrapper::Text);
                }
            }
            return Type::String;
        }
        if *operator == Operator::Sub && operators::report_hyphenated_name(text, left.span.end, self.names, self.notes)
        {
            return Type::Any;
        }
        let left = self.operand(left);
        let right = self.operand(right);
        let Some(test) = operators::test_for(*operator) else {
            return operators::arithmetic(*operator, &left, &right, self.notes);
        };
        if operators::comparison(*operator, &left, &right, self.notes) {
            let not = if text[operator_span.clone()].starts_with("not") { "not " } else { "" };
            self.notes.replace(operator_span, format!(") is {not}{test} ("));
            self.notes.wrap(span, Wrapper::Parentheses);
        }
        Type::Bool
    }

    fn chain(&mut self, first: &'a Expr, links: &'a [(Operator, Expr)]) -> Type {
        let mut left = self.operand(first);
        for (operator, right) in links {
            let right = self.operand(right);
            operators::chained_comparison(*operator, &left, &right, self.notes);
            left = right;
        }
        Type::Bool
    }

    fn filter(&mut self, span: &Span, filter: &'a Filter) -> Type {
        let name = filter.name.as_str();
        let input = match &filter.input {
            Some(input) if matches!(name, "default" | "d") => self.operand_with(input, Missing::None),
            Some(input) => self.operand(input),
            None => Operand { ty: Type::String, span: filter.name.span.clone(), text: "", literals: Vec::new() },
        };
        let always_finds_item = matches!(name, "first" | "last" | "min" | "max")
            && filter.input.as_ref().is_some_and(|list| calls::has_items(list, &self.names.known));
        let item = input.ty.item().filter(|_| always_finds_item);
        if calls::cuts_text(filter) && calls::can_be_wrapped(filter) {
            self.notes.wrap(&input.span, Wrapper::Cut);
        }
        if matches!(name, "min" | "max" | "attr") && calls::can_be_wrapped(filter) {
            self.notes.wrap(span, Wrapper::OrNone);
        }
        let arguments = self.arguments(&filter.arguments);
        self.offer(&filter.name, |_| offers::entries(&filters::FILTERS));
        let ty = self.apply(&filters::FILTERS, &filter.name, input, arguments);
        item.unwrap_or(ty)
    }

    fn test(&mut self, input: &'a Expr, name: &Name, arguments: &'a [Argument]) -> Type {
        let input = match name.as_str() {
            "defined" | "undefined" | "none" => self.operand_with(input, Missing::None),
            _ => self.operand(input),
        };
        let arguments = self.arguments(arguments);
        let has_parentheses = self.source.parsed.text[name.span.end..].trim_start().starts_with('(');
        if !has_parentheses && let [argument] = arguments.positional.as_slice() {
            self.notes.wrap(&argument.span, Wrapper::OuterParentheses);
        }
        self.offer(name, |_| offers::entries(&filters::TESTS));
        self.apply(&filters::TESTS, name, input, arguments)
    }

    fn call(&mut self, callee: &'a Expr, arguments: &'a [Argument]) -> Type {
        match &callee.kind {
            ExprKind::Variable(name) => {
                self.offer(name, |editor| offers::variables(self.names, editor));
                match self.local(callee) {
                    Some(local) => self.call_local(name, local, arguments),
                    None => self.call_function(name, arguments),
                }
            }
            ExprKind::Field(method) => self.call_method(method, arguments),
            _ => {
                self.infer(callee);
                self.arguments(arguments);
                self.notes.problem(&callee.span, "this cannot be called", None);
                Type::Any
            }
        }
    }

    fn call_local(&mut self, name: &Name, local: Local<'a>, arguments: &'a [Argument]) -> Type {
        if let Local::Macro(callee) = local {
            let infer = |argument: &'a Argument| match argument.kind {
                ArgumentKind::Spread(_) => Local::Value(self.infer(&argument.value)),
                _ => self.infer_local(&argument.value),
            };
            let locals: Vec<Local> = arguments.iter().map(infer).collect();
            let arguments = calls::bind_macro_arguments(callee, name, arguments.iter().zip(locals), self.notes);
            self.macro_calls.push(MacroCall { callee, arguments, known: self.names.known.clone() });
            return Type::String;
        }
        self.arguments(arguments);
        if matches!(local, Local::Caller | Local::Unknown) || name.text == "loop" {
            return Type::String;
        }
        self.notes.problem(&name.span, format!("`{name}` is a value, and cannot be called"), None);
        Type::Any
    }

    fn call_function(&mut self, name: &'a Name, arguments: &'a [Argument]) -> Type {
        let arguments = self.arguments(arguments);
        let input = |ty: Type| Operand { ty, span: name.span.clone(), text: name.as_str(), literals: Vec::new() };
        if name.text == "count"
            && let Some(options) = self.names.scope.options()
        {
            self.names.record_use(name.as_str(), None);
            return self.apply(&filters::VOTE_FUNCTIONS, name, input(Type::Enum(options)), arguments);
        }
        if filters::FUNCTIONS.find(name.as_str()).is_none() && filters::FILTERS.find(name.as_str()).is_some() {
            let hint = format!("write `value | {name}`");
            self.notes.problem(&name.span, format!("`{name}` is a filter, not a function"), hint);
            return Type::Any;
        }
        self.apply(&filters::FUNCTIONS, name, input(Type::None), arguments)
    }

    fn call_method(&mut self, Field { owner, name, .. }: &'a Field, arguments: &'a [Argument]) -> Type {
        let is_loop = owner.as_variable().is_some_and(|owner| owner.text == "loop");
        match (self.local(owner), name.as_str()) {
            (Some(Local::Module(frame)), _) => {
                self.export(frame, name).map_or(Type::Any, |local| self.call_local(name, local, arguments))
            }
            (Some(Local::Unknown), _) => self.call_local(name, Local::Unknown, arguments),
            (Some(_), "cycle") if is_loop => {
                Type::join_all(self.arguments(arguments).positional.into_iter().map(|choice| choice.ty))
            }
            (Some(_), "changed") if is_loop => {
                self.arguments(arguments);
                Type::Bool
            }
            _ => {
                self.infer(owner);
                self.arguments(arguments);
                let hint = calls::method_hint(name.as_str());
                self.notes.problem(&name.span, format!("values have no methods such as `{name}`"), hint);
                Type::Any
            }
        }
    }

    fn arguments(&mut self, arguments: &'a [Argument]) -> Arguments<'a> {
        let mut inferred = Arguments::default();
        for Argument { kind, value } in arguments {
            let operand = self.operand(value);
            match kind {
                ArgumentKind::Positional => inferred.positional.push(operand),
                ArgumentKind::Named(name) => inferred.named.push((name, operand)),
                ArgumentKind::Spread(_) => inferred.is_spread = true,
            }
        }
        inferred
    }

    fn apply(&mut self, table: &Table, name: &Name, input: Operand, arguments: Arguments) -> Type {
        let scales = self.names.scope.scales();
        table.check(Call::new(name.as_str(), &name.span, input, arguments, &scales, self.notes))
    }
}

/// The expression itself if it is a literal, or else the literals among its items or its branches.
fn literals(expr: &Expr) -> Vec<(Value, Span)> {
    match &expr.kind {
        ExprKind::Literal(value) => vec![(value.clone(), expr.span.clone())],
        ExprKind::List(items) | ExprKind::Tuple(items) => items.iter().flat_map(literals).collect(),
        ExprKind::Conditional(it) => {
            [&*it.then].into_iter().chain(it.otherwise.as_deref()).flat_map(literals).collect()
        }
        _ => Vec::new(),
    }
}
