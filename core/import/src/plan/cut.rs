//! Cuts one tree into fragments, as the planner would.

use super::node::{Block, Exchange, Node};
use super::operator::{attribute, kind, name};
use crate::values;
use model::DispatcherType;
use model::prelude::*;

#[derive(Default)]
struct Cutter<'a> {
    blocks: Vec<Block>,
    /// The block of each shared subtree, by its id.
    shared: BTreeMap<&'a str, usize>,
    edges: BTreeSet<(usize, usize)>,
}

/// A plain plan prints no placeholders under its scans: `add_placeholders` supplies them.
pub(crate) fn at_exchanges(nodes: &[Node], add_placeholders: bool) -> Vec<Block> {
    let mut cutter = Cutter::default();
    cutter.open(nodes.first().map_or(0, |root| root.line));
    // For each ancestor: its depth in the tree, and the block and depth at which its inputs go.
    let mut path: Vec<(u32, usize, u32)> = Vec::new();
    let mut nodes = nodes.iter().peekable();
    while let Some(node) = nodes.next() {
        while path.pop_if(|&mut (depth, ..)| depth >= node.depth).is_some() {}
        let (block, depth) = path.last().map_or((0, 0), |&(_, block, depth)| (block, depth));
        if !is_share(node) && !matches!(name(&node.head), "StreamExchange" | "Exchange" | "Dispatcher") {
            cutter.blocks[block].nodes.push(Node { depth, ..node.clone() });
            if add_placeholders && nodes.peek().is_none_or(|next| next.depth <= node.depth) {
                let placeholder = |head: &&str| Node {
                    depth: depth + 1,
                    line: node.line,
                    head: (*head).to_owned(),
                    ..Node::default()
                };
                cutter.blocks[block].nodes.extend(placeholders(node).iter().map(placeholder));
            }
            path.push((node.depth, block, depth + 1));
            continue;
        }
        // An exchange above a shared subtree reads that subtree's fragment directly.
        let share = Some(node)
            .filter(|node| is_share(node))
            .or_else(|| nodes.next_if(|next| next.depth > node.depth && is_share(next)));
        let id = share.and_then(|share| attribute(&share.head, "id"));
        let from = match id.and_then(|id| cutter.shared.get(id).copied()) {
            Some(from) => {
                while nodes.next_if(|next| next.depth > node.depth).is_some() {}
                from
            }
            None => {
                let from = cutter.open(nodes.peek().map_or(node.line, |root| root.line));
                cutter.shared.extend(id.map(|id| (id, from)));
                path.push((node.depth, from, 0));
                from
            }
        };
        cutter.connect(from, block, Node { depth, ..node.clone() });
    }
    cutter.blocks.iter_mut().for_each(give_root);
    cutter.blocks
}

fn is_share(node: &Node) -> bool {
    name(&node.head) == "StreamShare"
}

fn placeholders(leaf: &Node) -> &'static [&'static str] {
    match kind(&leaf.head) {
        "StreamScan" if !leaf.head.contains("CrossDbSnapshotBackfill") => &["Upstream", "BatchPlanNode"],
        "SourceBackfill" | "StreamCdcScan" => &["Upstream"],
        _ => &[],
    }
}

/// Puts a `NoOp` above an exchange that would be the only operator of its fragment.
fn give_root(block: &mut Block) {
    if let [only] = &mut block.nodes[..]
        && only.input.is_some()
    {
        only.depth = 1;
        block.nodes.insert(0, Node { line: block.line, head: "StreamNoOp".to_owned(), ..Node::default() });
    }
}

impl Cutter<'_> {
    fn open(&mut self, line: u32) -> usize {
        self.blocks.push(Block { number: self.blocks.len() as u32, line, nodes: Vec::new() });
        self.blocks.len() - 1
    }

    fn connect(&mut self, mut from: usize, into: usize, mut node: Node) {
        let tie = |from: usize| Exchange {
            from: from as u32,
            dispatcher: Some(DispatcherType::NoShuffle),
            implied: true,
            ..Exchange::default()
        };
        // Two fragments share one edge at most, so a second goes through a fragment of its own.
        if !self.edges.insert((from, into)) {
            let detour = self.open(node.line);
            let head = "StreamExchange [no_shuffle]".to_owned();
            self.blocks[detour].nodes.push(Node {
                line: node.line,
                head,
                input: Some(tie(from)),
                ..Node::default()
            });
            from = detour;
        }
        node.input = Some(if is_share(&node) {
            tie(from)
        } else if node.head.contains("[no_shuffle") {
            Exchange { implied: false, ..tie(from) }
        } else {
            Exchange {
                from: from as u32,
                dispatcher: attribute(&node.head, "dist").and_then(values::dispatcher),
                ..Exchange::default()
            }
        });
        self.blocks[into].nodes.push(node);
    }
}
