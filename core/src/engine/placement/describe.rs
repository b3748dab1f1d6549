//! The inspector's sections for an ensemble, an edge and an actor.

use super::changes::AppliedChanges;
use crate::engine::panels::{details::ABSENT, fragment::title};
use crate::frames::placement::picture::{edges_at, peers};
use crate::messages::{PanelRow, Section, Value};
use draw::scene::Selection;
use meta::placement::{Ensemble, FragmentLink, ensembles, partners, why};
use model::prelude::*;
use model::text::{self, count, grouped};
use model::{
    Actor, ActorId, Cluster, DispatcherType, Fragment, FragmentId, Known, Origin, TemplateSource, VnodeSet,
};

const MOST_LINKS: usize = 48;
const MOST_LINES: usize = 256;
const MOST_PARTNERS: usize = 12;
const MOST_EDGES: usize = 12;

type Ends = (FragmentId, FragmentId);

pub(crate) fn sections(cluster: &Cluster, selection: Selection, edge_in_view: Option<Ends>) -> Vec<Section> {
    let fragment = |id| cluster.fragments.get(&id);
    let found = match selection {
        Selection::Fragment(id) => {
            return fragment(id).map(|fragment| connections(cluster, fragment)).into_iter().collect();
        }
        Selection::Ensemble(id) => ensemble_of(cluster, id).map(|own| vec![ensemble(cluster, &own)]),
        Selection::Edge(from, to) => edge(cluster, (from, to)).map(|section| vec![section]),
        Selection::Actor(id, position) => fragment(id).and_then(|fragment| {
            let own = fragment.actor_list().get(position as usize)?;
            let mut sections = vec![
                actor(cluster, fragment, own),
                reasons(cluster, fragment, own),
                channels(cluster, fragment, own, edge_in_view),
            ];
            if let Some(section) = edge_in_view.and_then(|ends| edge(cluster, ends)) {
                sections.rotate_right(1);
                sections.insert(0, section);
            }
            Some(sections)
        }),
        _ => return Vec::new(),
    };
    found.unwrap_or_else(|| vec![Section::selection(ABSENT)])
}

fn ensemble_of(cluster: &Cluster, id: FragmentId) -> Option<Ensemble> {
    ensembles(cluster).into_iter().find(|ensemble| ensemble.fragments.binary_search(&id).is_ok())
}

/// A list of vnodes in lines that fit the panel.
fn wrapped(vnodes: &str) -> String {
    let runs: Vec<&str> = vnodes.split_inclusive(',').collect();
    runs.chunks(6).map(<[&str]>::concat).collect::<Vec<_>>().join("\n")
}

fn links(label: &str, all: impl Iterator<Item = (String, Selection)>) -> Option<PanelRow> {
    PanelRow::links(label, all, MOST_LINKS)
}

fn actor_links(label: &str, fragment: &Fragment) -> Option<PanelRow> {
    let each = (0..).zip(fragment.actor_list());
    links(
        label,
        each.map(|(position, actor)| (actor.id.to_string(), Selection::Actor(fragment.id, position))),
    )
}

fn table(heading: Vec<String>, lines: impl Iterator<Item = Vec<String>>) -> Value {
    Value::Table([heading].into_iter().chain(lines.take(MOST_LINES)).collect())
}

/// A table's label, which says so if the table is cut short.
fn table_label(label: &str, lines: usize) -> String {
    if lines > MOST_LINES {
        format!("{label} (the first {MOST_LINES} of {})", grouped(lines as u64))
    } else {
        label.to_owned()
    }
}

fn worker(actor: &Actor) -> String {
    actor.worker.map_or_else(|| "?".to_owned(), |worker| worker.to_string())
}

fn vnode_count(actor: &Actor) -> String {
    actor.vnodes.as_ref().map_or_else(|| "all".to_owned(), |vnodes| vnodes.len().to_string())
}

fn connections(cluster: &Cluster, fragment: &Fragment) -> Section {
    let mut section = Section::new(format!("{} · Edges and actors", fragment.title()));
    for (label, incoming) in [("Edges in", true), ("Edges out", false)] {
        let edges = edges_at(cluster, fragment.id).filter(|(.., into)| (into.id == fragment.id) == incoming);
        section.rows.extend(links(
            label,
            edges.map(|(_, from, into)| {
                (format!("{}→{}", from.title(), into.title()), Selection::Edge(from.id, into.id))
            }),
        ));
    }
    section.rows.extend(
        actor_links("Why is it here?", fragment)
            .map(|row| row.hint("Choose an actor to see what decided its place")),
    );
    section
}

