//! The messages between a page and its engine. Both come from one build, so the messages carry no version.

use serde::{Deserialize, Serialize};

use super::panel::Section;
use super::{diagnosis, export, inputs, placement, snippet};
use diagnose::Health;
use draw::layout::Rect;
use draw::scene::timeline::TimeScale;
use draw::scene::{Camera, ColourBy, Legend, Lens, Scene, Selection, Size};
use model::JobId;
use model::Millis;
use model::prelude::*;
pub use sim::offers::Offer;
use workspace::{Preview, ViewState, WhatIf};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Reads the files that come with the request, under these names. What does not belong in the open case begins
    /// another: a workspace, a trace, or input of another cluster.
    Open(Vec<String>),
    /// As [`Self::Open`], but input joins the open case whatever its cluster.
    Join(Vec<String>),
    /// As [`Self::Open`], in a new case of this name.
    OpenAs {
        name: String,
        files: Vec<String>,
    },
    /// Opens the text of a workspace file or of a link, as a case of its own.
    Restore(String),
    /// Begins a case with nothing in it, under this name.
    Begin(String),
    /// The open case as a file, even if it is a trace.
    File(ViewState),
    Save {
        view: ViewState,
        redacted: bool,
    },
    /// Tells that the inputs are being stored under this key. The host sends them with the reply: see
    /// [`super::Engine::write_unkept`].
    Keep(String),
    /// Opens a stored case: this workspace file with no inputs and, as a file, the inputs that were kept under the key.
    Resume {
        setup: String,
        key: Option<String>,
    },
    /// Gives an engine that has taken over the inputs of another all else that was open there.
    Reinstate(Box<Overview>),
    Draw {
        view: ViewState,
        options: export::Options,
    },
    Snippet {
        view: ViewState,
        wish: snippet::SnippetOptions,
    },
    /// Does nothing. Its answer tells that all earlier requests have theirs.
    Wait,
    /// Answers from a redacted copy of what is open. The copy keeps its own chosen finding.
    Redacted(Box<Request>),
    /// Leaves the open case for a lesson, by its position, or else the first screen's example.
    Example(Option<usize>),
    Edit(Edit),
    Frame(FrameRequest),
    /// The commands and faults that apply to the selection.
    Offers {
        at: Millis,
        selection: Option<Selection>,
    },
    /// The time of the next or the previous event.
    Step {
        from: Millis,
        unit: StepUnit,
        forward: bool,
    },
    Locate(Selection),
    Search {
        query: String,
        at: Millis,
        selection: Option<Selection>,
    },
    Inputs(inputs::InputsRequest),
    Placement(placement::PlacementRequest),
    Diagnosis(diagnosis::DiagnosisRequest),
}

