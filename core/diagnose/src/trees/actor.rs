//! An actor as its await tree shows it.

use super::classify::{self, ActorState};
use model::await_tree::{ActorTree, Dump, Span, SpanKind};
use model::prelude::*;
use model::{ActorId, WorkerId};

/// An actor that has a tree.
pub(crate) struct TracedActor<'a> {
    pub dump: &'a Dump,
    pub tree: &'a ActorTree,
    pub class: ActorState,
    /// The span that decided its class.
    pub leaf: Option<&'a Span>,
    /// A position in the snapshot's `sites`.
    pub site: usize,
    pub worker: Option<WorkerId>,
}

impl<'a> TracedActor<'a> {
    pub(crate) fn id(&self) -> ActorId {
        self.tree.actor
    }

    pub(crate) fn spans(&self) -> &'a [Span] {
        self.dump.spans(self.tree)
    }

    /// The time since it passed a barrier.
    pub(crate) fn epoch_age_ms(&self) -> u64 {
        let span = self.spans().iter().find(|span| span.kind == SpanKind::Epoch && !span.detached);
        span.map_or(0, |span| span.age_ms.into())
    }

    pub(crate) fn leaf_name(&self) -> &'a str {
        self.leaf.map_or("", |span| self.dump.name(span))
    }

    pub(crate) fn leaf_age_ms(&self) -> u64 {
        self.leaf.map_or(0, |span| span.age_ms.into())
    }

    /// Whether it is in a wait of this class, even one too young to decide its own.
    pub(crate) fn is_in(&self, class: ActorState) -> bool {
        self.class == class
            || (self.class == ActorState::Busy && ActorState::of_span(self.leaf_name()) == Some(class))
    }

    /// The innermost executor at or above its leaf.
    pub(crate) fn operator(&self) -> Option<&'a str> {
        let leaf =
            self.spans().iter().position(|span| self.leaf.is_some_and(|leaf| core::ptr::eq(leaf, span)))?;
        let mut depth = u16::MAX;
        let mut ancestors = self.spans().iter().take(leaf + 1).rev().filter(|span| {
            let is_above = span.depth < depth;
            depth = depth.min(span.depth);
            is_above
        });
        ancestors.find(|span| matches!(span.kind, SpanKind::Operator(_))).map(|span| self.dump.name(span))
    }

    /// The spans under its sink's writer, if it has one.
    pub(crate) fn sink_writer(&self) -> Option<&'a [Span]> {
        classify::sink_writer(self.dump, self.spans()).filter(|_| !self.tree.damaged)
    }

    /// The actors that it waits for, as far as its tree names them.
    pub(crate) fn awaited(&self) -> Vec<ActorId> {
        match self.class {
            ActorState::Starved | ActorState::Fed => self.dump.inputs(self.tree).collect(),
            _ => self.dump.outputs(self.tree).collect(),
        }
    }
}
