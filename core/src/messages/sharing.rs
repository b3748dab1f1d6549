//! The forms in which a case leaves the page: a file, a link, a picture or a snippet.

use serde::{Deserialize, Serialize};

use draw::scene::svg::Theme;
use model::prelude::*;
use model::preview::Preview;

/// A case as a workspace file and as a link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// The workspace file.
    pub file: String,
    /// The same for an address, from its `#` on. `None` if no browser would open one so long.
    pub link: Option<String>,
    /// What redaction changed, if it was asked for.
    pub preview: Option<Preview>,
}

/// How a picture is exported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DrawOptions {
    pub theme: Theme,
    pub timeline: bool,
    pub animated: bool,
}

/// An exported picture.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drawing {
    pub svg: String,
    /// Says so if an animation ends before the run does.
    pub shortfall: Option<String>,
}

/// What a tag's `src` names, and so what the workspace file should be saved as.
pub const WORKSPACE_FILE: &str = "workspace.json";

/// The markup that embeds a diagram.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SnippetForm {
    #[default]
    Tag,
    Markdown,
    Iframe,
}

/// The form of a snippet, and how its diagram behaves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnippetOptions {
    pub form: SnippetForm,
    /// The address of the folder that holds `barrierscope.js`, with its closing slash.
    pub home: String,
    /// It starts by itself, and loops.
    pub plays: bool,
    pub timeline: bool,
}
