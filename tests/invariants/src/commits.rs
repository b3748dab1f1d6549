//! The commit task, the tables that it moves, and where recovery takes up again.

use super::ledger::{Ledger, title};
use super::{Findings, require};
use meta::barrier::{Barrier, BarrierKind, Commit, MetaEvent};
use model::prelude::*;
use model::{Epoch, GraphId, TableId};

#[derive(Debug, Default)]
pub struct Commits {
    running: bool,
    tables: BTreeMap<TableId, Epoch>,
    /// The `curr` of each database graph's latest `Initial` barrier.
    restarts: BTreeMap<GraphId, Epoch>,
}

impl Commits {
    /// The running task ends without a commit.
    pub fn abandon(&mut self) {
        self.running = false;
    }

    pub fn observe(&mut self, event: &MetaEvent, ledger: &Ledger, findings: &mut Findings) {
        match event {
            MetaEvent::CommitStarted(commit) => {
                require!(findings, OneCommit, !self.running, "a second task starts");
                self.running = true;
                distinct(commit, findings);
            }
            MetaEvent::Committed(commit) => {
                self.running = false;
                commit.barriers.iter().for_each(|barrier| self.commit(barrier, ledger, findings));
            }
            MetaEvent::MetaDown(_) => self.abandon(),
            MetaEvent::Inject(barrier)
                if barrier.kind == BarrierKind::Initial && barrier.graph.job.is_none() =>
            {
                if let Some(&committed) = ledger.committed.get(&barrier.graph) {
                    let name = title(barrier);
                    require!(
                        findings,
                        RecoveryRewinds,
                        barrier.prev == committed,
                        "{name} ignores the commit of {committed}"
                    );
                }
                self.restarts.insert(barrier.graph, barrier.curr);
            }
            _ => {}
        }
    }

    fn commit(&mut self, barrier: &Barrier, ledger: &Ledger, findings: &mut Findings) {
        let name = || title(barrier);
        require!(findings, CommitsRise, barrier.kind.is_checkpoint(), "{} is committed", name());
        for &table in &barrier.collect.tables {
            let before = self.tables.insert(table, barrier.prev);
            require!(
                findings,
                CommitsRise,
                before < Some(barrier.prev),
                "{} finds table {table} at {before:?}",
                name()
            );
        }
        let fragments =
            barrier.collect.groups.iter().filter_map(|group| ledger.tables_of.get(&group.fragment));
        let behind = fragments.flatten().find(|table| self.tables.get(table) != Some(&barrier.prev));
        require!(findings, CommitTogether, behind.is_none(), "{} leaves out {behind:?}", name());
        let lost = self.restarts.get(&barrier.graph).is_some_and(|&restart| barrier.prev < restart);
        require!(findings, RecoveryRewinds, !lost, "{} is committed after a recovery", name());
    }
}

fn distinct(commit: &Commit, findings: &mut Findings) {
    let (mut graphs, mut tables) = (BTreeSet::new(), BTreeSet::new());
    for barrier in &commit.barriers {
        let first =
            graphs.insert(barrier.graph) && barrier.collect.tables.iter().all(|&table| tables.insert(table));
        require!(
            findings,
            OneCommit,
            first,
            "{} shares a graph or a table with another in its task",
            title(barrier)
        );
    }
}
