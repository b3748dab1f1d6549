//! What a command line, an element's attributes or a program asks a player to show.

use draw::view::{ViewName, ViewState};
use model::Millis;
use model::prelude::*;
use sim::scenario::{MAX_TEXT_BYTES, Scenario};

/// What to show, for the whole run.
#[derive(Clone, Debug, Default)]
pub struct PlayerView {
    /// Its time is the moment of an exported picture, and where playing begins. The player chooses its own camera.
    pub view: ViewState,
    /// A job's name, or a fragment as `F7`, to zoom in on.
    pub focus: Option<String>,
}

/// Overrides of the view. What is left out is as a workspace file has it, or else the graph, whole, at the start.
#[derive(Clone, Debug, Default)]
pub struct ViewOptions {
    pub view: Option<ViewName>,
    pub focus: Option<String>,
    pub at: Option<Millis>,
}

impl ViewOptions {
    /// The `saved` view with these overrides.
    pub fn over(self, saved: ViewState) -> PlayerView {
        let view =
            ViewState { name: self.view.unwrap_or(saved.name), at: self.at.unwrap_or(saved.at), ..saved };
        PlayerView { view, focus: self.focus }
    }
}

/// `graph`, `placement` or `diagnosis`, in any case.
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

/// The text, if it is a scenario. One with a mistake counts if a word that only scenarios use opens one of its lines,
/// since the editor can then point at the mistake.
pub fn as_scenario(bytes: &[u8]) -> Option<&str> {
    let is_json = matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]);
    if is_json || bytes.len() > MAX_TEXT_BYTES {
        return None;
    }
    let text = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}');
    let is_marked = |line: &str| {
        let rest =
            ["AT ", "RUN ", "WORKERS ", "SCENARIO VERSION "].iter().find_map(|word| line.strip_prefix(word));
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains(';'))
    };
    Scenario::parse(text)
        .map_or_else(|_| text.lines().any(is_marked), |parsed| !parsed.statements.is_empty())
        .then_some(text)
}
