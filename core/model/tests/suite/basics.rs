//! Epochs, and the wording that every message shares.

use model::Epoch;
use model::text::*;

#[test]
fn epochs_convert_from_and_to_unix_time() {
    let epoch = Epoch::from_unix_ms(1_787_270_400_000);
    assert_eq!(epoch, Epoch(11_143_426_867_200_000));
    assert_eq!(epoch.unix_ms(), 1_787_270_400_000);
    assert_eq!(serde_json::to_string(&epoch).unwrap(), "\"11143426867200000\"");
}

#[test]
fn labels_tell_fake_epochs_from_real_ones() {
    let origin = Epoch::from_unix_ms(1_787_270_400_000);
    assert_eq!(origin.plus_ms(6_020).label(origin), "6.020");
    assert_eq!(origin.label(origin.plus_ms(1_000)), "\u{2212}1.000");
    assert_eq!(Epoch::from_physical_ms(3).label(origin), "f3");
}

#[test]
fn counts_and_lists_read_as_english() {
    assert_eq!(count(1, "actor"), "1 actor");
    assert_eq!(count(1_234_567, "row"), "1,234,567 rows");
    assert_eq!(list(["a"], 3), "a");
    assert_eq!(list(["a", "b", "c"], 3), "a, b and c");
    assert_eq!(list(1..=9, 2), "1, 2 and 7 more");
}

#[test]
fn durations_take_the_unit_that_suits_them() {
    let shown = [250, 1_000, 1_550, 840_000, 7_500_000].map(duration);
    assert_eq!(shown, ["250 ms", "1 s", "1.5 s", "14 min", "2 h 5 min"]);
}

#[test]
fn sizes_and_dates_read_as_people_write_them() {
    assert_eq!(
        [0, 1_023, 1_536, 20 << 20, u64::MAX].map(bytes),
        ["0 B", "1023 B", "1.5 KiB", "20 MiB", "15 EiB"]
    );
    assert_eq!(utc(1_709_210_096_000), "2024-02-29 12:34:56 UTC");
    assert_eq!([999, u64::MAX].map(utc), ["1970-01-01 00:00:00 UTC", "a time after the year 9999"]);
}

#[test]
fn names_stay_text_in_sql_and_terminals() {
    assert_eq!(sql_name("orders_2"), "orders_2");
    assert_eq!(sql_name("order"), "\"order\"");
    assert_eq!(sql_name("\"; DROP TABLE t"), "\"\"\"; DROP TABLE t\"");
    assert_eq!(printable("a\u{1b}[2J\nb"), "a\\u{1b}[2J\nb");
}
