//! What a command line, an element's attributes or a program asks a player to show.

use core::str::FromStr;

use serde::Deserialize;

use super::Look;
use crate::engine::View;
use crate::prelude::*;
use crate::simulate::Millis;

/// What is left out is as a workspace file has it, or else the graph, whole, at the start.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Staging {
    pub view: Option<ViewName>,
    pub focus: Option<String>,
    pub at: Option<Millis>,
}

impl Staging {
    pub fn over(&self, look: Look) -> Look {
        let view = match self.view {
            Some(ViewName::Placement) => View::Placement,
            Some(ViewName::Graph | ViewName::Diagnosis) => View::Graph,
            None => look.view,
        };
        Look { view, focus: self.focus.clone(), start: self.at.unwrap_or(look.start), ..look }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum ViewName {
    Graph,
    Placement,
    /// The graph, with the verdict and what it blames.
    Diagnosis,
}

impl FromStr for ViewName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().to_ascii_lowercase().as_str() {
            "graph" => Ok(Self::Graph),
            "placement" => Ok(Self::Placement),
            "diagnosis" => Ok(Self::Diagnosis),
            _ => Err(format!("there is no view \"{name}\": choose graph, placement or diagnosis")),
        }
    }
}

impl TryFrom<String> for ViewName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

/// `1500ms`, `1.5s`, `2min`, or a bare number of seconds.
pub fn parse_time(text: &str) -> Result<Millis, String> {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, part) = number.split_once('.').unwrap_or((number, ""));
    let read = || {
        let unit: Millis = match unit.trim() {
            "ms" => 1,
            "" | "s" => 1_000,
            "m" | "min" => 60_000,
            _ => return None,
        };
        let thousandths: Millis =
            format!("{whole}{part:0<3.3}").parse().ok().filter(|_| !number.trim_matches('.').is_empty())?;
        Some(thousandths.checked_mul(unit)? / 1_000)
    };
    read().ok_or_else(|| format!("\"{text}\" is not a time such as 3.5s or 250ms"))
}
