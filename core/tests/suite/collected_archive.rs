//! The archive in which the page collects a cluster's answers.

use barrierscope_core::collection;
use import::Case;

use support::{fixture, read_text};

#[test]
fn collected_answers_are_one_input_with_the_time_of_each_sample() {
    let counters = read_text(&fixture("formats/small/streaming_stats_1.json"));
    let answers = [collection::stamped(&counters, 7), collection::failure("a \"quote\"")];
    let entry = |answer: &String| {
        let (header, padding) = collection::archive_entry("metrics/streaming_stats", answer.len() as u64);
        header + answer + &padding
    };
    let mut case = Case::default();
    case.add("collected", answers.iter().map(entry).collect::<String>().as_bytes()).unwrap();
    assert_eq!(case.merged().live.stats[0].taken_unix_ms, Some(7));
    assert_eq!(case.inputs().next().unwrap().outputs[1].format, "failed request");
}
