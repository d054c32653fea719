//! What a step has to tell besides its result.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Sentences for the user, which hold even if the step then fails. Its clones share them.
#[derive(Clone, Default)]
pub struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    fn held(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds one.
    pub fn push(&self, note: String) {
        self.held().push(note);
    }

    /// Adds each, in order.
    pub fn extend(&self, notes: impl IntoIterator<Item = String>) {
        notes.into_iter().for_each(|note| self.push(note));
    }

    /// Those so far, which are then no longer here.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.held())
    }
}
