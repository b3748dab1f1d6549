//! The copy of a workspace that may leave the page or the command: it has no credential and no row's values.
//!
//! Names stay. Every other stored text passes an allow-list by its [`Class`]: nothing is searched for and taken out,
//! so a secret needs no telltale form to be lost.

mod extent;
mod leads;
mod scenario;
mod text;
pub(super) mod words;

use super::format::{self, TextClass, Texts, WorkspaceFile};
use super::redact::aliases::{self, Aliases};
use super::redact::plan;
use super::redact::vocabulary::GAP;
use super::{Preview, Replacement, Setup, WorkspaceError};
use import::Case;
use model::prelude::*;
use model::{InputId, Known};
use sim::scenario::Scenario;
use text::{Style, clear};

/// The names that a cluster and a scenario give to things.
type Names = BTreeSet<String>;

/// Clears the texts of one workspace, each only once.
pub(super) struct Clearing {
    names: Names,
    /// Splits and the literals of plans get aliases, since it matters which are equal.
    aliases: Aliases,
    done: BTreeMap<TextClass, BTreeMap<String, String>>,
}

impl Clearing {
    /// Clears all of `file`.
    pub fn of<I: Texts>(file: &mut WorkspaceFile<I>) -> Self {
        let script = file.scenario.take();
        let parts = script.as_deref().map(scenario::parts).unwrap_or_default();
        let (mut declared, mut literals) =
            (BTreeSet::new(), script.as_deref().map_or(0, aliases::last_literal));
        file.visit(&mut |class, text| match class {
            TextClass::Plan => literals = literals.max(aliases::last_literal(text)),
            _ => declared.extend(aliases::declared(class, text)),
        });
        let mut names = scenario::names(&parts);
        let is_name = |class: TextClass, name: &str| match class {
            TextClass::Host => extent::is_host(&name.to_ascii_lowercase()),
            _ => class != TextClass::Split && !name.is_empty(),
        };
        names.extend(
            declared.iter().filter(|(class, name)| is_name(*class, name)).map(|(_, name)| name.clone()),
        );
        declared.retain(|(class, _)| *class == TextClass::Split);
        let aliases = Aliases::keeping(names.clone(), declared, literals);
        let mut clearing = Self { names, aliases, done: BTreeMap::new() };
        file.visit(&mut |class, text| clearing.replace(class, text));
        file.scenario = script.as_ref().map(|text| {
            let clean = clearing.scenario(&parts);
            clearing.done.entry(TextClass::Scenario).or_default().insert(text.clone(), clean.clone());
            clean
        });
        clearing
    }

    fn replace(&mut self, class: TextClass, text: &mut String) {
        if let Some(known) = self.done.get(&class).and_then(|done| done.get(text)) {
            return text.clone_from(known);
        }
        let clean = match class {
            TextClass::Job
            | TextClass::Database
            | TextClass::Schema
            | TextClass::ResourceGroup
            | TextClass::Subscription
            | TextClass::Changefeed => return,
            TextClass::Host if self.names.contains(aliases::without_port(text).0) => return,
            TextClass::Split => self.aliases.split(text),
            TextClass::File => cleared_name(text),
            TextClass::Term if !text.contains(' ') && words::is_name(text) => return,
            TextClass::Plan => self.plan(text),
            TextClass::Wait => self.wait(text),
            TextClass::Progress => clear(text, Style::Progress, &self.names),
            TextClass::Host | TextClass::Term | TextClass::Message => {
                clear(text, Style::Message, &self.names)
            }
            TextClass::Remark => clear(text, Style::Remark, &self.names),
            TextClass::Notes => clear(text, Style::Prose, &self.names),
            TextClass::Sql | TextClass::Scenario => clear(text, Style::Statements, &self.names),
        };
        self.done.entry(class).or_default().insert(core::mem::replace(text, clean.clone()), clean);
    }

    /// A wait is named after a function or an operator, which a later release may add.
    fn wait(&self, text: &str) -> String {
        let name = extent::word(text);
        match name.contains('_') && !words::is_ordinary(name) && words::is_wordlike(name) {
            true => [name, &clear(&text[name.len()..], Style::Message, &self.names)].concat(),
            false => clear(text, Style::Message, &self.names),
        }
    }

    /// A plan may be pasted with the statement that it explains, and the command that connected.
    fn plan(&mut self, text: &str) -> String {
        let (mut clean, mut other, mut in_plan) = (String::new(), String::new(), !text.contains('\n'));
        for line in text.split_inclusive('\n') {
            let start = line.trim_start_matches(|c: char| !c.is_alphanumeric() && !"{$".contains(c));
            let first = start.split(' ').next().unwrap_or_default();
            in_plan |=
                ["Stream", "Batch", "Fragment ", "{", "digraph"].iter().any(|own| start.starts_with(own));
            in_plan &= first != "$"
                && !first.ends_with("=>")
                && !first.ends_with("=#")
                && !leads::among("explain", first);
            if in_plan {
                clean += &clear(&core::mem::take(&mut other), Style::Statements, &self.names);
                clean += &plan::rewrite(line, &mut self.aliases);
            } else {
                other += line;
            }
        }
        clean + &clear(&other, Style::Statements, &self.names)
    }

