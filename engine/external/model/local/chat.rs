//! Turns a request into tokens with the model's own chat template.

use std::cmp::Reverse;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, Value, context};
use regex::{Captures, Regex};

use super::error::Fallible;
use super::vocabulary::Vocabulary;
use crate::external::model::{Message, Request};

const TEMPLATE_FUEL: u64 = 10_000_000;
/// A placeholder for a turn's text is the turn's index between two of these characters.
const MARK: char = '\u{f8ff}';

pub struct Turn {
    role: &'static str,
    pub text: String,
}

pub fn turns(request: &Request) -> Vec<Turn> {
    let question: Vec<&str> = request.opening_blocks().map(|(text, _)| text).collect();
    let mut turns = Vec::new();
    if !request.preamble.is_empty() {
        turns.push(Turn { role: "system", text: request.preamble.to_string() });
    }
    turns.push(Turn { role: "user", text: question.join("\n\n") });
    turns.extend(request.history.iter().map(|message| match message {
        Message::User(text) => Turn { role: "user", text: text.clone() },
        Message::Assistant(reply) => Turn { role: "assistant", text: reply.text.clone() },
        Message::ToolResults(results) => {
            let texts: Vec<_> = results.iter().map(|result| format!("{}: {}", result.call.name, result.text)).collect();
            Turn { role: "user", text: texts.join("\n\n") }
        }
    }));
    turns
}

pub struct Chat {
    environment: Environment<'static>,
    vocabulary: Arc<Vocabulary>,
    control: Regex,
    placeholder: Regex,
}

impl Chat {
    pub fn new(template: String, bos: String, eos: String, vocabulary: Arc<Vocabulary>) -> Fallible<Self> {
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_fuel(Some(TEMPLATE_FUEL));
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |message: String| -> Result<Value, Error> {
            Err(Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_global("bos_token", bos);
        environment.add_global("eos_token", eos);
        environment.add_template_owned("chat template", template)?;
        let mut controls: Vec<_> = vocabulary.controls.keys().map(|token_bytes| regex::escape(token_bytes)).collect();
        controls.sort_by_key(|pattern| Reverse(pattern.len()));
        let control = Regex::new(&controls.join("|"))?;
        let placeholder = Regex::new(&format!("{MARK}([0-9]+){MARK}"))?;
        Ok(Self { environment, vocabulary, control, placeholder })
    }

    /// The template is rendered with placeholders instead of the texts, so that no text can inject a control token.
    pub fn encode(&self, turns: &[Turn]) -> Fallible<Vec<u32>> {
        let layout = self.render_template(turns)?;
        let mut controls = self.control.find_iter(&layout);
        let mut tokens = Vec::new();
        for between in self.control.split(&layout) {
            let text = self.placeholder.replace_all(between, |found: &Captures| {
                found[1].parse().ok().and_then(|index: usize| turns.get(index)).map_or("", |turn| &turn.text)
            });
            tokens.extend(self.vocabulary.encode(&text)?);
            tokens.extend(controls.next().and_then(|control| self.vocabulary.controls.get(control.as_str())));
        }
        Ok(tokens)
    }

    fn render_template(&self, turns: &[Turn]) -> Fallible<String> {
        let placeholder = |index| format!("{MARK}{index}{MARK}");
        let render = |messages: &[(&str, String)]| -> Fallible<String> {
            let messages =
                messages.iter().map(|(role, content)| context! { role => *role, content => content.as_str() });
            let messages: Value = messages.collect();
            let layout = (self.environment.get_template("chat template")?)
                .render(context! { messages, add_generation_prompt => true, enable_thinking => false })?;
            let whole = (0..turns.len()).all(|index| layout.contains(&placeholder(index)));
            if whole { Ok(layout) } else { Err("its chat template leaves out part of the conversation".into()) }
        };
        let messages: Vec<_> = turns.iter().enumerate().map(|(index, turn)| (turn.role, placeholder(index))).collect();
        render(&messages).or_else(|error| match messages.as_slice() {
            // Some templates reject or drop a system turn, so merge it into the first user turn.
            [("system", system), (_, user), rest @ ..] => {
                render(&[&[("user", format!("{system}\n\n{user}"))], rest].concat())
            }
            _ => Err(error),
        })
    }
}
