//! From a plan's lines to operators and fragments.

use super::node::{Block, Exchange, Node};
use crate::facts::Plan;
use crate::reader::Reader;
use crate::statement::SqlWords;
use crate::values::{self, leading_integer};
use model::prelude::*;
use model::{
    DispatcherType, Edge, Fact, Fragment, FragmentId, Job, Label, Operator, OperatorDetail, OperatorTree,
    Origin, Place, ScanType, StateTable, TableId,
};

/// For each `Table N` of a plan, whether it is distributed.
pub(crate) type Tables = BTreeMap<u32, bool>;

/// The number that a plan gives to the job's own table.
const RESULT_TABLE: u32 = u32::MAX - 1;

pub(crate) fn name(head: &str) -> &str {
    head.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default()
}

pub(crate) fn node(depth: u32, line: u32, text: &str) -> Node {
    let fields = ["{ tables: [", "{ output: ["].iter().find_map(|start| text.rfind(start));
    let (head, fields) = text.split_at(fields.unwrap_or(text.len()));
    Node { depth, line, head: head.trim_end().to_owned(), fields: fields.to_owned(), input: exchange(head) }
}

/// Reads `StreamExchange Hash([0, 1]) from 2`.
fn exchange(head: &str) -> Option<Exchange> {
    let (kind, from) =
        head.strip_prefix("StreamExchange").filter(|rest| !rest.contains('{'))?.rsplit_once("from")?;
    let keys = kind.split_once('(').and_then(|(_, keys)| values::integers(keys.trim_end_matches([')', ' '])));
    let dispatcher = values::dispatcher(kind);
    Some(Exchange {
        from: leading_integer(from)?,
        dispatcher,
        key_columns: keys.unwrap_or_default(),
        implied: false,
    })
}

/// The text after `key:`, to the end.
fn after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.match_indices(key).find_map(|(at, _)| {
        let value = text[at + key.len()..].strip_prefix(':')?;
        text[..at].ends_with([' ', '{', ',']).then(|| value.trim_start())
    })
}

/// An attribute whose value has no comma.
pub(crate) fn attribute<'a>(head: &'a str, key: &str) -> Option<&'a str> {
    after(head, key)?.split([',', '}']).next().map(str::trim)
}

pub(crate) fn scanned_name(head: &str) -> Option<String> {
    let before_columns = after(head, "table")?.split_once(", columns:").map(|(name, _)| name);
    before_columns
        .filter(|name| !name.contains(": "))
        .or(attribute(head, "table"))
        .map(|name| name.trim_matches('"').to_owned())
}

/// The items of a field, on whichever lines they were printed.
pub(crate) fn field<'a>(fields: &'a str, key: &str) -> Option<impl Iterator<Item = &'a str>> {
    let value = after(fields, key)?;
    let others = ["tables:", "output:", "stream key:"];
    let end = others.iter().filter_map(|other| value.find(other)).min().unwrap_or(value.len());
    Some(
        value[..end]
            .split(',')
            .map(|item| item.trim_matches([' ', '[', ']', '}', '"']))
            .filter(|item| !item.is_empty()),
    )
}

pub(crate) fn is_distributed(table: &str) -> Option<bool> {
    // A line that was wrapped at a space may have lost it.
    let packed = table.replace(' ', "");
    let key = packed.split_once("distributionkey:")?.1.trim_start_matches([',', '[', '"']);
    Some(key.starts_with(|c: char| c.is_ascii_digit()) || packed.contains("vnodecolumnidx"))
}

/// The executor that a plan's operator becomes.
pub(crate) fn kind(head: &str) -> &str {
    let name = name(head);
    let append_only = head[name.len()..].trim_start().starts_with("[append_only");
    match name.strip_prefix("Stream").unwrap_or(name) {
        "Exchange" | "MergeExecutor" | "Upstream" | "Dispatcher" | "Share" => "Merge",
        "BatchPlanNode" => "BatchPlan",
        "TableScan" | "IndexScan" | "Scan" => "StreamScan",
        "CdcTableScan" | "CdcScan" => "StreamCdcScan",
        "SourceScan" => "SourceBackfill",
        "FsFetch" => "StreamFsFetch",
        "TopN" if append_only => "AppendOnlyTopN",
        "GroupTopN" if append_only => "AppendOnlyGroupTopN",
        "Dedup" => "AppendOnlyDedup",
        "EowcSort" => "Sort",
        "ChangeLog" => "Changelog",
        "DeltaJoin" => "DeltaIndexJoin",
        kind => kind,
    }
}

/// Whether an operator at the end of a branch shows that its input is missing.
pub(crate) fn needs_input(node: &Node) -> bool {
    let kind = kind(&node.head);
    let usual =
        ["Materialize", "Sink", "Project", "Filter", "RowIdGen", "Dml", "Union", "NoOp", "Expand", "Lookup"];
    let families = ["Agg", "Join", "TopN", "Window", "Dedup", "DynamicFilter", "WatermarkFilter"];
    usual.contains(&kind)
        || families.iter().any(|family| kind.ends_with(family))
        || node.input.is_none() && node.head.starts_with("StreamExchange")
}

