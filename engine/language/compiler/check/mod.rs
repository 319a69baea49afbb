//! The last pass of the compiler: it resolves names, checks types, and builds the DAG of each block.
//!
//! | type | job |
//! | --- | --- |
//! | `Context` | What every part reads: the declarations, the rosters, the command's args. |
//! | `Reporter` | Collects errors, and the uses of declarations. |
//! | `Offers` | Tells an editor's cursor which names would be accepted. |
//! | `Scope`, `Frame` | The names that a step can see; the DAG of one block. |
//! | `ExprChecker` | Checks expressions in one scope. |
//! | `Shapes` | Caches the types of shapes. |
//! | `Instances` | Caches the checked bodies of formations. |
//! | `StepChecker` | Walks the steps, and calls the function for each kind of step. |
//! | `FileChecker` | Checks the declarations, then each command, then the formations that nothing calls. |

mod action;
mod agent;
mod branch;
mod coerce;
mod confirm;
mod context;
mod data;
mod dispatch;
mod expression;
mod file;
mod formation;
mod frame;
mod gaps;
mod gate;
mod instances;
mod loops;
mod mistaken_text;
mod names;
mod offers;
mod parameters;
mod passage;
mod report;
mod result;
mod reviewers;
mod scope;
mod step;
mod typed;
mod types;
mod vote;

pub use self::file::{Checked, FileChecker, Uncalled};
pub use self::typed::literal;
