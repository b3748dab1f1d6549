//! Seeded random scenarios. `examples/soak.rs` runs many more.

use invariants::{Case, Tally, trial};
use sim::scenario::Scenario;

#[test]
fn random_runs_keep_every_invariant_and_reach_every_mutation() {
    let mut tally = Tally::new();
    for seed in 0..400 {
        trial(seed, &mut tally).unwrap_or_else(|failure| panic!("{failure}"));
    }
    let reached = "add stop update pause resume throttle splits drop_subscriptions connector_props_change \
        refresh_start list_finish load_finish reset_source inject_source_offsets start_fragment_backfill merges";
    for what in reached.split_whitespace().chain(["global recoveries", "database recoveries"]) {
        assert!(tally.contains_key(what), "no run has {what}: {tally:?}");
    }
    assert!(tally["refusals"] * 2 < tally["statements"], "{tally:?}");
}

#[test]
fn a_seed_gives_one_scenario_and_it_parses() {
    for seed in 1_000..1_300 {
        let text = Case::generate(seed).text();
        assert_eq!(text, Case::generate(seed).text());
        Scenario::parse(&text).unwrap_or_else(|error| panic!("{}", error.render(&text)));
    }
}
