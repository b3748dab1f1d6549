//! The states of a TiCDC changefeed, and the one rule for resuming it.

use core::fmt;

use serde::{Deserialize, Serialize};

/// Where a changefeed is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ChangefeedState {
    Normal,
    Warning,
    Pending,
    Stopped,
    Failed,
    Finished,
    Removed,
    /// TiCDC's empty string.
    Uninitialized,
}

impl ChangefeedState {
    /// Every state.
    pub const ALL: [Self; 8] = [
        Self::Normal,
        Self::Warning,
        Self::Pending,
        Self::Stopped,
        Self::Failed,
        Self::Finished,
        Self::Removed,
        Self::Uninitialized,
    ];

    /// As TiCDC spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Warning => "warning",
            Self::Pending => "pending",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
            Self::Finished => "finished",
            Self::Removed => "removed",
            Self::Uninitialized => "uninitialized",
        }
    }

    /// The resume guard. The engine, the page and the command line all ask here.
    pub fn check_resume(self) -> Result<(), ResumeRefused> {
        match self {
            Self::Stopped | Self::Failed | Self::Finished => Ok(()),
            state => Err(ResumeRefused(state)),
        }
    }
}

/// TiCDC's `ErrChangefeedUpdateRefused`, for a resume from this state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResumeRefused(pub ChangefeedState);

impl fmt::Display for ResumeRefused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = self.0.name();
        write!(
            f,
            "can only resume changefeed when it is stopped, failed, or finished, but current state is {state}"
        )
    }
}
