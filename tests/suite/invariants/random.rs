//! Seeded random scenarios. `examples/soak.rs` runs many more.

use barrierscope_core::invariants::Case;
use barrierscope_core::scenario::Scenario;

#[test]
fn a_seed_gives_one_scenario_and_it_parses() {
    for seed in 1_000..1_300 {
        let text = Case::generate(seed).text();
        assert_eq!(text, Case::generate(seed).text());
        Scenario::parse(&text).unwrap_or_else(|error| panic!("{}", error.render(&text)));
    }
}
