//! The thread that runs local models. It handles one request at a time, because each request uses every core.

use std::collections::HashMap;
use std::sync::{Arc, mpsc};
use std::thread;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::runner::{Event, Runner};
use super::source::LocalModel;
use crate::external::model::{ModelError, ModelErrorKind, Notify, Request, Usage};

pub struct Worker(mpsc::Sender<Job>);

struct Job {
    model: Arc<LocalModel>,
    request: Request,
    events: UnboundedSender<Event>,
}

impl Worker {
    pub fn start(memory: u64) -> Self {
        let (jobs, queue) = mpsc::channel();
        // If the thread cannot start, the queue closes and `answer` reports the failure.
        let _ = thread::Builder::new().name("local-model".into()).spawn(move || serve(&queue, memory));
        Self(jobs)
    }

    /// Dropping the future stops the work after the current token or chunk of the prompt.
    pub async fn answer(
        &self,
        model: Arc<LocalModel>,
        request: &Request,
        usage: &mut Usage,
        notify: &Notify,
    ) -> Result<String, ModelError> {
        let (events, mut received) = unbounded_channel();
        let _ = self.0.send(Job { model, request: request.clone(), events });
        let before = *usage;
        while let Some(event) = received.recv().await {
            match event {
                Event::Notice(notice) => notify(notice),
                Event::Used(used) => {
                    *usage = before;
                    *usage += used;
                }
                Event::Ended(result) => return result,
            }
        }
        Err(ModelError::new(ModelErrorKind::Rejected, "the thread that runs local models has stopped"))
    }
}

fn serve(queue: &mpsc::Receiver<Job>, memory: u64) {
    let mut runners = HashMap::new();
    for Job { model, request, events } in queue.iter().filter(|job| !job.events.is_closed()) {
        // Run inside candle's thread pool, so that its many small operations need not wake another thread.
        let result = candle_core::utils::with_threadpool(|| {
            let load = || Runner::load(&format!("local/{}", model.model), &model.files, memory);
            let runner = runners.entry(model.model.clone()).or_insert_with(load);
            runner.as_mut().map_err(|error| error.clone())?.answer(&request, &events)
        });
        let _ = events.send(Event::Ended(result));
    }
}