fn ensemble(cluster: &Cluster, ensemble: &Ensemble) -> Section {
    let members: Vec<&Fragment> =
        ensemble.fragments.iter().filter_map(|id| cluster.fragments.get(id)).collect();
    let mut section = Section::new(format!("Ensemble · {}", count(members.len(), "fragment")));
    let entries = || members.iter().copied().filter(|member| ensemble.entries.contains(&member.id));
    let Some(entry) = entries().next() else { return section };
    let named = entries().map(|entry| {
        (format!("{} of {}", entry.title(), cluster.job_title(entry.job)), Selection::Fragment(entry.id))
    });
    section.rows.extend(
        links("Entries", named)
            .map(|row| row.hint("No no-shuffle edge leads into them. Their job's settings decide")),
    );
    let first = entry.actor_list().first();
    let fresh = first.and_then(|actor| why(cluster, entry.id, actor.id).ok()).is_some_and(|why| why.matches);
    for member in members.iter().take(MOST_LINKS) {
        let template = match member.actors.as_ref().and_then(|actors| actors.template) {
            Some(TemplateSource::Fresh(job)) => format!("fresh, for {}", cluster.job_title(job)),
            Some(TemplateSource::Copied(from)) => format!("copied from {}", title(cluster, from)),
            // An input does not say where a layout came from, but the settings show what it must be.
            None if member.job != entry.job => format!("follows {}", entry.title()),
            None if fresh => format!("as fresh, for {}", cluster.job_title(entry.job)),
            None => "not as its settings give".to_owned(),
        };
        section.push(PanelRow::text(member.title(), template).selects(Selection::Fragment(member.id), None));
    }
    let mut columns: Vec<BTreeMap<ActorId, ActorId>> = Vec::new();
    let shown = &members[..members.len().min(MOST_PARTNERS)];
    for member in shown {
        let paired = partners(entry, member);
        section.rows.extend(paired.as_ref().err().map(|refusal| PanelRow::note(refusal.to_string())));
        columns.push(paired.into_iter().flatten().collect());
    }
    let heading =
        ["Worker", "Vnodes"].map(str::to_owned).into_iter().chain(shown.iter().map(|member| member.title()));
    let lines = entry.actor_list().iter().map(|actor| {
        let ids = columns
            .iter()
            .map(|column| column.get(&actor.id).map_or_else(|| "?".to_owned(), ActorId::to_string));
        [worker(actor), vnode_count(actor)].into_iter().chain(ids).collect()
    });
    let origin = entry.actors.as_ref().and_then(|actors| actors.vnodes.or(actors.workers));
    let label = table_label("Template and partners", entry.actor_list().len());
    section.push(PanelRow::new(label, table(heading.collect(), lines)).known(origin));
    section
}

fn edge(cluster: &Cluster, (from, to): Ends) -> Option<Section> {
    let (from, into) = (cluster.fragments.get(&from)?, cluster.fragments.get(&to)?);
    let edge = into.inputs.iter().find(|edge| edge.upstream == from.id)?;
    let mut section = Section::new(format!("Edge · {} → {}", from.title(), into.title()));
    section.push(PanelRow::fact("Dispatcher", edge.dispatcher.as_ref(), |kind| kind.name().to_owned()));
    let link = match FragmentLink::new(edge, from, into) {
        Ok(link) => link,
        Err(refusal) => {
            section.push(PanelRow::note(refusal.to_string()));
            return Some(section);
        }
    };
    section.push(PanelRow::note(match link.kind {
        DispatcherType::Hash => "Each sender lists every receiver, and a row goes to the owner of its vnode.",
        DispatcherType::Broadcast => "Each sender lists every receiver, and a row goes to all of them.",
        DispatcherType::Simple => "Each sender lists the one receiver.",
        DispatcherType::NoShuffle => "Each sender lists only its partner, on the same worker.",
    }));
    section.push(
        PanelRow::text("Dispatchers", format!("{}, each with id {}", link.senders.len(), into.id))
            .hint("A dispatcher has the id of the fragment that it feeds"),
    );
    if !link.key_columns.is_empty() {
        section.push(PanelRow::text("Key columns", text::list(&link.key_columns, 12)));
    }
    section.push(PanelRow::text(
        "Channels",
        format!("{}, {} between workers", grouped(link.channels()), grouped(link.remote_channels())),
    ));
    section.rows.extend(
        actor_links("Senders", from)
            .into_iter()
            .chain(actor_links("Receivers", into))
            .map(|row| row.hint("Choose an actor to see its channels")),
    );
    if let Some(mapping) = &link.mapping {
        let starts = [0].into_iter().chain(mapping.original_indices.iter().map(|last| last + 1));
        let runs = starts
            .zip(mapping.original_indices.iter())
            .map(|(first, &last)| if first == last { first.to_string() } else { format!("{first}-{last}") });
        let lines = runs.zip(mapping.data.iter()).map(|(vnodes, actor)| vec![vnodes, actor.to_string()]);
        let runs = table(["Vnodes", "Actor"].map(str::to_owned).into(), lines);
        let origin = into.actors.as_ref().and_then(|actors| actors.vnodes);
        section.push(PanelRow::new(table_label("Hash mapping", mapping.data.len()), runs).known(origin));
    }
    Some(section)
}

