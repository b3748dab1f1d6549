//! The await trees of a cluster in which every actor of one fragment is stuck in its operator.

use std::collections::BTreeMap;

use crate::cluster::{Cluster, joined};

/// An epoch is the milliseconds since 2021-04-01, shifted by 16 bits. This one is at 2026-12-25 06:13:12 UTC.
const NEWEST_EPOCH_MS: u64 = 180_943_992_000;

/// Where a fragment's actors stand.
#[derive(Clone, Copy)]
struct Standing {
    /// How many of the barriers in flight they have passed.
    passed: usize,
    /// The fragment that takes no more of their output.
    blocked_on: Option<usize>,
}

impl Cluster {
    /// As `risectl await-tree dump` prints them.
    pub fn await_trees(&self) -> String {
        let (standings, stuck) = (self.standings(), self.stuck());
        let mut text = "--- Actor Traces ---\n".to_owned();
        for (position, &standing) in standings.iter().enumerate() {
            for index in 0..self.options.parallelism {
                text += &self.tree(position, index, standing, stuck == Some(position));
            }
        }
        let mut actors: BTreeMap<_, Vec<_>> = self.workers().map(|worker| (worker, Vec::new())).collect();
        for (position, standing) in standings.iter().enumerate() {
            for index in 0..self.options.parallelism {
                let own = actors.entry(self.worker(position, index)).or_default();
                own.push((standing.passed, self.actor(position, index)));
            }
        }
        text += "\n--- Barrier Worker States ---\n";
        for (worker, own) in actors {
            text += &self.worker_state(worker, own);
        }
        text + "--- Meta Traces ---\n>> Global Barrier Worker\nGlobal Barrier Worker [86400.072s]\n  \
                next_barrier [232.000ms]\n  control_stream_next_event [232.000ms]\n"
    }

    /// Back-pressure has reached everything upstream of the stuck fragment. The rest waits for its slowest input.
    fn standings(&self) -> Vec<Standing> {
        let (all, order) = (self.options.in_flight, self.upstream_first());
        let mut standings = vec![Standing { passed: all, blocked_on: None }; self.fragments.len()];
        let Some(stuck) = self.stuck() else { return standings };
        standings[stuck].passed = 0;
        for &position in order.iter().rev().filter(|&&position| position != stuck) {
            let outputs = self.fragments[position].outputs.iter().copied();
            let full = outputs.filter(|&to| to == stuck || standings[to].blocked_on.is_some());
            if let Some(to) = full.max_by_key(|&to| standings[to].passed) {
                let passed = (standings[to].passed + 1).min(all - 1);
                standings[position] = Standing { passed, blocked_on: Some(to) };
            }
        }
        for position in order {
            if position != stuck && standings[position].blocked_on.is_none() {
                let inputs = self.fragments[position].inputs.iter();
                standings[position].passed = inputs.map(|&from| standings[from].passed).min().unwrap_or(all);
            }
        }
        standings
    }

    /// What lies on a cycle or behind one comes last.
    fn upstream_first(&self) -> Vec<usize> {
        let mut awaited: Vec<_> = self.fragments.iter().map(|fragment| fragment.inputs.len()).collect();
        let mut ready: Vec<_> = (0..awaited.len()).filter(|&position| awaited[position] == 0).collect();
        let mut order = Vec::new();
        while let Some(position) = ready.pop() {
            order.push(position);
            for &to in &self.fragments[position].outputs {
                awaited[to] -= 1;
                ready.extend((awaited[to] == 0).then_some(to));
            }
        }
        order.extend((0..awaited.len()).filter(|&position| awaited[position] > 0));
        order
    }

    fn epoch(&self, passed: usize) -> u64 {
        (NEWEST_EPOCH_MS - 1_000 * (self.options.in_flight - passed) as u64) << 16
    }

    fn tree(&self, position: usize, index: usize, standing: Standing, is_stuck: bool) -> String {
        let (fragment, actor) = (&self.fragments[position], self.actor(position, index));
        let age = match self.options.in_flight - standing.passed {
            0 => format!("{}.000ms", 500 + actor % 100),
            seconds => format!("{}{seconds}.{}s", if seconds < 10 { "" } else { "!!! " }, 500 + actor % 100),
        };
        let mut text =
            format!(">> Actor {actor}\nActor {actor}: `{}` [86400.052s]\n", self.jobs[fragment.job].name);
        let mut span =
            |depth: usize, label: &str| text.extend([&"  ".repeat(depth), label, " [", &age, "]\n"]);
        let executor = |kind: &str, id: u64| format!("{kind} {:X}", (u64::from(actor) << 32) + id);
        let peers = |other: usize, paired: bool| {
            if paired { index..index + 1 } else { 0..self.options.parallelism }
                .map(move |peer| (self.actor(other, peer), self.worker(other, peer)))
        };
        span(1, &format!("Epoch {}", self.epoch(standing.passed)));
        if let Some(to) = standing.blocked_on {
            span(2, "dispatch_chunk");
            peers(to, self.fragments[to].follows)
                .for_each(|(peer, _)| span(3, &format!("Output (actor {peer})")));
        }
        let depth = 2 + usize::from(self.is_root(position));
        if self.is_root(position) {
            span(2, &executor("Materialize", 3));
        }
        span(depth, &executor(self.main_operator(position), 2));
        if fragment.inputs.is_empty() {
            span(depth + 1, &executor("Source", 1));
            span(depth + 2, "receive_barrier");
        }
        for &from in fragment.inputs.iter().filter(|_| !is_stuck && standing.blocked_on.is_none()) {
            span(depth + 1, &executor(if self.is_scan(from, position) { "StreamScan" } else { "Merge" }, 1));
            for (peer, worker) in peers(from, fragment.follows) {
                let side = if worker == self.worker(position, index) { "Local" } else { "Remote" };
                span(depth + 2, &format!("{side}Input (actor {peer})"));
            }
        }
        text + "\n"
    }

    /// `actors` come with the number of barriers that each has passed.
    fn worker_state(&self, worker: u32, mut actors: Vec<(usize, u32)>) -> String {
        let ids = |actors: &[(usize, u32)]| joined(actors.iter().map(|(_, actor)| format!("{actor}, ")), "");
        let mut text = format!(
            ">> Worker {worker}\n\nhas_control_stream_connected: true\n\
             partial graph 8589934591 status: running managed_barrier_state:\nrunning_actors: {}graph states\n",
            ids(&actors)
        );
        actors.sort_unstable();
        let mut behind = 0;
        for barrier in 0..self.options.in_flight {
            let waiting = actors.partition_point(|&(passed, _)| passed <= barrier);
            let earlier =
                if behind == 0 { String::new() } else { format!("...and {behind} actors in prev epoch") };
            if waiting > 0 {
                let (epoch, own) = (self.epoch(barrier), ids(&actors[behind..waiting]));
                text +=
                    &format!("> Epoch {epoch}: Issued [Checkpoint]. Remaining actors: [{own}{earlier}]\n");
            }
            behind = waiting;
        }
        text + "\n\n"
    }
}
