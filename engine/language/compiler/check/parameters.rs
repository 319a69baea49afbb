//! Checks a workflow's command line: its args, flags and aliases.

use regex::Regex;

use super::expression::ExprChecker;
use super::report::Reporter;
use super::types::{self, TypeSource};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Command, Parameter};
use crate::language::expr::value::identifier;
use crate::language::expr::{Type, Value};
use crate::language::syntax::Name;
use crate::util::suggest;

pub fn check(parameter: &ast::Parameter, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Parameter {
    let ast::Parameter { input, is_flag, help, env, is_file, default_file, optional_values, min, max } = parameter;
    let mut ty = types::resolve(&input.ty, types, exprs);
    exprs.report.chosen_at_run_time(&ty, &exprs.scope.namespace);
    if matches!(ty.innermost(), Type::Record(_) | Type::Change) {
        exprs
            .error(&input.ty.name.span, format!("a `{ty}` cannot be typed on a command line"))
            .hint("use text, a number, `bool`, a scale, `persona`, `lane`, or a list of one of them");
    }
    if *is_file && *ty.innermost() != Type::String {
        exprs.error(&input.ty.name.span, "with `file=#true` the value is text").hint("make its type `string`");
    }
    let default = match (&input.default, &ty) {
        (Some(default), _) => Some(exprs.constant_of(default, &ty).unwrap_or(Value::from(()))),
        (None, Type::Bool) if *is_flag => Some(false.into()),
        (None, Type::List(_)) => Some(Vec::<Value>::new().into()),
        (None, Type::Optional(_)) => Some(().into()),
        (None, _) if *is_flag => {
            ty = ty.optional();
            Some(().into())
        }
        (None, _) => None,
    };
    Parameter {
        name: input.name.text.clone(),
        key: identifier(&input.name.text),
        span: input.name.span.clone(),
        is_flag: *is_flag,
        optional_values: optional_values.as_ref().and_then(|it| value_pattern(it, *is_flag, &ty, exprs.report)),
        ty,
        default,
        help: help.clone(),
        env: env.clone(),
        is_file: *is_file,
        default_file: default_file.clone(),
        min: *min,
        max: *max,
    }
}

/// Words are assigned to args by position. Reports an order of args that would make this ambiguous.
pub fn check_order(parameters: &[Parameter], report: &mut Reporter) {
    let arguments: Vec<&Parameter> = parameters.iter().filter(|parameter| !parameter.is_flag).collect();
    for [first, next] in arguments.array_windows() {
        let why = match first.ty.required() {
            Type::List(_) => "takes all remaining words",
            _ if first.default.is_some() && next.default.is_none() => "may be left out",
            _ => continue,
        };
        report
            .error(&next.span, format!("`{}` cannot follow `{}`, which {why}", next.name, first.name))
            .hint("swap them, or make one a `flag`");
    }
}

/// The words that an alias stands for. Their command and flags must exist.
pub fn expand_alias(alias: &ast::Alias, commands: &[Command], report: &mut Reporter) -> Vec<String> {
    let span = &alias.expansion.span;
    let words = shlex::split(&alias.expansion.text).unwrap_or_default();
    let Some(first) = words.first() else {
        report.error(span, "these words cannot be read").hint("write them as on a command line, closing every quote");
        return words;
    };
    let names = || commands.iter().filter_map(|command| command.name.as_ref());
    let is_misspelt = suggest::closest(first, names()).is_some();
    let named = commands.iter().find(|command| command.name.as_ref() == Some(first));
    let default = commands.iter().find(|command| command.is_default && !is_misspelt);
    let takes_word = |command: &&Command| first.starts_with('-') || command.parameters.iter().any(|it| !it.is_flag);
    let Some(command) = named.or(default.filter(takes_word)) else {
        report.error(span, format!("unknown command `{first}`")).suggest(first, names());
        return words;
    };
    let flags = || command.parameters.iter().filter(|it| it.is_flag).map(|flag| format!("--{}", flag.name));
    for word in words.iter().filter(|word| word.starts_with("--")).filter_map(|word| word.split('=').next()) {
        if !flags().any(|flag| flag == word) {
            report.error(span, format!("unknown flag `{word}`")).suggest(word, flags());
        }
    }
    words
}

/// Compiles the pattern of `optional-values=`.
fn value_pattern(pattern: &Name, is_flag: bool, ty: &Type, report: &mut Reporter) -> Option<Regex> {
    if !(is_flag && matches!(ty, Type::Optional(given) if matches!(**given, Type::List(_)))) {
        report
            .error(&pattern.span, "`optional-values=` is for a flag that is an optional list")
            .hint("make its type \"[string]?\", which is `none` without the flag and `[]` when it stands alone");
    }
    let whole_word = Regex::new(&format!("^(?:{})$", pattern.text));
    if whole_word.is_err() {
        report.error(&pattern.span, "this is no regular expression").hint("write one such as \"[0-9a-f]+\"");
    }
    whole_word.ok()
}
