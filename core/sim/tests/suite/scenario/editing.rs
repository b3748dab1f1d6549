use proptest::prelude::*;
use sim::scenario::{Scenario, edit};

use super::parsing::TOUR;
use support::seeded;

#[test]
fn a_statement_is_inserted_in_order_of_time() {
    let cases = [
        ("", "AT 2.5s FLUSH;\n"),
        ("-- empty", "-- empty\nAT 2.5s FLUSH;\n"),
        ("CREATE TABLE t -- why", "CREATE TABLE t; -- why\nAT 2.5s FLUSH;"),
        (
            "  AT 1s PAUSE; -- why\r\n  AT 3s RESUME;\r\n",
            "  AT 1s PAUSE; -- why\r\n  AT 2.5s FLUSH;\r\n  AT 3s RESUME;\r\n",
        ),
        ("AT 2500ms PAUSE; AT 3s RESUME;", "AT 2500ms PAUSE; AT 2.5s FLUSH; AT 3s RESUME;"),
        ("-- title\nAT 3s PAUSE;", "-- title\nAT 2.5s FLUSH;\nAT 3s PAUSE;"),
        ("WORKERS 2;\nRUN 3s; -- short", "WORKERS 2;\nAT 2.5s FLUSH;\nRUN 13s; -- short"),
        ("RUN 1min;", "AT 2.5s FLUSH;\nRUN 1min;"),
    ];
    for (before, after) in cases {
        assert_eq!(edit::insert(before, 2_500, "FLUSH").unwrap(), after);
    }
    assert_eq!(edit::insert("", 10_000, "PAUSE; RESUME;").unwrap(), "AT 10s PAUSE;\nAT 10s RESUME;\n");
}

#[test]
fn an_edit_that_would_break_the_scenario_is_an_error() {
    assert!(edit::insert("", 0, "WORKERS 2").unwrap_err().message.contains("takes no AT"));
    assert!(edit::insert("", u64::MAX, "FLUSH").unwrap_err().message.contains("at most 24 hours"));
    assert_eq!(edit::set("FLUSH;\nFLSH;", "RUN 1s").unwrap_err().line, 2);
}

#[test]
fn a_removed_statement_takes_its_own_line_and_no_more() {
    let text = "-- title\n  PAUSE; -- why\nFLUSH; RESUME; -- both\nRECOVER";
    let left = [0, 1, 2, 3, 4].map(|position| edit::remove(text, position).unwrap());
    assert_eq!(left[0], "-- title\nFLUSH; RESUME; -- both\nRECOVER");
    assert_eq!(left[1], "-- title\n  PAUSE; -- why\nRESUME; -- both\nRECOVER");
    assert_eq!(left[2], "-- title\n  PAUSE; -- why\nFLUSH; -- both\nRECOVER");
    assert_eq!(left[3], "-- title\n  PAUSE; -- why\nFLUSH; RESUME; -- both\n");
    assert_eq!(left[4], text);
}

#[test]
fn a_setting_replaces_its_like_or_joins_the_other_settings() {
    let set = |setting: &str| edit::set(TOUR, setting).unwrap();
    assert_eq!(
        set("ALTER SYSTEM SET checkpoint_frequency = 10"),
        TOUR.replace("frequency = 3", "frequency = 10")
    );
    assert_eq!(set("WORKERS 8;"), TOUR.replace("4, 2, 2", "8"));
    assert_eq!(set("ASSUME commit_time = 1s"), TOUR.replace("= 3;", "= 3;\nASSUME commit_time = 1s;"));
    assert_eq!(set("SET background_ddl = on"), TOUR.replace("50000;", "50000;\nSET background_ddl = on;"));
    let timed = "AT 1s ALTER SYSTEM SET checkpoint_frequency = 2;";
    let expected = format!("ALTER SYSTEM SET checkpoint_frequency = 5;\n{timed}\nRUN 4s;");
    assert_eq!(edit::set(timed, "ALTER SYSTEM SET checkpoint_frequency = 5; RUN 4s").unwrap(), expected);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn removing_undoes_inserting(at in 0..40_000u64) {
        let text = edit::insert(TOUR, at, "RESTART META").unwrap();
        let statements = Scenario::parse(&text).unwrap().statements;
        let position = statements.iter().position(|statement| statement.text == "RESTART META").unwrap();
        prop_assert_eq!(statements[position].at, Some(at));
        prop_assert!(statements.iter().filter_map(|statement| statement.at).is_sorted());
        prop_assert_eq!(edit::remove(&text, position).unwrap(), TOUR);
    }
}
