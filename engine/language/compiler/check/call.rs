//! `action` and `call`. A formation is checked anew for each different way in which it is called.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Checker;
use super::coerce::innermost;
use super::expression::Typed;
use super::frame::Origin;
use super::scope::{Publishing, Scope};
use super::step::Built;
use crate::language::compiler::Effect;
use crate::language::compiler::ast;
use crate::language::compiler::files;
use crate::language::compiler::link::Declared;
use crate::language::compiler::program::{Action, Block, Call, Consent, StepKind};
use crate::language::expr::value::identifier;
use crate::language::expr::{Type, Value};
use crate::language::syntax::{Entry, Name};

/// Calls that each pass different types could otherwise multiply without end.
const MAX_INSTANCES: usize = 1_000;
const SHAPE: &str = "shape";

type Formation = Declared<ast::Formation>;

#[derive(Default)]
pub struct Formations {
    /// For the args and flags of the command being checked.
    pub instances: HashMap<String, Vec<(Site, Instance)>>,
    checked: HashSet<String>,
    open: Vec<String>,
}

/// All that a formation's check depends on.
#[derive(PartialEq)]
pub struct Site {
    inputs: Vec<(Type, Origin, bool)>,
    publishing: Publishing,
    is_rehearsal: bool,
}

#[derive(Clone)]
pub struct Instance {
    body: Arc<Block>,
    ty: Type,
    origin: Origin,
    publishes: bool,
    effect_switches: BTreeSet<String>,
    /// How many levels of blocks it has, with those of the formations that it calls.
    levels: usize,
}

