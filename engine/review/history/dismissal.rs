//! The findings that people have dismissed in a repository. A dismissal covers one claim, and never a more severe one.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::code::tokens;
use super::tracked::Tracked;
use crate::review::Finding;

/// Looks up the finding that a stored report last showed under an id.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<Json>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Dismissals(Vec<Dismissal>);

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Dismissal {
    Claim(Box<Tracked>),
    /// Format 1 stored only the id, which all findings on the same lines shared.
    Id(String),
}

impl Dismissals {
    /// Parses stored dismissals. The error is a clause for a warning.
    pub fn read(json: Json) -> Result<Self, String> {
        let dismissals: Option<Self> = serde_json::from_value(json).map_err(|_| "they are damaged".to_owned())?;
        let mut dismissals = dismissals.unwrap_or_default();
        dismissals.0.retain(|dismissal| dismissal.claim().is_none_or(Tracked::is_valid));
        Ok(dismissals)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(Dismissal::id)
    }

    pub(super) fn claims(&self) -> impl Iterator<Item = &Tracked> {
        self.0.iter().filter_map(Dismissal::claim)
    }

    pub(super) fn claims_mut(&mut self) -> impl Iterator<Item = &mut Tracked> {
        self.0.iter_mut().filter_map(|dismissal| match dismissal {
            Dismissal::Claim(tracked) => Some(&mut **tracked),
            Dismissal::Id(_) => None,
        })
    }

    pub(super) fn has_bare(&self, id: &str) -> bool {
        self.0.iter().any(|dismissal| matches!(dismissal, Dismissal::Id(bare) if bare == id))
    }

    pub(super) fn add(&mut self, tracked: &Tracked) {
        if !self.cover(tracked) {
            self.0.push(Dismissal::Claim(tracked.clone().stored().into()));
        }
    }

    /// Returns whether any dismissal had this id.
    pub(super) fn remove(&mut self, id: &str) -> bool {
        let count = self.0.len();
        self.0.retain(|dismissal| dismissal.id() != id);
        self.0.len() < count
    }

    pub(super) fn cover(&self, tracked: &Tracked) -> bool {
        let finding = tracked.read();
        let is_same = |claim: Finding| {
            claim.message == finding.message
                && claim.level <= finding.level
                && tokens(&claim.quote) == tokens(&finding.quote)
        };
        self.claims().any(|claim| claim.id() == tracked.id() && is_same(claim.read()))
    }

    /// Replaces each bare id with its claim, if a report or a format 1 finding has it. Format 1 hid later findings on
    /// the same lines, so the report's finding wins if it is milder. Returns whether anything changed.
    pub(super) fn upgrade(&mut self, findings: &[Tracked], reported: Lookup) -> bool {
        let mut has_changed = false;
        for dismissal in &mut self.0 {
            let Dismissal::Id(id) = dismissal else { continue };
            let shown = reported(id).map(Tracked::unanchored).filter(Tracked::is_valid);
            let kept = findings.iter().find(|tracked| tracked.id() == id && !tracked.is_anchored());
            let kept = kept.filter(|kept| shown.as_ref().is_none_or(|shown| shown.read().level <= kept.read().level));
            if let Some(claim) = kept.cloned().or(shown) {
                *dismissal = Dismissal::Claim(claim.stored().into());
                has_changed = true;
            }
        }
        has_changed
    }
}

impl Dismissal {
    fn claim(&self) -> Option<&Tracked> {
        match self {
            Self::Claim(tracked) => Some(tracked),
            Self::Id(_) => None,
        }
    }

    fn id(&self) -> &str {
        match self {
            Self::Claim(tracked) => tracked.id(),
            Self::Id(id) => id,
        }
    }
}
