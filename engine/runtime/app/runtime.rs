//! The async runtimes that commands start.

use std::panic;

use tokio::runtime::{Builder, Runtime};

use super::Error;

/// The stack size of a main thread, because nested blocks and expressions recurse.
pub const RUN_STACK: usize = 8 << 20;

/// A runtime with one worker. Its tasks move to a new thread when one of them blocks to fetch a file.
pub fn for_runs() -> Result<Runtime, Error> {
    build(Builder::new_multi_thread().worker_threads(1).thread_stack_size(RUN_STACK))
}

/// Like `block_on`, but on the thread that drives the connections, so that no response has to wake another thread.
pub fn on_worker<T: Send + 'static>(runtime: &Runtime, work: impl Future<Output = T> + Send + 'static) -> T {
    runtime.block_on(runtime.spawn(work)).unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
}

/// A runtime that starts no thread, for work that never blocks on another task.
pub fn on_this_thread() -> Result<Runtime, Error> {
    build(&mut Builder::new_current_thread())
}

fn build(builder: &mut Builder) -> Result<Runtime, Error> {
    builder.enable_all().build().map_err(|error| Error::usage(format!("cannot start: {error}"), None))
}
