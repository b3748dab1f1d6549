//! A plan under construction, from its leaves to its root.
//! It is cut into fragments as by `build_graph` in `src/frontend/src/stream_fragmenter/mod.rs`.

use model::prelude::*;
use model::{
    DispatcherType, Edge, Fact, Fragment, FragmentId, Operator, OperatorDetail, OperatorTree, StateTable,
    TableId,
};

/// The open fragment at the end of a plan, and the finished ones behind it.
#[derive(Default)]
pub(crate) struct Stream {
    operators: Vec<Operator>,
    inputs: Vec<Edge>,
    /// In the order in which RisingWave numbers them: each before its own upstreams.
    upstreams: Vec<Fragment>,
    /// Whether the open fragment is bound to be a singleton.
    pub single: bool,
}

impl Stream {
    /// An operator, as a plan names it, on top of `inputs`.
    pub(crate) fn new(identity: &str, inputs: impl IntoIterator<Item = Self>) -> Self {
        let name = identity.split(' ').next().unwrap_or(identity);
        let kind = match name {
            "StreamTableScan" => "StreamScan",
            "StreamCdcTableScan" => "StreamCdcScan",
            "StreamSourceScan" => "SourceBackfill",
            "StreamFsFetch" => name,
            "BatchPlanNode" => "BatchPlan",
            "Upstream" | "StreamExchange" => "Merge",
            _ => name.trim_start_matches("Stream"),
        };
        let root = Operator { kind: kind.to_owned(), identity: identity.to_owned(), ..Operator::default() };
        let mut stream = Self { operators: vec![root], ..Self::default() };
        for input in inputs {
            let deeper = |operator: Operator| Operator { depth: operator.depth + 1, ..operator };
            stream.operators.extend(input.operators.into_iter().map(deeper));
            stream.inputs.extend(input.inputs);
            stream.upstreams.extend(input.upstreams);
            stream.single |= input.single;
        }
        stream
    }

    pub(crate) fn then(self, identity: &str) -> Self {
        Self::new(identity, [self])
    }

    pub(crate) fn detail(mut self, detail: OperatorDetail) -> Self {
        self.operators[0].detail = detail;
        self
    }

    /// Gives the last operator added a state table for each flag, which says whether the table is distributed.
    pub(crate) fn tables(mut self, distributed: &[bool]) -> Self {
        let table = |&distributed: &bool| StateTable {
            id: TableId::default(),
            distributed: Some(distributed && !self.single),
            vnode_count: None,
        };
        self.operators[0].state_tables = distributed.iter().map(table).collect();
        self
    }

    pub(crate) fn single(self, single: bool) -> Self {
        Self { single, ..self }
    }

    /// Closes the open fragment as `id`, and opens one that it feeds.
    pub(crate) fn exchange(self, id: FragmentId, dispatcher: DispatcherType) -> Self {
        let (label, single) = match dispatcher {
            DispatcherType::Hash => ("Hash", false),
            DispatcherType::Broadcast => ("Broadcast", false),
            DispatcherType::Simple => ("Single", true),
            DispatcherType::NoShuffle => ("NoShuffle", self.single),
        };
        let detail = OperatorDetail::Input { upstream: Some(id), dispatcher: Some(dispatcher) };
        let dispatcher = Some(Fact::computed(dispatcher));
        Self {
            inputs: vec![Edge { upstream: id, dispatcher, ..Edge::default() }],
            upstreams: self.finish(id),
            single,
            ..Self::new(&format!("StreamExchange {label}"), []).detail(detail)
        }
    }

    /// Every fragment, with the open one first as `id`.
    pub(crate) fn finish(mut self, id: FragmentId) -> Vec<Fragment> {
        let operators = Some(Fact::computed(Arc::new(OperatorTree(self.operators))));
        self.upstreams.insert(0, Fragment { id, operators, inputs: self.inputs, ..Fragment::default() });
        self.upstreams
    }
}