/// A change to the case that leaves its inputs as they are. The text boxes and the controls all send these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    /// The whole text. Keystrokes that follow one another are undone together.
    Type(String),
    Issue {
        at: Millis,
        statement: String,
    },
    /// Adds a materialized view on the selection, or on a job that suits.
    AddView {
        at: Millis,
        selection: Option<Selection>,
    },
    /// Sets an untimed statement, in place of one that sets the same thing.
    Set(String),
    /// By position among the statements.
    Remove(usize),
    Undo,
    Redo,
    /// Names the case. With an empty name it is called after its content.
    Name(String),
    Notes(String),
    /// Plays a trial in place of the scenario, or ends it. See [`ViewState::trial`].
    Try(Option<(u32, bool)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepUnit {
    Event,
    Barrier,
    Checkpoint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    #[default]
    Graph,
    Placement,
    Compare,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FrameRequest {
    pub at: Millis,
    /// The page's clock, for things that move into place. `None` if the reader asks for less motion.
    pub clock_ms: Option<f64>,
    pub view: View,
    pub size: Size,
    /// `None` fits the whole picture.
    pub camera: Option<Camera>,
    pub timeline_size: Size,
    /// Start and span. `None` follows the playhead.
    pub time_window: Option<(f64, f64)>,
    pub charts: bool,
    pub lens: Lens,
    pub colour: ColourBy,
    pub selection: Option<Selection>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Overview(Box<Overview>),
    /// It answers nothing, and comes ahead of the answer to a request that opens something.
    Progress(OpeningProgress),
    /// A packed [`Frame`].
    Frame(#[serde(with = "serde_bytes")] Vec<u8>),
    Saved(Result<Box<Saved>, String>),
    File(Result<String, String>),
    /// The verdict as it may be stored, if the case has inputs.
    Kept(Option<(Health, String)>),
    Drawn(Result<export::Drawing, String>),
    Snippet(Result<String, String>),
    Done,
    Offers(Vec<Offer>),
    /// With the number of matches that are left out.
    Hits(Vec<Hit>, usize),
    Time(Millis),
    Place(Option<Rect>),
    Inputs(inputs::InputsReply),
    Placement(placement::PlacementReply),
    Diagnosis(diagnosis::DiagnosisReply),
}

/// How far an opening has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum OpeningProgress {
    /// The share of the bytes.
    Reading(f32),
    Placing,
    Checking,
    Arranging,
}

impl OpeningProgress {
    /// From 0 to 1. The steps are given the parts of the time that they take on a large export.
    pub fn share(self) -> f32 {
        match self {
            Self::Reading(share) => 0.5 * share,
            Self::Placing => 0.5,
            Self::Checking => 0.75,
            Self::Arranging => 0.85,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Reading(_) => "Reading",
            Self::Placing => "Placing actors",
            Self::Checking => "Running the checks",
            Self::Arranging => "Laying the graph out",
        }
    }
}

/// What is open. It answers every request that can change that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Rises whenever the inputs change.
    pub revision: u32,
    pub source: Source,
    /// What the case is called: its name, or else one after its content.
    pub title: String,
    /// The name that the user gave it.
    pub name: Option<String>,
    /// How many inputs, workers, jobs, fragments and actors it has.
    pub size: String,
    pub notes: String,
    /// The user's own, even while a trial plays.
    pub scenario: String,
    /// See [`ViewState::trial`].
    pub trial: Option<(u32, bool)>,
    pub what_if: Option<WhatIf>,
    /// Whether the scenario, the notes or the changes of placement hold anything of the user's.
    pub has_work: bool,
    /// Why the text does not run. The last scenario that did is still playing.
    pub scenario_error: Option<ScenarioProblem>,
    pub duration: Millis,
    pub can_undo: bool,
    pub can_redo: bool,
    /// What the request has to report.
    pub notices: Vec<Notice>,
    /// What to show, if the request opened a workspace.
    pub view: Option<ViewState>,
    /// Set if the request left the case that was open for another.
    pub arrival: Option<Arrival>,
}

/// Why a request led to another case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arrival {
    /// What it opened is always a case of its own.
    Own,
    /// Its input is of another cluster, as this clause shows.
    OtherCluster(String),
    /// Its scenario would have taken the place of the user's. The new case has the same inputs.
    OtherScenario,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// The workspace file.
    pub file: String,
    /// The same for an address, from its `#` on. `None` if no browser would open one so long.
    pub link: Option<String>,
    /// What redaction changed, if it was asked for.
    pub preview: Option<Preview>,
}

/// Where the cluster on show comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    #[default]
    Example,
    Scenario,
    Inputs,
    /// A recorded trace, which plays as it happened and takes no commands.
    Trace,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScenarioProblem {
    pub line: u32,
    /// The message, with the line and a mark under the fault.
    pub excerpt: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub is_error: bool,
    pub title: String,
    pub detail: String,
}

impl Notice {
    pub fn error(title: impl Into<String>, detail: impl ToString) -> Self {
        Self { is_error: true, title: title.into(), detail: detail.to_string() }
    }

    pub fn note(title: impl Into<String>, detail: impl ToString) -> Self {
        Self { is_error: false, ..Self::error(title, detail) }
    }
}

/// One result of a search.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    pub kind: String,
    pub title: String,
    pub detail: String,
    pub action: HitAction,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HitAction {
    Select(Selection),
    Seek(Millis, Option<Selection>),
    Issue(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Frame {
    pub picture: Scene,
    pub timeline: Scene,
    pub scale: TimeScale,
    pub caption: String,
    /// What the scenario's author says at this time.
    pub commentary: Option<String>,
    pub legend: Option<Legend>,
    /// The job of the selection, which can be folded.
    pub selected_job: Option<JobId>,
    /// The whole picture, to tell whether the camera shows all of it.
    pub bounds: Rect,
    /// `None` if it is as it was in the last frame.
    pub minimap: Option<Scene>,
    /// Each panel is `None` if it is as it was in the last frame.
    pub statements: Option<Vec<StatementRow>>,
    pub outline: Option<Vec<Section>>,
    pub inspector: Option<Vec<Section>>,
    /// No barrier travels from now until then.
    pub quiet_until: Millis,
    /// How much of the run has been simulated.
    pub simulated: Millis,
    /// Another frame would differ even at the same time: the run is still being simulated, or boxes are moving.
    pub unsettled: bool,
}

impl Frame {
    /// A frame holds thousands of shapes, which cross to the page far faster as bytes than as objects.
    pub fn pack(&self) -> Vec<u8> {
        postcard::to_allocvec(self).unwrap_or_default()
    }

    pub fn unpack(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatementRow {
    /// Its position among the scenario's statements; `None` in a trial, and for an action of a recorded trace.
    pub position: Option<usize>,
    pub at: Option<Millis>,
    pub text: String,
    pub status: StatementStatus,
    /// Why it was refused or had no effect.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StatementStatus {
    Ahead,
    Waiting,
    Done,
    NoEffect,
    Refused,
}
