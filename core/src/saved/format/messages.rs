//! The shapes of errors and of TiCDC's answers.

use super::shape::*;
use super::values::*;
use crate::model::{self, messages};
use crate::prelude::*;

choices! {
    MessageKind for messages::MessageKind { Error, Notice, Line, Warning };
    ChangefeedState for model::ChangefeedState {
        Normal, Warning, Pending, Stopped, Failed, Finished, Removed, Uninitialized,
    };
    ChangefeedStep for messages::ChangefeedStep {
        Seen(feed: Changefeed),
        Resume(id: Option<ChangefeedName>),
        Stop(id: Option<ChangefeedName>),
        Failure(text: Prose),
    };
}

records! {
    Message for messages::Message {
        #[serde(rename = "line")] place: Line, kind: MessageKind,
        /// The message and then its causes, the deepest last.
        causes: Vec<Prose>;
        details: Vec<Prose>,
        unix_ms: Option<u64>,
    };

    Changefeed for messages::Changefeed {;
        id: Option<ChangefeedName>,
        state: Option<ChangefeedState>,
        checkpoint: Option<Big>,
        error: Option<Prose>,
    };

    /// What a transcript of TiCDC shows, in order.
    ChangefeedLog for messages::ChangefeedLog { steps: Vec<(Line, ChangefeedStep)>; };
}
