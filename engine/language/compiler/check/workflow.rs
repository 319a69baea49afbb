//! The workflow: its commands, and their command lines.

use std::mem;

use regex::Regex;

use super::Checker;
use super::coerce::innermost;
use super::scope::Scope;
use crate::language::compiler::ast;
use crate::language::compiler::program::{Command, Parameter, Program};
use crate::language::expr::value::identifier;
use crate::language::expr::{Type, Value};
use crate::language::syntax::Name;

impl Checker<'_> {
    pub(super) fn workflow(&mut self, workflow: &ast::Workflow) -> Program {
        let ast::Workflow { shared, aliases, commands, .. } = workflow;
        let parameters: Vec<Parameter> = shared.parameters.iter().map(|parameter| self.parameter(parameter)).collect();
        self.use_parameters(&parameters);
        let reviewers = self.reviewers();
        let commands: Vec<Command> = match commands.as_slice() {
            [] => vec![self.command(shared, None, parameters)],
            commands => commands.iter().map(|own| self.command(shared, Some(own), parameters.clone())).collect(),
        };
        Program {
            name: shared.name.text.clone(),
            about: shared.about.clone(),
            aliases: aliases.iter().map(|alias| (alias.name.text.clone(), self.expansion(alias, &commands))).collect(),
            commands,
            reviewers,
            scales: self.scales.clone(),
            sources: self.library.sources(),
        }
    }

    fn use_parameters(&mut self, parameters: &[Parameter]) {
        self.args = Type::record(parameters.iter().map(|parameter| (&parameter.key, parameter.ty.clone())));
        self.flags = parameters.iter().filter(|parameter| parameter.is_flag).map(|flag| flag.key.clone()).collect();
        let declared = parameters.iter().map(|parameter| (parameter.key.clone(), parameter.span.clone())).collect();
        // Commands with the same args and flags share the checks of their formations.
        if mem::replace(&mut self.parameters, declared) != self.parameters {
            self.formations.instances.clear();
        }
    }

    fn command(
        &mut self,
        shared: &ast::Command,
        own: Option<&ast::Command>,
        mut parameters: Vec<Parameter>,
    ) -> Command {
        parameters.extend(own.iter().flat_map(|own| &own.parameters).map(|parameter| self.parameter(parameter)));
        self.argument_order(&parameters);
        self.use_parameters(&parameters);
        let ((), scope) = self.in_scope(Scope::new(""), |checker| {
            [shared].into_iter().chain(own).for_each(|command| checker.steps(&command.steps));
        });
        let (body, ty) = scope.frame.finish();
        self.require_ranked(ty.required().field("verdict").unwrap_or(Type::None).required());
        let verdicts = match ty.required().field("verdict").as_ref().map(Type::required) {
            Some(Type::Enum(values)) => values.to_vec(),
            Some(Type::Grade(scale)) => scale.grades.iter().map(|grade| grade.name.as_str().into()).collect(),
            _ => Vec::new(),
        };
        Command {
            name: own.map(|own| own.name.text.clone()),
            about: own.and_then(|own| own.about.clone()),
            is_default: own.is_none_or(|own| own.is_default),
            parameters,
            body,
            verdicts,
            has_findings: ty.required().field("findings").is_some(),
            effect_switches: mem::take(&mut self.effect_switches),
        }
    }

    fn parameter(&mut self, parameter: &ast::Parameter) -> Parameter {
        let ast::Parameter { input, is_flag, help, env, is_file, default_file, optional_values, min, max } = parameter;
        let mut ty = self.type_named(&input.ty);
        self.note_choice(&ty);
        if matches!(innermost(&ty), Type::Record(_) | Type::Change) {
            self.error(&input.ty.name.span, format!("a `{ty}` cannot be typed on a command line"))
                .hint("use text, a number, `bool`, a scale, `persona`, `lane`, or a list of one of them");
        }
        if *is_file && *innermost(&ty) != Type::String {
            self.error(&input.ty.name.span, "with `file=#true` the value is text").hint("make its type `string`");
        }
        let default = match (&input.default, &ty) {
            (Some(default), _) => Some(self.constant_of(default, &ty).unwrap_or(Value::from(()))),
            (None, Type::Bool) if *is_flag => Some(false.into()),
            (None, Type::List(_)) => Some(Vec::<Value>::new().into()),
            (None, Type::Optional(_)) => Some(().into()),
            (None, _) if *is_flag => {
                ty = ty.optional();
                Some(().into())
            }
            (None, _) => None,
        };
        let optional_values = optional_values.as_ref().and_then(|pattern| self.value_pattern(pattern, *is_flag, &ty));
        Parameter {
            name: input.name.text.clone(),
            key: identifier(&input.name.text),
            span: input.name.span.clone(),
            is_flag: *is_flag,
            ty,
            default,
            help: help.clone(),
            env: env.clone(),
            is_file: *is_file,
            default_file: default_file.clone(),
            optional_values,
            min: *min,
            max: *max,
        }
    }

    fn value_pattern(&mut self, pattern: &Name, is_flag: bool, ty: &Type) -> Option<Regex> {
        if !(is_flag && matches!(ty, Type::Optional(given) if matches!(**given, Type::List(_)))) {
            self.error(&pattern.span, "`optional-values=` is for a flag that is an optional list")
                .hint("make its type \"[string]?\", which is `none` without the flag and `[]` when it stands alone");
        }
        let whole_word = Regex::new(&format!("^(?:{})$", pattern.text));
        if whole_word.is_err() {
            self.error(&pattern.span, "this is no regular expression").hint("write one such as \"[0-9a-f]+\"");
        }
        whole_word.ok()
    }

    /// Words go to the args in order, which must leave no doubt.
    fn argument_order(&mut self, parameters: &[Parameter]) {
        let arguments: Vec<&Parameter> = parameters.iter().filter(|parameter| !parameter.is_flag).collect();
        for [first, next] in arguments.array_windows() {
            let why = match first.ty.required() {
                Type::List(_) => "takes all remaining words",
                _ if first.default.is_some() && next.default.is_none() => "may be left out",
                _ => continue,
            };
            self.error(&next.span, format!("`{}` cannot follow `{}`, which {why}", next.name, first.name))
                .hint("swap them, or make one a `flag`");
        }
    }

    fn expansion(&mut self, alias: &ast::Alias, commands: &[Command]) -> Vec<String> {
        let span = &alias.expansion.span;
        let words = shlex::split(&alias.expansion.text).unwrap_or_default();
        let Some(first) = words.first() else {
            self.error(span, "these words cannot be read").hint("write them as on a command line, closing every quote");
            return words;
        };
        let names = || commands.iter().filter_map(|command| command.name.as_ref());
        let takes_word = |command: &&Command| first.starts_with('-') || command.parameters.iter().any(|it| !it.is_flag);
        let is_misspelt = crate::util::suggest::closest(first, names()).is_some();
        let named = commands.iter().find(|command| command.name.as_ref() == Some(first));
        let Some(command) =
            named.or(commands.iter().find(|command| command.is_default && !is_misspelt).filter(takes_word))
        else {
            self.error(span, format!("unknown command `{first}`")).suggest(first, names());
            return words;
        };
        let flags =
            || command.parameters.iter().filter(|parameter| parameter.is_flag).map(|flag| format!("--{}", flag.name));
        for word in words.iter().filter(|word| word.starts_with("--")).filter_map(|word| word.split('=').next()) {
            if !flags().any(|flag| flag == word) {
                self.error(span, format!("unknown flag `{word}`")).suggest(word, flags());
            }
        }
        words
    }
}
