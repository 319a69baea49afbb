//! A plain top-to-bottom interpreter, which shares no code with the executor. It also works out when each step would
//! end if nothing held it back but its references and the fences.

use std::collections::HashMap;

use super::script::{Body, Kind, Step, Sum};
use super::world::{Behaviour, Observed, Seeds, TIMEOUT};

pub fn interpret(workflow: &Body, seeds: Seeds) -> Observed {
    let mut interpreter = Interpreter { seeds, trace: Vec::new() };
    let mut block = Block::default();
    let ending = match interpreter.body(workflow, &mut block) {
        Ok(result) => format!("result {}", result.unwrap()),
        Err(Exit::Failed(step) | Exit::Limit(step)) => format!("failed {step}"),
        Err(Exit::Ended(how)) => how,
        Err(Exit::Break) => unreachable!("only a loop holds one"),
    };
    Observed { trace: interpreter.trace, ending, millis: block.end }
}

struct Interpreter {
    seeds: Seeds,
    trace: Vec<String>,
}

enum Exit {
    Break,
    Failed(String),
    Limit(String),
    Ended(String),
}

#[derive(Clone, Default)]
struct Block {
    /// Empty, or with a final `/`.
    path: String,
    values: HashMap<String, i64>,
    ready: HashMap<String, u64>,
    /// No later step starts before this time.
    barrier: u64,
    /// The time at which all steps so far have ended.
    end: u64,
}

impl Block {
    fn inside(&self, path: String, start: u64, locals: impl IntoIterator<Item = (String, i64)>) -> Self {
        let values = self.values.clone().into_iter().chain(locals).collect();
        Self { path: path + "/", values, ready: HashMap::new(), barrier: start, end: start }
    }

    fn value(&self, sum: &Sum) -> i64 {
        (sum.0 + sum.1.iter().filter_map(|term| self.values.get(&term.name)).sum::<i64>()) % 7
    }

    fn holds(&self, condition: Option<&Sum>) -> bool {
        condition.is_none_or(|sum| self.value(sum) % 2 == 1)
    }

    fn ends(&mut self, name: &str, time: u64) {
        self.ready.entry(name.into()).and_modify(|ready| *ready = time.max(*ready)).or_insert(time);
        self.end = self.end.max(time);
    }
}

impl Interpreter {
    /// Returns `None` after a `break`.
    fn body(&mut self, body: &Body, block: &mut Block) -> Result<Option<i64>, Exit> {
        match self.steps(&body.steps, block, true, 0) {
            Err(Exit::Break) => Ok(None),
            other => other.map(|()| Some(block.value(&body.result))),
        }
    }

    fn steps(&mut self, steps: &[Step], block: &mut Block, is_open: bool, opened: u64) -> Result<(), Exit> {
        steps.iter().try_for_each(|step| self.step(step, block, is_open, opened))
    }

    fn step(&mut self, step: &Step, block: &mut Block, is_open: bool, opened: u64) -> Result<(), Exit> {
        let terms = sums(step, false).into_iter().flat_map(|sum| &sum.1);
        let inputs = terms.filter_map(|term| block.ready.get(term.name.trim_start_matches("errors."))).copied();
        let mut clock = inputs.chain([opened, if is_fence(step) { block.end } else { block.barrier }]).max().unwrap();
        let gaps = self.gaps();
        let is_wanted = is_open && block.holds(step.when.as_ref());
        let outcome = match &step.kind {
            _ if is_wanted => self.perform(step, block, &mut clock).map(Some),
            Kind::Vote(items) if is_open => Ok(Some(items.iter().map(|item| block.value(item)).sum())),
            _ => Ok(None),
        };
        block.ends(&step.name, clock);
        if is_fence(step) || matches!(step.kind, Kind::Break) {
            block.barrier = clock;
        }
        match outcome {
            Ok(value) => block.values.extend(value.map(|value| (step.name.clone(), value))),
            Err(Exit::Failed(path)) if step.continues => {
                self.trace.push(format!("gap {path}"));
                block.values.insert(format!("errors.{}", step.name), 1);
            }
            Err(exit) => return Err(exit),
        }
        if step.kind.is_fallible() {
            *block.values.entry("gaps".into()).or_default() += self.gaps() - gaps;
            block.ends("gaps", clock);
        }
        let is_yes = block.values.get(&step.name) == Some(&1);
        match &step.kind {
            Kind::Confirm(steps) => self.steps(steps, block, is_yes, clock),
            Kind::When(_, then, otherwise) => {
                self.steps(then, block, is_yes, clock)?;
                self.steps(otherwise, block, is_wanted && !is_yes, clock)
            }
            _ => Ok(()),
        }
    }

