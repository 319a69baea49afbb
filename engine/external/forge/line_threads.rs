//! Reconstructs threads on a forge that groups comments only by line, where two findings may share a line.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Comment, Marker, Role};

struct Thread {
    id: String,
    review: Option<u64>,
    /// The data of the first comment if it is a string, such as a finding's id.
    name: Option<String>,
    is_resolved: bool,
}

/// Assigns each line comment to a thread. A comment by moot that carries data starts a thread, and moot's replies name
/// their thread. Any other comment joins the thread on its line that it most likely answers.
pub fn separate(comments: &mut [Comment]) {
    let mut lines: HashMap<String, Vec<Thread>> = HashMap::new();
    for comment in comments {
        let Some(line) = comment.thread.clone() else { continue };
        let threads = lines.entry(line).or_default();
        let joined = match &comment.marker {
            Some(Marker { role: Role::Plain, data: Some(_), .. }) => None,
            Some(Marker { role: Role::Reply { to, .. }, .. }) => threads.iter().position(|thread| thread.id == *to),
            _ => likeliest(threads, comment),
        };
        let at = joined.unwrap_or_else(|| {
            let name = comment.marker.as_ref().and_then(|marker| marker.data.as_ref()?.as_str()).map(String::from);
            threads.push(Thread { id: comment.id.clone(), review: comment.review, name, is_resolved: false });
            threads.len() - 1
        });
        if comment.marker.is_some() {
            threads[at].is_resolved = comment.resolves();
        }
        comment.thread = Some(threads[at].id.clone());
    }
}

/// The thread that a comment most likely answers. The review is a clue, because the forge's web page files a reply
/// under the review that it answers.
fn likeliest(threads: &[Thread], comment: &Comment) -> Option<usize> {
    let likelihood = |(at, thread): &(usize, &Thread)| {
        let is_named = thread.name.as_ref().is_some_and(|name| comment.body.contains(name));
        (is_named, thread.review == comment.review, !thread.is_resolved, thread.review, Reverse(*at))
    };
    threads.iter().enumerate().max_by_key(likelihood).map(|(at, _)| at)
}
