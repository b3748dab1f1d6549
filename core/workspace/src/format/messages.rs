//! The shapes of errors and of TiCDC's answers.

use super::shape::*;
use super::values::*;
use model::messages;
use model::prelude::*;

choices! {
    StoredMessageKind for messages::MessageKind { Error, Notice, Line, Warning };
    StoredChangefeedState for model::ChangefeedState {
        Normal, Warning, Pending, Stopped, Failed, Finished, Removed, Uninitialized,
    };
    StoredChangefeedStep for messages::ChangefeedStep {
        Seen(feed: StoredChangefeed),
        Resume(id: Option<ChangefeedName>),
        Stop(id: Option<ChangefeedName>),
        Failure(text: Prose),
    };
}

records! {
    StoredMessage for messages::Message {
        #[serde(rename = "line")] place: StoredLine, kind: StoredMessageKind,
        /// The message and then its causes, the deepest last.
        causes: Vec<Prose>;
        details: Vec<Prose>,
        unix_ms: Option<u64>,
    };

    StoredChangefeed for messages::Changefeed {;
        id: Option<ChangefeedName>,
        state: Option<StoredChangefeedState>,
        checkpoint: Option<Big>,
        error: Option<Prose>,
    };

    /// What a transcript of TiCDC shows, in order.
    StoredChangefeedLog for messages::ChangefeedLog { steps: Vec<(StoredLine, StoredChangefeedStep)>; };
}