    fn perform(&mut self, step: &Step, block: &Block, clock: &mut u64) -> Result<i64, Exit> {
        let path = format!("{}{}", block.path, step.name);
        let start = *clock;
        let locals = |item, carry| [(format!("{}_x", step.name), item), (format!("{}_c", step.name), carry)];
        let mut total = 0;
        match &step.kind {
            Kind::Agent(sum) | Kind::Action("read", sum) => total = self.leaf(step, path, block.value(sum), clock)?,
            Kind::Action(action, sum) => {
                self.trace.push(format!("{action} {path} {}", block.value(sum)));
                total = self.leaf(step, path, block.value(sum), clock)?;
            }
            Kind::Let(sum) => total = block.value(sum),
            Kind::Gate(sum) | Kind::When(sum, ..) => total = block.value(sum) % 2,
            Kind::Print(sum) => self.trace.push(format!("print {}", block.value(sum))),
            Kind::Confirm(_) => {
                self.trace.push(format!("ask {path}"));
                total = self.seeds.says_yes(&path).into();
            }
            Kind::Vote(items) => {
                for (index, item) in items.iter().map(|item| block.value(item)).enumerate() {
                    let mut odd = 0;
                    for voter in ["a", "b"] {
                        let mut own_clock = start;
                        let choice = self.leaf(step, format!("{path}[{index}]/{voter}"), item, &mut own_clock);
                        *clock = own_clock.max(*clock);
                        match choice {
                            Err(Exit::Failed(voter)) => self.trace.push(format!("gap {voter}")),
                            choice => odd += choice? % 2,
                        }
                    }
                    total += if odd == 2 { 0 } else { item };
                }
            }
            Kind::Call(sum, body) => {
                let mut inner = Block::default().inside(path, start, locals(block.value(sum), 0));
                total = self.turn(body, &mut inner, clock)?.unwrap();
            }
            Kind::Each { items, filter, carry, body } => {
                let in_turn = carry.is_some() || holds(&body.steps, is_fence) || holds(&body.steps, is_break);
                let mut carried = carry.as_ref().map_or(0, |carry| block.value(carry));
                for (index, item) in items.iter().enumerate() {
                    let start = if in_turn { *clock } else { start };
                    let mut inner = block.inside(format!("{path}[{index}]"), start, locals(block.value(item), carried));
                    if inner.holds(filter.as_ref()) {
                        let Some(result) = self.turn(body, &mut inner, clock)? else { break };
                        total += result;
                        carried = result;
                    }
                }
            }
            Kind::Repeat { max, until, carry, body } => {
                let mut carried = block.value(carry);
                for round in (1..).take(*max) {
                    let mut inner = block.inside(format!("{path}[{round}]"), *clock, locals(round, carried));
                    let gaps = self.gaps();
                    total += 1;
                    let Some(result) = self.turn(body, &mut inner, clock)? else { break };
                    total += result;
                    carried = result;
                    inner.values.extend(locals(round, carried));
                    if self.gaps() == gaps && inner.holds(Some(until)) {
                        total += 3;
                        break;
                    }
                }
                total += carried;
            }
            Kind::Break => return Err(Exit::Break),
            Kind::End(keyword) => {
                self.trace.extend((*keyword == "stop").then(|| format!("print {}", step.name)));
                return Err(Exit::Ended(format!("{keyword} {}", step.name)));
            }
        }
        Ok(total)
    }

    fn turn(&mut self, body: &Body, block: &mut Block, clock: &mut u64) -> Result<Option<i64>, Exit> {
        let result = self.body(body, block);
        *clock = block.end.max(*clock);
        result
    }

    fn leaf(&self, step: &Step, path: String, input: i64, clock: &mut u64) -> Result<i64, Exit> {
        let (behaviour, millis) = self.seeds.of(&path, input);
        let is_late = step.has_timeout && millis > TIMEOUT;
        *clock += if is_late { TIMEOUT } else { millis };
        match behaviour {
            Behaviour::Gives(value) if !is_late => Ok(value),
            Behaviour::SpendsTheBudget if !is_late => Err(Exit::Limit(path)),
            _ => Err(Exit::Failed(path)),
        }
    }

    fn gaps(&self) -> i64 {
        self.trace.iter().filter(|line| line.starts_with("gap")).map(|_| 1).sum()
    }
}

/// Whether a block has a matching step, not counting nested loops and calls.
fn holds(steps: &[Step], is_such: fn(&Step) -> bool) -> bool {
    steps.iter().any(|step| is_such(step) || guarded(step).any(|steps| holds(steps, is_such)))
}

fn guarded(step: &Step) -> impl Iterator<Item = &Vec<Step>> {
    match &step.kind {
        Kind::When(_, then, otherwise) => vec![then, otherwise].into_iter(),
        Kind::Confirm(steps) => vec![steps].into_iter(),
        _ => Vec::new().into_iter(),
    }
}

fn is_break(step: &Step) -> bool {
    matches!(step.kind, Kind::Break)
}

fn is_fence(step: &Step) -> bool {
    match &step.kind {
        Kind::Action(action, _) => *action != "read",
        Kind::Confirm(_) | Kind::End(_) => true,
        Kind::Call(_, body) | Kind::Each { body, .. } | Kind::Repeat { body, .. } => holds(&body.steps, is_fence),
        _ => false,
    }
}

/// All that a step reads. A loop reads whatever its body does.
fn sums(step: &Step, with_guarded: bool) -> Vec<&Sum> {
    let (mut own, body): (Vec<&Sum>, _) = match &step.kind {
        Kind::Agent(sum) | Kind::Action(_, sum) | Kind::Let(sum) | Kind::Print(sum) => (vec![sum], None),
        Kind::Gate(sum) | Kind::When(sum, ..) | Kind::Call(sum, _) => (vec![sum], None),
        Kind::Vote(items) => (items.iter().collect(), None),
        Kind::Each { items, filter, carry, body } => (items.iter().chain(filter).chain(carry).collect(), Some(body)),
        Kind::Repeat { until, carry, body, .. } => (vec![until, carry], Some(body)),
        Kind::Confirm(_) | Kind::Break | Kind::End(_) => (Vec::new(), None),
    };
    own.extend(step.when.iter().chain(body.map(|body| &body.result)));
    let inner = guarded(step).filter(|_| with_guarded).chain(body.map(|body| &body.steps));
    own.extend(inner.flatten().flat_map(|step| sums(step, true)));
    own
}