fn detail(node: &Node, kind: &str, has_inputs: bool, tables: &Tables) -> OperatorDetail {
    let head = &node.head;
    match kind {
        "Merge" => OperatorDetail::Input {
            upstream: node.input.as_ref().map(|input| FragmentId(input.from)),
            dispatcher: node.input.as_ref().and_then(|input| input.dispatcher),
        },
        "StreamScan" => {
            let printed = attribute(head, "stream_scan_type").and_then(values::scan_type);
            let scan_type = printed.or((!has_inputs).then_some(ScanType::CrossDbSnapshotBackfill));
            OperatorDetail::Scan { job: None, table_name: scanned_name(head), scan_type }
        }
        "StreamCdcScan" => OperatorDetail::CdcScan { parallelism: None },
        "Source" | "SourceBackfill" | "CdcFilter" => {
            let name = attribute(head, "source").map(|name| name.trim_matches('"').to_owned());
            OperatorDetail::Source { id: None, name, connector: None, singleton: false }
        }
        "TemporalJoin" | "Lookup" | "BatchPlan" => OperatorDetail::Lookup { table: None, vnode_count: None },
        "Materialize" => OperatorDetail::Materialize { keyed: tables.get(&RESULT_TABLE).copied() },
        "Sink" => OperatorDetail::Sink { connector: None, into_table: None, decoupled: None },
        _ => OperatorDetail::None,
    }
}

pub(crate) fn tree(nodes: &[Node], tables: &Tables, place: Place) -> Fact<Arc<OperatorTree>> {
    let operator = |(at, node): (usize, &Node)| {
        let kind = kind(&node.head);
        let has_inputs = nodes.get(at + 1).is_some_and(|next| next.depth > node.depth);
        let numbers = field(&node.fields, "tables")
            .into_iter()
            .flatten()
            .filter_map(|table| leading_integer(table.rsplit(':').next()?));
        let state_table =
            |id| StateTable { id: TableId(id), distributed: tables.get(&id).copied(), vnode_count: None };
        Operator {
            depth: node.depth,
            kind: kind.to_owned(),
            identity: node.head.clone(),
            detail: detail(node, kind, has_inputs, tables),
            state_tables: numbers.filter(|&id| id != RESULT_TABLE).map(state_table).collect(),
            ..Operator::default()
        }
    };
    Fact::observed(Arc::new(OperatorTree(nodes.iter().enumerate().map(operator).collect())), place)
}

/// A fragment for each block, and a stub for each that is missing. A plan's table numbers are not ids, so only the
/// operators hold them.
fn fragments(reader: &mut Reader, blocks: &[Block], tables: &Tables, numbered: bool) -> Vec<Fragment> {
    let mut known: BTreeSet<u32> = blocks.iter().map(|block| block.number).collect();
    let label = |number| if numbered { Label::Local(number) } else { Label::Unnumbered };
    let mut fragments = Vec::new();
    let lookup_sides = lookup_sides(blocks);
    for block in blocks {
        let place = reader.place(block.line);
        let mut inputs = Vec::new();
        for (node, input) in block.nodes.iter().filter_map(|node| Some((node, node.input.as_ref()?))) {
            let origin =
                if input.implied { Origin::Computed } else { Origin::Observed(reader.place(node.line)) };
            let dispatcher = input.dispatcher.map(|value| Fact { value, origin });
            inputs.push(Edge {
                upstream: FragmentId(input.from),
                origin,
                dispatcher,
                key_columns: input.key_columns.clone(),
            });
            if known.insert(input.from) {
                reader.problem(node.line, format!("the plan is cut: it lacks fragment {}", input.from));
                fragments.push(Fragment {
                    id: FragmentId(input.from),
                    label: label(input.from),
                    origin,
                    stub: true,
                    ..Fragment::default()
                });
            }
        }
        let mut operators = (!block.nodes.is_empty()).then(|| tree(&block.nodes, tables, place));
        if let Some(tree) = operators.as_mut().filter(|_| lookup_sides.contains(&block.number))
            && let Some(OperatorDetail::Scan { scan_type, .. }) =
                Arc::make_mut(&mut tree.value).0.first_mut().map(|root| &mut root.detail)
        {
            scan_type.get_or_insert(ScanType::UpstreamOnly);
        }
        let (id, origin) = (FragmentId(block.number), Origin::Observed(place));
        fragments.push(Fragment {
            id,
            label: label(block.number),
            origin,
            operators,
            inputs,
            ..Fragment::default()
        });
    }
    fragments
}

/// The fragments that a temporal join looks rows up in. Their scans do not backfill, whether the plan says so or not.
fn lookup_sides(blocks: &[Block]) -> BTreeSet<u32> {
    let mut sides = BTreeSet::new();
    for block in blocks {
        // For each ancestor of the node: whether it is a temporal join, and how many of its inputs have begun.
        let mut path: Vec<(bool, u32)> = Vec::new();
        for node in &block.nodes {
            path.truncate(node.depth as usize);
            if let Some((is_join, inputs)) = path.last_mut() {
                *inputs += 1;
                let tied =
                    node.input.as_ref().filter(|input| input.dispatcher == Some(DispatcherType::NoShuffle));
                sides.extend(tied.filter(|_| *is_join && *inputs == 2).map(|input| input.from));
            }
            path.push((kind(&node.head) == "TemporalJoin", 0));
        }
    }
    sides
}

/// The plan that `blocks` make up.
pub(crate) fn finish(
    reader: &mut Reader,
    blocks: &[Block],
    tables: &Tables,
    statement: &SqlWords,
    numbered: bool,
) -> Plan {
    let place = reader.place(blocks.first().map_or(0, |block| block.line));
    let (kind, name) = statement.job().unzip();
    let job = Job {
        origin: Origin::Observed(place),
        planned: true,
        name: name.map(|name| Fact::observed(name.to_owned(), place)),
        kind: kind.map(|kind| Fact::observed(kind, place)),
        ..Job::default()
    };
    Plan { job, fragments: fragments(reader, blocks, tables, numbered), rates: Vec::new() }
}
