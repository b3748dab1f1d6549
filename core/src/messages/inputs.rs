//! The requests and replies of the list of inputs.

use serde::{Deserialize, Serialize};

use model::InputId;
use model::prelude::*;

/// Lists the inputs, or removes one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InputsRequest {
    List,
    Remove(InputId),
}

/// The answer to [`InputsRequest::List`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InputsReply {
    List(InputList),
}

/// The inputs of the open case, and where they disagree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputList {
    pub inputs: Vec<InputRow>,
    pub disagreements: Vec<Remark>,
    /// Counts the problems and disagreements, if there are any.
    pub warning: Option<String>,
    pub next: Option<NextInput>,
}

/// One input, and what could not be read in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputRow {
    pub id: InputId,
    pub name: String,
    /// What was read from it.
    pub read: String,
    pub is_cut: bool,
    pub problems: Vec<Remark>,
    pub skipped: Vec<Remark>,
}

/// A sentence about one place in the inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub place: String,
    pub text: String,
}

/// The input that would add the most, and how to get it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextInput {
    pub sentence: String,
    pub request: String,
}