impl Checker<'_> {
    pub(super) fn action(&mut self, step: &ast::Step, action: &ast::Invocation) -> Built {
        self.offer_actions(action);
        let catalog = self.catalog;
        let target = &action.target;
        let Some(signature) = catalog.get(target.text.as_str()) else {
            self.error(&target.span, format!("unknown action `{}`", target.text)).suggest(&target.text, catalog.keys());
            return self.unknown_target(step, action);
        };
        let fields = &signature.inputs.fields;
        let given =
            self.match_inputs(action, fields.iter().map(|(key, field)| (key.clone(), !Type::None.fits(&field.ty))));
        let inputs = fields.iter().zip(given).map(|((key, field), entry)| match entry {
            Some(entry) => {
                let Typed { expr, origin, .. } = self.value_of(entry, &field.ty);
                // A repository's configuration cannot name a program.
                self.effect_switches.extend(origin.switches.into_iter().filter(|_| signature.effect == Effect::Run));
                (key.clone(), expr)
            }
            None => (key.clone(), Typed::constant(Value::from(()), Type::None, &target.span).expr),
        });
        let checked = Action { signature: signature.clone(), inputs: inputs.collect() };
        if signature.effect == Effect::Publish {
            self.require_shown(target, &checked);
        }
        let built = Built::new(StepKind::Action(checked), signature.output.clone());
        Built { is_fence: signature.effect > Effect::Read, effect: signature.effect, ..built }
    }

    pub(super) fn call(&mut self, step: &ast::Step, call: &ast::Invocation) -> Built {
        self.offer_formations(call);
        let formations = &self.linked.formations;
        let namespace = self.scope.namespace.clone();
        let target = &call.target;
        let Some(formation) = formations.get(&namespace, &target.text) else {
            let diagnostic = self.error(&target.span, format!("unknown formation `{}`", target.text));
            diagnostic.suggest(&target.text, formations.names(&namespace));
            if let Some(file) = files::standard_file_with(&target.text) {
                diagnostic.hint(format!("add `import \"{file}\"`"));
            }
            diagnostic.hint.get_or_insert_with(|| "declare it, or import the file that does".into());
            return self.unknown_target(step, call);
        };
        self.uses.link(&target.span, &formation.name.span);
        let declared = &formation.item.inputs;
        let is_required = |input: &ast::Input| input.default.is_none() && !input.ty.name.text.ends_with('?');
        let given =
            self.match_inputs(call, declared.iter().map(|input| (identifier(&input.name.text), is_required(input))));
        let inputs: Vec<Typed> =
            declared.iter().zip(given).map(|(input, entry)| self.input(formation, input, entry)).collect();

        let site = Site {
            inputs: inputs
                .iter()
                .map(|input| (input.ty.clone(), input.origin.clone(), input.expr.is_settled))
                .collect(),
            publishing: match self.scope.publishing {
                Publishing::Confirmed { .. } => Publishing::ConfirmedByCaller,
                other => other,
            },
            is_rehearsal: self.is_rehearsal,
        };
        let Some(Instance { body, ty, origin, publishes, .. }) = self.instance(formation, site, target) else {
            return Built::invalid(step);
        };
        self.scope.publishes |= publishes;
        let built = Built::around(&body, ty);
        let inputs = inputs.into_iter().map(|input| input.expr).collect();
        Built { origin, ..built(StepKind::Call(Call { formation: target.text.clone(), inputs, body })) }
    }

    fn unknown_target(&mut self, step: &ast::Step, invocation: &ast::Invocation) -> Built {
        for (_, entry) in &invocation.inputs {
            self.value(entry);
        }
        Built::invalid(step)
    }

    /// What is given for each `(key, is_required)`.
    fn match_inputs<'i>(
        &mut self,
        invocation: &'i ast::Invocation,
        declared: impl Iterator<Item = (String, bool)>,
    ) -> Vec<Option<&'i Entry>> {
        let target: _ = &invocation.target;
        let declared: Vec<(String, bool)> = declared.collect();
        let spelled: Vec<String> = declared.iter().map(|(key, _)| key.replace('_', "-")).collect();
        let mut given = vec![None; declared.len()];
        let mut meant = Vec::new();
        for (name, entry) in &invocation.inputs {
            match declared.iter().position(|(key, _)| *key == identifier(&name.text)) {
                Some(position) => given[position] = Some(entry),
                None => {
                    self.value(entry);
                    meant.extend(crate::util::suggest::closest(&name.text, &spelled));
                    let known = spelled.iter().map(String::as_str).chain(["when", "timeout", "on-fail"]);
                    self.error(&name.span, format!("`{}` has no input `{}`", target.text, name.text))
                        .suggest(&name.text, known);
                }
            }
        }
        for (((_, is_required), key), entry) in declared.iter().zip(&spelled).zip(&given) {
            if *is_required && entry.is_none() && !meant.contains(&key) {
                self.error(&target.span, format!("`{}` needs `{key}=`", target.text))
                    .hint(format!("add `{key}=$VALUE`"));
            }
        }
        given
    }

    /// The value of a formation's input, with the type that its body sees.
    fn input(&mut self, formation: &Formation, input: &ast::Input, given: Option<&Entry>) -> Typed {
        let (declared, default) = self.idle(given.is_some(), |checker| checker.declared_input(formation, input));
        let Some(entry) = given else { return Typed { ty: declared, ..default } };
        if self.takes_shape(formation, input) {
            return self.shape_argument(entry);
        }
        let mut typed = self.value_of(entry, &declared);
        // A record keeps the fields that it has beyond the declared ones.
        if declared != Type::Any && !matches!(innermost(&typed.ty), Type::Record(_)) {
            typed.ty = declared;
        } else if matches!(declared, Type::Optional(_)) {
            typed.ty = typed.ty.optional();
        }
        typed
    }

    fn declared_input(&mut self, formation: &Formation, input: &ast::Input) -> (Type, Typed) {
        let takes_shape = self.takes_shape(formation, input);
        let check = |checker: &mut Self| {
            if takes_shape {
                let default = input.default.as_ref().map(|default| checker.shape_argument(default));
                let default = default.unwrap_or_else(|| Typed::invalid(&input.name.span));
                return (default.ty.clone(), default);
            }
            let ty = checker.type_named(&input.ty);
            let default = input.default.as_ref().map(|default| checker.value_of(default, &ty));
            (ty, default.unwrap_or_else(|| Typed::constant(Value::from(()), Type::None, &input.name.span)))
        };
        self.in_scope(Scope::new(&formation.namespace), check).0
    }

    /// Whether the input is declared as a `shape`, and no type of the formation's own has that name.
    fn takes_shape(&self, formation: &Formation, input: &ast::Input) -> bool {
        let linked = self.linked;
        let namespace = &formation.namespace;
        input.ty.name.text == SHAPE
            && linked.shapes.get(namespace, SHAPE).is_none()
            && linked.scales.get(namespace, SHAPE).is_none()
            && linked.formations.get(namespace, SHAPE).is_none()
    }

    /// A shape that is passed by its name. Only its type matters: nothing is left of it when the workflow runs.
    fn shape_argument(&mut self, entry: &Entry) -> Typed {
        let Some(name) = entry.value.as_string().filter(|name| !name.starts_with(['$', '{'])) else {
            self.error(&entry.span, "a shape is passed by its name").hint("write the name alone, without `$` or `{{`");
            return Typed::invalid(&entry.span);
        };
        match self.record_named(&Name { text: name.into(), span: entry.span.clone() }) {
            Some(record) => Typed::constant(Value::from(()), Type::Record(record), &entry.span),
            None => Typed::invalid(&entry.span),
        }
    }

    /// A formation checked with the declared types of its inputs, trusting that its caller will have asked.
    pub(super) fn on_its_own(&mut self, formation: &Formation, mention: &Name) -> Type {
        if self.is_recursive(formation, mention) {
            return Type::Any;
        }
        self.formations.open.push(formation.name.text.clone());
        let trusted = Origin { consent: Some(Consent::Any(Vec::new())), ..Origin::default() };
        let inputs =
            formation.item.inputs.iter().map(|input| (self.declared_input(formation, input).0, trusted.clone(), true));
        let site = Site {
            inputs: inputs.collect(),
            publishing: Publishing::ConfirmedByCaller,
            is_rehearsal: self.is_rehearsal,
        };
        self.formations.open.pop();
        self.instance(formation, site, mention).map_or(Type::Any, |instance| instance.ty)
    }

    pub(super) fn uncalled_formations(&mut self) -> Vec<Arc<Block>> {
        self.args = Type::Any;
        self.formations.instances.clear();
        let mut bodies = Vec::new();
        for formation in self.linked.formations.iter() {
            if !self.formations.checked.contains(&formation.name.text) {
                self.on_its_own(formation, &formation.name);
                let newest = self.formations.instances.get(&formation.name.text).and_then(|all| all.last());
                bodies.extend(newest.map(|(_, instance)| instance.body.clone()));
            }
        }
        bodies
    }

    fn is_recursive(&mut self, formation: &Formation, mention: &Name) -> bool {
        let name = &formation.name.text;
        let open = &self.formations.open;
        let Some(start) = open.iter().position(|open| open == name) else { return false };
        let message = format!("a formation cannot be recursive: {} → {name}", open[start..].join(" → "));
        self.diagnostics.error(&mention.span, message).hint("use `repeat` to do something again");
        true
    }

    fn instance(&mut self, formation: &Formation, site: Site, mention: &Name) -> Option<Instance> {
        let name = &formation.name.text;
        let earlier = self.formations.instances.get(name).map_or(&[][..], Vec::as_slice);
        if let Some((_, instance)) = earlier.iter().find(|(earlier, _)| *earlier == site) {
            self.effect_switches.extend(instance.effect_switches.iter().cloned());
            return Some(instance.clone()).filter(|instance| self.may_nest(instance.levels, &mention.span));
        }
        if earlier.len() >= MAX_INSTANCES {
            let message = format!("`{name}` is called in more than {MAX_INSTANCES} different ways");
            self.error(&mention.span, message).hint("pass it values of the types that it declares");
            return None;
        }
        if self.is_recursive(formation, mention) {
            return None;
        }

        let mut scope = Scope::new(&formation.namespace);
        scope.publishing = site.publishing;
        for (input, (ty, origin, is_settled)) in formation.item.inputs.iter().zip(&site.inputs) {
            let name = identifier(&input.name.text);
            let mut ty = ty.clone();
            if self.takes_shape(formation, input) {
                scope.shapes.insert(name.clone(), std::mem::replace(&mut ty, Type::None));
            }
            scope.frame.declare_local(name, &input.name.span, ty, origin.clone(), *is_settled);
        }
        self.formations.open.push(name.clone());
        let outer_deepest = std::mem::replace(&mut self.deepest, self.depth);
        let outer_switches = std::mem::take(&mut self.effect_switches);
        let ((), scope) = self.in_scope(scope, |checker| checker.steps(&formation.item.steps));
        let effect_switches = self.effect_switches.clone();
        self.effect_switches.extend(outer_switches);
        let levels = self.deepest - self.depth;
        self.deepest = self.deepest.max(outer_deepest);
        self.formations.open.pop();

        let (origin, (body, ty)) = (scope.frame.origin(), scope.frame.finish());
        let instance =
            Instance { body: Arc::new(body), ty, origin, publishes: scope.publishes, effect_switches, levels };
        if !site.is_rehearsal {
            self.formations.checked.insert(name.clone());
        }
        self.formations.instances.entry(name.clone()).or_default().push((site, instance.clone()));
        Some(instance)
    }
}
