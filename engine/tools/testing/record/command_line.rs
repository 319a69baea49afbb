//! Builds a recorded test's command line. The test lacks the run's settings and environment, so values are explicit.

use crate::language::compiler::program::Parameter;
use crate::language::expr::{Type, Value, value};
use crate::runtime::app::Session;

#[derive(Default)]
pub struct CommandLine {
    pub words: Vec<String>,
    /// The files that the words name, with their texts.
    pub files: Vec<(String, String)>,
}

impl CommandLine {
    pub fn of(session: &Session) -> Self {
        let command = session.command();
        let invocation = &session.invocation;
        let options = &session.options;
        let given = |parameter: &Parameter| value::field(&invocation.args, &parameter.key);
        let is_set = |it: &&Parameter| invocation.typed.contains(&it.key) || it.default != Some(given(it));
        let (flags, args): (Vec<_>, Vec<_>) = command.parameters.iter().partition(|parameter| parameter.is_flag);

        let mut all = Self { words: command.name.iter().cloned().collect(), ..Self::default() };
        for flag in flags.into_iter().filter(is_set) {
            let name = &flag.name;
            let given = given(flag);
            let values = match flag.ty.required() {
                Type::Bool if !given.is_none() => vec![format!("--{}{name}", if given.is_true() { "" } else { "no-" })],
                Type::List(_) if given.len() == Some(0) => vec![format!("--{name}=")],
                _ => all.values(flag, &given).iter().map(|word| format!("--{name}={word}")).collect(),
            };
            all.words.extend(values);
        }
        all.words.extend(options.fail_on.iter().map(|verdict| format!("--fail-on={verdict}")));
        all.words.extend(options.answers.yes.iter().map(|name| format!("--yes={name}")));
        all.words.extend(options.answers.deny.iter().map(|name| format!("--deny={name}")));
        all.words.extend(options.answers.values.iter().map(|(name, text)| format!("--answer={name}={text}")));

        let count = args.iter().rposition(is_set).map_or(0, |last| last + 1);
        let values: Vec<_> = args.iter().take(count).flat_map(|arg| all.values(arg, &given(arg))).collect();
        all.words.extend((!values.is_empty()).then(|| "--".into()).into_iter().chain(values));
        all
    }

    fn values(&mut self, parameter: &Parameter, given: &Value) -> Vec<String> {
        let word = |item: &Value| {
            if !parameter.is_file {
                return value::to_text(item);
            }
            let path = format!(".moot/recorded/{}-{}", parameter.name, self.files.len() + 1);
            self.files.push((path.clone(), value::to_text(item)));
            path
        };
        value::items(given).unwrap_or_else(|_| vec![given.clone()]).iter().map(word).collect()
    }
}
