//! The `Action` trait, with which an embedding program adds actions of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Error;
use crate::language::compiler::{self, Signature};
use crate::language::expr::{RecordKind, Type};
use crate::language::syntax::Source;
use crate::runtime::actions::Custom;
use crate::runtime::app;

/// The prefix of every custom action. No built-in action will ever start with it.
const PREFIX: &str = "app.";

/// An operation of your own for a workflow's `action` step. [`register`] makes it known.
///
/// ```
/// # #[derive(serde::Deserialize)] struct Input { text: String }
/// # #[derive(serde::Serialize)] struct Output { words: usize }
/// struct Count;
///
/// impl moot::Action for Count {
///     const NAME: &str = "app.count";
///     const ABOUT: &str = "Counts the words of a text.";
///     const EFFECT: moot::Effect = moot::Effect::Read;
///     const SHAPES: &str = "shape input { text string }; shape output { words int }";
///     type Input = Input;
///     type Output = Output;
///
///     fn run(&self, input: Input, _: &moot::Context) -> Result<Output, Box<dyn std::error::Error + Send + Sync>> {
///         Ok(Output { words: input.text.split_whitespace().count() })
///     }
/// }
///
/// moot::register(Count)?;
/// # Ok::<(), moot::Error>(())
/// ```
pub trait Action: Send + Sync + 'static {
    /// The action's name in workflows: `app.` and then a name, as in `app.owners`.
    const NAME: &str;
    /// The action's description for `moot reference`, in a sentence or two.
    const ABOUT: &str;
    /// What the action may change.
    const EFFECT: Effect;
    /// Whether a resumed run may call it again after a call was cut off or failed. If not, that run fails, so that
    /// nothing is done twice. A read is always repeated.
    const CAN_REPEAT: bool = false;
    /// KDL that declares `shape input` and `shape output`, and any shapes and scales that they use. Workflows are
    /// checked against them, and a field's `about=` is its reference text.
    const SHAPES: &str;
    /// The inputs, deserialized from the `input` shape. A field `a-b` arrives as `a_b`, and one that is left out as null.
    type Input: DeserializeOwned;
    /// The result. It must serialize to the `output` shape, or the step fails.
    type Output: Serialize;

    /// Does the work, on a thread that may block. Several calls may be under way at once, and one that has begun is not
    /// stopped by a timeout. An error or a panic fails the step.
    fn run(
        &self,
        input: Self::Input,
        context: &Context,
    ) -> Result<Self::Output, Box<dyn std::error::Error + Send + Sync>>;
}

/// What an [`Action`] may change, which decides when it runs and who is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// The action changes nothing, and runs in parallel with other steps.
    Read,
    /// The action changes local files. It waits for all steps above it, and all steps below wait for it.
    Edit,
    /// Other people can see what the action does. It must stand in a `confirm`, which shows its inputs; secrets in them are hidden.
    /// `moot test` never runs it.
    Publish,
}

/// What an [`Action`] knows of the run that calls it.
#[derive(Debug)]
pub struct Context {
    dir: PathBuf,
}

impl Context {
    /// The folder that the run works in: the current folder, the one that `-C` names, or a test's fixture.
    pub fn dir(&self) -> &Path {
        &self.dir
    }
}

/// Adds an action for the rest of the process. Call it before [`main`](crate::main) or [`run`](crate::run).
///
/// # Errors
///
/// If its name is taken or not of the form `app.NAME`, or its shapes have an error.
pub fn register<A: Action>(action: A) -> Result<(), Error> {
    let signature = Arc::new(signature::<A>().map_err(Error::new)?);
    let work = Arc::new(move |inputs, dir| {
        let input = serde_json::from_value(inputs)
            .map_err(|error| format!("`{}` cannot read what its `input` shape allows: {error}", A::NAME))?;
        let output = action.run(input, &Context { dir }).map_err(|error| error.to_string())?;
        serde_json::to_value(output).map_err(|error| error.to_string())
    });
    match (Custom { signature, work, can_repeat: A::CAN_REPEAT }).register() {
        true => Ok(()),
        false => Err(Error::new(invalid::<A>("is registered twice", "give each action a name of its own"))),
    }
}

fn signature<A: Action>() -> Result<Signature, app::Error> {
    if !A::NAME.strip_prefix(PREFIX).is_some_and(|name| name.split('.').all(compiler::is_valid_name)) {
        return Err(invalid::<A>("has no valid name", "write `app.` and then a name, as in `app.owners`"));
    }
    let mut shapes = compiler::shapes(Source::new(A::NAME, A::SHAPES))?;
    let (Some(Type::Record(inputs)), Some(Type::Record(output))) = (shapes.remove("input"), shapes.remove("output"))
    else {
        return Err(invalid::<A>("lacks a shape", "declare `shape input { … }` and `shape output { … }` in SHAPES"));
    };
    if let Some(name) = inputs.fields.keys().find(|name| compiler::is_step_property(name)) {
        return Err(invalid::<A>(&format!("has the input `{name}`, a property of every step"), "choose another name"));
    }
    let output = Type::Record(output);
    if is_grounded(&output) {
        let hint = "only an agent's answer is grounded; declare a shape with the fields that you need";
        return Err(invalid::<A>("yields a `finding` or a `citation`", hint));
    }
    let effect = match A::EFFECT {
        Effect::Read => compiler::Effect::Read,
        Effect::Edit => compiler::Effect::Edit,
        Effect::Publish => compiler::Effect::Publish,
    };
    Ok(Signature { name: A::NAME, about: A::ABOUT, effect, inputs, output, facts: compiler::Facts::DEFAULT })
}

fn is_grounded(ty: &Type) -> bool {
    match ty {
        Type::List(inner) | Type::Optional(inner) => is_grounded(inner),
        Type::Record(it) => it.kind != RecordKind::Plain || it.fields.values().any(|field| is_grounded(&field.ty)),
        _ => false,
    }
}

fn invalid<A: Action>(problem: &str, hint: &str) -> app::Error {
    app::Error::usage(format!("the action `{}` {problem}", A::NAME), hint.to_owned())
}