fn actor(cluster: &Cluster, fragment: &Fragment, actor: &Actor) -> Section {
    let mut section = Section::new(format!("Actor {}", actor.id));
    let Some(actors) = &fragment.actors else { return section };
    let name = format!("{} of {}", fragment.title(), cluster.job_title(fragment.job));
    section.push(PanelRow::new("Fragment", Value::Links(vec![(name, Selection::Fragment(fragment.id))])));
    section.push(PanelRow::text("Id", actor.id).known(actors.ids));
    section.push(PanelRow::text("Worker", worker(actor)).known(actors.workers));
    if !actor.splits.is_empty() {
        section.push(PanelRow::text("Splits", text::list(&actor.splits, 24)).known(actors.splits));
    }
    let vnodes = |vnodes: &VnodeSet| {
        PanelRow::new(count(vnodes.len(), "vnode"), Value::Code(wrapped(&vnodes.to_string())))
            .known(actors.vnodes)
    };
    section.rows.extend(actor.vnodes.as_ref().map(vnodes));
    section
}

fn reasons(cluster: &Cluster, fragment: &Fragment, actor: &Actor) -> Section {
    let mut section = Section::new("Why is this actor here?");
    match why(cluster, fragment.id, actor.id) {
        Ok(why) => {
            for (number, step) in (1..).zip(why.steps) {
                section.push(PanelRow::note(format!("{number}. {}. {}", step.title, step.text)));
            }
            section.rows.extend(why.assumed.then(|| {
                PanelRow::note("These steps start from values that no input gives.").known(Origin::Assumed)
            }));
        }
        Err(refusal) => section.push(PanelRow::note(refusal.to_string())),
    }
    section
}

fn channels(cluster: &Cluster, fragment: &Fragment, actor: &Actor, only: Option<Ends>) -> Section {
    let mut section = Section::new(format!("Channels of actor {}", actor.id));
    let mut edges = edges_at(cluster, fragment.id)
        .filter(|(_, from, into)| only.is_none_or(|ends| ends == (from.id, into.id)));
    for (edge, from, into) in edges.by_ref().take(MOST_EDGES) {
        let peers = peers(edge, from, into, (fragment.id, actor.id));
        let lines = peers.iter().map(|(_, peer)| {
            let path = if peer.worker == actor.worker { "local" } else { "network" };
            vec![peer.id.to_string(), worker(peer), vnode_count(peer), path.to_owned()]
        });
        let (way, other) = if into.id == fragment.id { ("From", from) } else { ("To", into) };
        let label =
            format!("{way} {}, {}", other.title(), edge.dispatcher.get().map_or("", DispatcherType::name));
        let row = PanelRow::new(
            table_label(&label, peers.len()),
            table(["Actor", "Worker", "Vnodes", "Path"].map(str::to_owned).into(), lines),
        );
        section.push(row.selects(Selection::Edge(from.id, into.id), None));
    }
    match edges.count() {
        0 if section.rows.is_empty() => section.push(PanelRow::note("No edge touches its fragment.")),
        0 => {}
        more => section.push(PanelRow::note(format!("And on {}.", count(more, "more edge")))),
    }
    section
}

/// What the changes do to a selected fragment.
pub(crate) fn of_selection(applied: &AppliedChanges, selection: Selection) -> Option<Section> {
    let Selection::Fragment(id) = selection else { return None };
    let mut section = Section::new(format!("What if · {}", applied.after.fragments.get(&id)?.title()));
    let Some(moved) = applied.impact.of_fragment(id) else {
        section.push(PanelRow::note("Its vnodes stay where they are."));
        return Some(section);
    };
    section.push(PanelRow::text("Actors", format!("{} → {}", moved.actors_before, moved.actors_after)));
    if moved.moved_count > 0 {
        section.push(PanelRow::new(
            format!("{} to another worker", count(moved.moved_count, "vnode")),
            Value::Code(wrapped(&moved.moved)),
        ));
    }
    Some(section)
}
