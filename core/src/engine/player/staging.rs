//! What a command line, an element's attributes or a program asks a player to show.

use super::Look;
use model::Millis;
use model::prelude::*;
use workspace::{ViewName, ViewState};

/// What is left out is as a workspace file has it, or else the graph, whole, at the start.
#[derive(Clone, Debug, Default)]
pub struct Staging {
    pub view: Option<ViewName>,
    pub focus: Option<String>,
    pub at: Option<Millis>,
}

impl Staging {
    pub fn over(self, saved: ViewState) -> Look {
        let view =
            ViewState { name: self.view.unwrap_or(saved.name), at: self.at.unwrap_or(saved.at), ..saved };
        Look { view, focus: self.focus }
    }
}

pub fn parse_view(name: &str) -> Result<ViewName, String> {
    match name.trim().to_ascii_lowercase().as_str() {
        "graph" => Ok(ViewName::Graph),
        "placement" => Ok(ViewName::Placement),
        "diagnosis" => Ok(ViewName::Diagnosis),
        _ => Err(format!("there is no view \"{name}\": choose graph, placement or diagnosis")),
    }
}

/// `1500ms`, `1.5s` or `2min`. Only 0 needs no unit.
pub fn parse_time(text: &str) -> Result<Millis, String> {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, part) = number.split_once('.').unwrap_or((number, ""));
    let read = || {
        let unit: Millis = match unit.trim() {
            "ms" => 1,
            "" if number == "0" => 1,
            "s" => 1_000,
            "m" | "min" => 60_000,
            _ => return None,
        };
        let thousandths: Millis =
            format!("{whole}{part:0<3.3}").parse().ok().filter(|_| !number.trim_matches('.').is_empty())?;
        Some(thousandths.checked_mul(unit)? / 1_000)
    };
    read().ok_or_else(|| format!("\"{text}\" is not a time such as 3.5s or 250ms"))
}
