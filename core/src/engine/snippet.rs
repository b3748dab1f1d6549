//! The text that puts what is open into someone's page.

use serde::{Deserialize, Serialize};

use model::prelude::*;
use workspace::{ViewName, ViewState};

/// What a tag's `src` names, and so what the workspace file should be saved as.
pub const WORKSPACE_FILE: &str = "workspace.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SnippetForm {
    #[default]
    Tag,
    Markdown,
    Iframe,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnippetOptions {
    pub form: SnippetForm,
    /// The address of the folder that holds `barrierscope.js`, with its closing slash.
    pub home: String,
    /// It starts by itself, and loops.
    pub plays: bool,
    pub timeline: bool,
}

/// `scenario` is given if it stands alone. `None` if the form needs a link, and there is none.
pub fn write(
    wish: &SnippetOptions,
    scenario: Option<&str>,
    link: Option<&str>,
    view: &ViewState,
) -> Option<String> {
    let switches = [("autoplay", wish.plays), ("loop", wish.plays), ("timeline", wish.timeline)];
    let mut options: Vec<String> =
        switches.iter().filter(|(_, on)| *on).map(|(name, _)| (*name).to_owned()).collect();
    let home = escaped(&wish.home).replace('"', "&quot;");
    if wish.form == SnippetForm::Iframe {
        let query = if options.is_empty() { String::new() } else { format!("?{}", options.join("&")) };
        let (link, height) = (link?, if wish.timeline { 710 } else { 510 });
        return Some(format!(
            "<iframe src=\"{home}embed.html{query}{link}\" title=\"Barrierscope diagram\" width=\"100%\" height=\"{height}\" frameBorder=\"0\" loading=\"lazy\"></iframe>\n"
        ));
    }
    // A workspace file or a link has its own view and time.
    if scenario.is_some() {
        options.extend((view.name == ViewName::Placement).then(|| "view=\"placement\"".to_owned()));
        options.extend((view.at > 0).then(|| format!("start=\"{}ms\"", view.at)));
    }
    let options: String = options.iter().map(|option| format!(" {option}")).collect();
    let script = format!("<script type=\"module\" src=\"{home}barrierscope.js\"></script>");
    // The options of the fence that it was copied from.
    let scenario = scenario.map(|text| match text.trim_start().strip_prefix("-- options:") {
        Some(rest) => rest.split_once('\n').map_or("", |(_, rest)| rest),
        None => text,
    });
    Some(match (wish.form, scenario.map(str::trim_end)) {
        (SnippetForm::Markdown, scenario) => {
            let text = scenario.or(link)?;
            let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            let first = if options.is_empty() { options } else { format!("-- options:{options}\n") };
            format!("{script}\n\n{fence}barrierscope\n{first}{text}\n{fence}\n")
        }
        (_, Some(text)) => {
            // A blank line would end the HTML block if the tag is pasted into Markdown.
            let text = escaped(text).replace("\n\n", "\n&#10;");
            format!("{script}\n<barrier-scope{options}>\n{text}\n</barrier-scope>\n")
        }
        (_, None) => format!("{script}\n<barrier-scope src=\"{WORKSPACE_FILE}\"{options}></barrier-scope>\n"),
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
