//! The inputs of the cases that were open before this one.

use import::Case;
use model::prelude::*;

/// More would hold too much memory.
const MOST_CASES: usize = 3;

/// The inputs of the cases that were left last, each under the key of its stored form. That form lacks the text as it
/// was pasted, which the user can go on reading after a look at another case.
#[derive(Default)]
pub(crate) struct RecentInputs(VecDeque<(String, Case)>);

impl RecentInputs {
    pub(crate) fn put(&mut self, key: Option<String>, case: Case) {
        if let Some(key) = key.filter(|_| !case.is_empty()) {
            self.0.push_front((key, case));
            self.0.truncate(MOST_CASES);
        }
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<Case> {
        let position = self.0.iter().position(|(own, _)| own == key)?;
        self.0.remove(position).map(|(_, case)| case)
    }
}
