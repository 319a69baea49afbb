//! Posts a [`Publication`] so that nothing appears twice, whatever happened to an earlier attempt.

mod in_place;
mod publisher;

use super::{Features, ForgeError, ForgeErrorKind, Forges, Publication};
use crate::external::model::Notify;
use crate::review::ForgeKind;
pub use publisher::Published;
use publisher::Publisher;

pub async fn publish(forges: &Forges, publication: &Publication, notify: &Notify) -> Result<Published, ForgeError> {
    let project = &publication.pull.project;
    let published = async {
        let forge = forges.connect(project, notify).await;
        forge.require_token()?;
        let publisher = Publisher { forges, forge, publication };
        let discussion = publisher.discussion().await?;
        match &publication.summary {
            Some(summary) => publisher.publish_in_place(summary, discussion).await,
            None => publisher.publish_new(discussion).await,
        }
    };
    published.await.map_err(|error| with_permission_hint(error, project.forge))
}

/// Adds a hint about the permission to write. GitHub answers 404 to a token without it, so a 404 gets the hint too.
pub fn with_permission_hint(error: ForgeError, forge: ForgeKind) -> ForgeError {
    let Features { permission, annotations, .. } = Features::of(forge);
    let advice =
        format!("to write, a token needs {permission}; `--format {annotations}` annotates the request without one");
    if !matches!(error.kind, ForgeErrorKind::Denied | ForgeErrorKind::Missing) {
        return error;
    }
    let hint = error.hint.iter().chain([&advice]).cloned().collect::<Vec<_>>().join("; ");
    error.hint(hint)
}
