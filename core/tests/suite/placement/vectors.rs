//! Placements computed by RisingWave's own functions.

use barrierscope_core::report::place::{TemplateReport, template};
use serde_json::{Value, json};

use support::{fixture, read_text};

fn cases(file: &str) -> Vec<Value> {
    let cases: Vec<Value> =
        read_text(&fixture(file)).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(cases.len(), 150);
    cases
}

/// `None` for a case that is refused, in RisingWave's words, as it should be.
fn run(case: &Value) -> Option<TemplateReport> {
    let result = template(&serde_json::from_value(case.clone()).unwrap());
    let words = result.as_ref().err().map(|refusal| refusal.words().unwrap_or(&refusal.message));
    assert_eq!(words, case["error"].as_str(), "{}", case["name"]);
    result.ok()
}

fn parse_vnodes(text: &str) -> impl Iterator<Item = u32> {
    text.split(',').flat_map(|run| {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        first.parse().unwrap()..=last.parse().unwrap()
    })
}

fn owners_hash(report: &TemplateReport) -> Option<String> {
    let mut owners = std::collections::BTreeMap::new();
    for (index, actor) in (0u32..).zip(&report.actors) {
        owners.extend(parse_vnodes(actor.vnodes.as_ref()?).map(|vnode| (vnode, index)));
    }
    let bytes: Vec<u8> = owners.values().flat_map(|index| index.to_le_bytes()).collect();
    Some(format!("{:016x}", twox_hash::XxHash64::oneshot(0, &bytes)))
}

#[test]
fn todays_assignment_matches_every_vector() {
    for case in cases("vectors/placement.jsonl") {
        let Some(report) = run(&case) else { continue };
        let expected = case["actors"].as_array().unwrap();
        assert_eq!(report.actors.len(), expected.len(), "{}", case["name"]);
        for (actor, expected) in report.actors.iter().zip(expected) {
            // A vector leaves out the vnodes of a singleton, and of a very wide fragment.
            let expected = expected.as_array().unwrap();
            let actual = [json!(actor.worker_id), json!(actor.vnode_count), json!(actor.vnodes)];
            assert_eq!(actual[..expected.len()], expected[..], "{}", case["name"]);
        }
        assert_eq!(owners_hash(&report).as_deref(), case["owners_xxh64"].as_str(), "{}", case["name"]);
    }
}

#[test]
fn the_slot_scheduler_matches_every_vector() {
    for mut case in cases("vectors/placement-slots.jsonl") {
        case["release"] = json!("2.1");
        let Some(report) = run(&case) else { continue };
        let slots = report.actors.iter().enumerate().map(|(index, actor)| {
            let slot =
                report.actors[..index].iter().filter(|other| other.worker_id == actor.worker_id).count();
            let vnodes: Vec<u32> = parse_vnodes(actor.vnodes.as_ref().unwrap()).collect();
            json!([actor.worker_id, slot, vnodes[0], vnodes[0] + actor.vnode_count - 1])
        });
        assert_eq!(slots.collect::<Value>(), case["actors"], "{}", case["name"]);
        case["distribution"] = json!("single");
        assert_eq!(
            json!(run(&case).unwrap().actors[0].worker_id),
            case["singleton_worker"],
            "{}",
            case["name"]
        );
    }
}
