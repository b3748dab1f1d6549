//! Writes a tree out again, short and without the SQL that its root may have held.

use super::TracedActor;
use crate::Quote;
use model::Place;
use model::await_tree::{Dump, Span, SpanKind, TaskTree};
use model::prelude::*;
use model::text::{count, duration};

const MOST_LINES: usize = 24;
const DEEPEST_INDENT: usize = 16;

impl TracedActor<'_> {
    pub(crate) fn excerpt(&self) -> Quote {
        let epoch = self
            .tree
            .epoch
            .filter(|epoch| epoch.0 > 0)
            .map_or("<initial>".to_owned(), |epoch| epoch.to_string());
        let root = format!("Actor {}: {}", self.id(), self.tree.job_name.as_deref().unwrap_or("?"));
        quote(self.dump, self.tree.place, vec![root], self.spans(), &epoch)
    }
}

pub(crate) fn task_excerpt(dump: &Dump, task: &TaskTree) -> Quote {
    quote(dump, task.place, Vec::new(), dump.task_spans(task), "")
}

fn quote(dump: &Dump, place: Place, mut lines: Vec<String>, spans: &[Span], epoch: &str) -> Quote {
    let is_channel = |span: &Span| matches!(span.kind, SpanKind::Input(_) | SpanKind::Output(_));
    let attached = spans.split(|span| span.detached).next().unwrap_or_default();
    let mut runs =
        attached.chunk_by(|one, next| is_channel(one) && is_channel(next) && one.depth == next.depth);
    for run in runs.by_ref().take(MOST_LINES) {
        let Some(span) = run.first() else { continue };
        let name = dump.name(span);
        let label = match span.kind {
            SpanKind::Epoch => format!("Epoch {epoch}"),
            SpanKind::Input(actor) | SpanKind::Output(actor) if run.len() == 1 => {
                format!("{name} (actor {actor})")
            }
            SpanKind::Input(_) => count(run.len(), "input"),
            SpanKind::Output(_) => count(run.len(), "output"),
            _ => name.to_owned(),
        };
        let indent = "  ".repeat(usize::from(span.depth).min(DEEPEST_INDENT));
        lines.push(format!("{indent}{label} [{}]", duration(span.age_ms.into())));
    }
    lines.extend(runs.next().map(|_| "  \u{2026}".to_owned()));
    Quote { place, last_line: spans.last().map_or(place.line, |span| span.line), text: lines.join("\n") }
}