    /// Every text that was changed, as it was and as it is.
    pub fn into_preview(self) -> Preview {
        let mut replaced = Vec::new();
        for (class, texts) in self.done.into_iter().rev() {
            let mut add = |original: &str, alias: &str| {
                let kind = class.name().to_owned();
                replaced.extend((original != alias).then(|| Replacement {
                    kind,
                    original: original.to_owned(),
                    alias: alias.to_owned(),
                }));
            };
            for (original, clean) in &texts {
                match original.lines().count() == clean.lines().count() {
                    true => original.lines().zip(clean.lines()).for_each(|(line, own)| add(line, own)),
                    false => add(original, clean),
                }
            }
        }
        Preview { replaced, dropped: Vec::new() }
    }
}

/// The name of a file or a case, as it may leave. An input that was fetched is named by its address.
pub fn cleared_name(name: &str) -> String {
    if name.contains(['@', '=', '?']) || name.contains("://") {
        // The dashboard's routes say what an input is.
        let is_route = |route: &str| {
            route.len() < 40 && route.split('/').all(words::is_wordlike) && !route.contains(['?', '='])
        };
        return match name.split_once("/api/").filter(|(_, route)| is_route(route)) {
            Some((address, route)) => [&clear(address, Style::Prose, &Names::new()), "/api/", route].concat(),
            None => clear(name, Style::Prose, &Names::new()),
        };
    }
    let is_time = |part: &str| {
        part.len() <= 16
            && part.starts_with("20")
            && part.chars().all(|c| c.is_ascii_digit() || "TZ".contains(c))
    };
    let clean = |piece: &str| {
        let part = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        [if words::is_name(part) || is_time(part) { part } else { GAP }, &piece[part.len()..]].concat()
    };
    name.split_inclusive(|c: char| !c.is_alphanumeric()).map(clean).collect()
}

/// What a program prints about `cases` is made from these copies. A split or a literal has one alias in all of them,
/// so that they can be compared, and an input keeps the name that the program's caller gave it, unless that is an
/// address or comes from a workspace file.
pub fn printable<const N: usize>(cases: [&Case; N]) -> Result<[Case; N], WorkspaceError> {
    let inputs = cases.iter().flat_map(|case| format::inputs(case)).collect();
    let mut file = format::File::new(&Setup::default(), inputs);
    Clearing::of(&mut file);
    let mut inputs = file.into_parts()?.0.into_iter();
    let mut copies = cases.map(|_| Case::default());
    for (copy, case) in copies.iter_mut().zip(cases) {
        let mut own = format::restore(inputs.by_ref().take(case.inputs().count()).collect(), InputId(0))?;
        for (input, original) in own
            .iter_mut()
            .zip(case.inputs())
            .filter(|(_, own)| own.excerpts.lines() > 0 && !own.name.contains("://"))
        {
            input.name.clone_from(&original.name);
        }
        *copy = Case::of(own);
    }
    Ok(copies)
}

/// An error, or a sentence that may quote one, as it may leave. The names in `case` stay.
pub fn cleared(case: &Case, text: &str) -> String {
    let cluster = case.cluster();
    let jobs = cluster.jobs.values().filter_map(|job| job.name.value());
    let databases = cluster.databases.values().filter_map(|database| database.name.value());
    clear(text, Style::Message, &jobs.chain(databases).cloned().collect())
}

/// One of Barrierscope's own messages as it may leave, since it may quote the input.
pub fn cleared_remark(text: &str) -> String {
    clear(text, Style::Remark, &Names::new())
}

/// Statements as they may leave, whether or not they are those of a scenario.
pub fn cleared_sql(text: &str) -> String {
    let setup = Setup { scenario: Some(text.to_owned()), ..Setup::default() };
    let mut file = format::File::new(&setup, Vec::new());
    Clearing::of(&mut file);
    file.scenario.unwrap_or_default()
}

/// A scenario as it may leave, if it parses. The error quotes the line at fault as that may leave.
pub fn runnable(text: &str) -> Result<String, String> {
    let clean = cleared_sql(text);
    let Err(error) = Scenario::parse(text) else { return Ok(clean) };
    Err(match Scenario::parse(&clean) {
        Err(own) if own.line == error.line => own.render(&clean),
        _ => format!("line {}: {}", error.line, cleared_remark(&error.message)),
    })
}
