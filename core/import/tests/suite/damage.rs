//! What mail, chat, terminals and editors do to any output.

use import::Case;
use proptest::prelude::*;

use super::{open, problems, refusal, sample, small, stated};
use support::seeded;

fn samples() -> Vec<String> {
    let of_small = ["sql/csv/rw_actors.csv", "api/fragments_job_10.json", "api/clusters_2_compute.json"];
    let others = [
        "plans/distsql.txt",
        "plans/plain.txt",
        "plans/describe.txt",
        "plans/analyze.txt",
        "plans/distsql-dot.txt",
        "small/actors-aligned.txt",
        "small/workers-expanded.txt",
        "small/fragments-unaligned.txt",
        "small/cluster-info.txt",
        "small/diagnose.txt",
    ];
    of_small.map(small).into_iter().chain(others.map(sample)).collect()
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(|line| change(line) + "\n").collect::<String>().into()
}

type Damage = (&'static str, fn(&str) -> Vec<u8>);

const DAMAGE: &[Damage] = &[
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16 LE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("UTF-16 BE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("no-break spaces", |text| text.replace(' ', "\u{a0}").into()),
    ("quoted", |text| each_line(text, |line| format!("> {line}"))),
    ("quoted twice", |text| each_line(text, |line| format!(">> {line}"))),
    ("coloured", |text| each_line(text, |line| format!("\u{1b}[1;32m{line}\u{1b}[0m"))),
    ("indented", |text| each_line(text, |line| format!("    {line}"))),
    ("quoted after a space", |text| each_line(text, |line| format!(" > {line}"))),
    ("indented by a tab", |text| each_line(text, |line| format!("\t{line}"))),
    ("double-spaced", |text| text.replace('\n', "\n\n").into()),
    ("as inline code", |text| format!("`{}`", text.trim_end()).into()),
    ("in a shell", |text| format!("sam@box:~$ cat file\n{}\nsam@box:~$ ", text.trim_end()).into()),
    ("from a log collector", |text| each_line(text, |line| format!("2024-05-07T07:57:18.123Z {line}"))),
    ("trimmed", |text| each_line(text, |line| line.trim_end().to_owned())),
    ("padded", |text| each_line(text, |line| format!("{line}  "))),
    ("no last line end", |text| text.trim_end().into()),
    ("in a letter", |text| format!("Hi, here it is:\n\n```text\n{text}\n```\n\nThanks, Sam\n").into()),
    ("in a session", |text| format!("dev=> \\i query.sql\n{text}\nTime: 3.1 ms\ndev=> \n").into()),
];

#[test]
fn damage_in_transit_changes_nothing() {
    for text in samples() {
        let clean = open(&[&text]);
        let trees = |case: &Case| {
            case.merged()
                .evidence
                .dumps
                .iter()
                .map(|dump| (dump.actors.len(), dump.workers.len()))
                .collect::<Vec<_>>()
        };
        for (name, damage) in DAMAGE {
            let mut case = Case::default();
            case.add(name, &damage(&text)).unwrap_or_else(|error| panic!("{name}: {error}\n{text:.200}"));
            assert_eq!(problems(&case), [""; 0], "{name}\n{text:.200}");
            assert_eq!((stated(&case), trees(&case)), (stated(&clean), trees(&clean)), "{name}\n{text:.200}");
        }
    }
}

#[test]
fn collapsed_spaces_lose_neither_depth_nor_columns() {
    for name in [
        "plans/distsql-verbose.txt",
        "plans/plain.txt",
        "plans/describe.txt",
        "plans/analyze.txt",
        "small/actors-aligned.txt",
    ] {
        let text = sample(name);
        let collapsed = each_line(&text, |line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        assert_eq!(stated(&open(&[str::from_utf8(&collapsed).unwrap()])), stated(&open(&[&text])), "{name}");
    }
}

#[test]
fn lines_wrapped_by_a_terminal_are_joined() {
    for (text, widths) in [
        (sample("plans/distsql-verbose.txt"), 40..120),
        (sample("plans/describe.txt"), 70..90),
        (small("api/clusters_2_compute.json"), 60..90),
    ] {
        let expected = stated(&open(&[&text]));
        for width in widths {
            let wrap = |line: &str| {
                line.trim_end()
                    .chars()
                    .collect::<Vec<_>>()
                    .chunks(width)
                    .map(String::from_iter)
                    .collect::<Vec<_>>()
                    .join("\n")
            };
            let case = open(&[str::from_utf8(&each_line(&text, wrap)).unwrap()]);
            assert_eq!((stated(&case), problems(&case)), (expected.clone(), vec![]), "width {width}");
        }
    }
}

#[test]
fn a_remark_may_share_a_line_with_json() {
    let job = small("api/fragments_job_10.json");
    assert_eq!(stated(&open(&[&format!("Here it is: {job} Thanks!")])), stated(&open(&[&job])));
}

#[test]
fn several_outputs_in_one_paste_are_all_read() {
    let parts = [
        small("sql/csv/rw_streaming_jobs.csv"),
        sample("small/fragments-unaligned.txt"),
        small("api/version.json"),
        small("api/fragments_job_10.json"),
        sample("small/workers-expanded.txt"),
        sample("small/actors-aligned.txt"),
        small("sql/csv/rw_actors.csv"),
        small("explain/orders.txt"),
        small("explain/big_customers.txt"),
    ];
    let apart = open(&parts.each_ref().map(String::as_str));
    for separator in ["\n", "\n\ndev=> SELECT 1;\n"] {
        let together = open(&[&parts.each_ref().map(|part| part.trim_end()).join(separator)]);
        assert_eq!(together.inputs().next().unwrap().outputs.len(), parts.len());
        assert_eq!((stated(&together), problems(&together)), (stated(&apart), vec![]));
    }
}

#[test]
fn a_cut_paste_states_nothing_false_and_says_that_it_is_cut() {
    let names = ["small/actors-aligned.txt", "small/export.json", "plans/distsql.txt", "plans/describe.txt"];
    for text in names
        .map(sample)
        .into_iter()
        .chain(["api/fragments_job_7.json", "api/streaming_jobs.json"].map(small))
    {
        let whole = stated(&open(&[&text]));
        let mut most = 0;
        for step in 1..60 {
            let cut = &text.as_bytes()[..text.trim_end().len() * step / 60];
            let mut case = Case::default();
            if case.add("paste", cut).is_err() {
                continue;
            }
            assert_ne!(problems(&case), [""; 0], "step {step} of {text:.100}");
            for (what, value) in stated(&case) {
                let fits = whole.get(&what).is_some_and(|all| *all == value || what.ends_with("operators"));
                assert!(fits, "{what} is {value} at step {step} of {text:.100}");
            }
            most = most.max(stated(&case).len());
        }
        assert!(most * 2 > whole.len(), "{most} of {} facts in {text:.100}", whole.len());
    }
}

#[test]
fn a_plan_without_its_beginning_says_so() {
    let text = sample("plans/distsql.txt");
    let case = open(&[&text[text.find("     └── StreamExchange").unwrap()..]]);
    assert!(problems(&case).iter().any(|problem| problem.contains("begins with fragment 1")));
    assert!(
        refusal("Fragment 0\nStreamMaterialize { columns: [a] }\n??? StreamProject")
            .starts_with("line 3: the plan's box")
    );
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let plan = sample("plans/plain.txt");
    for [branch, last, bar, stroke] in [["Γö£", "Γöö", "Γöé", "ΓöÇ"], ["â”œ", "â””", "â”‚", "â”€"]]
    {
        let garbled = plan.replace('├', branch).replace('└', last).replace('│', bar).replace('─', stroke);
        assert!(refusal(&garbled).ends_with("save it as UTF-8"), "{}", refusal(&garbled));
    }
    let mut case = Case::default();
    case.add("Latin-1", b"id,name,status\n6,caf\xe9,CREATED\n").unwrap();
    assert_eq!(problems(&case), ["2: some characters were lost, here first; save the file as UTF-8"]);
}

#[test]
fn mistyped_json_is_refused_with_its_line_and_cut_json_is_read() {
    let jobs =
        "[\n  {\"id\": 6, \"name\": \"a\", \"status\": \"CREATED\"},\n  {\"id\": 7, \"name\": \"b\"}\n]\n";
    for (from, to) in [("7,", "7"), ("\"b\"", "'b'"), ("\"b\"", "\"b\",")] {
        let message = refusal(&jobs.replace(from, to));
        assert!(message.starts_with("line 3: the JSON cannot be read"), "{message}");
    }
    let cut = &jobs[..jobs.find('7').unwrap()];
    for ending in ["", "7... (truncated)", "\nThanks, Sam\n", "\"7\ndev=> \n"] {
        let case = open(&[&format!("{cut}{ending}")]);
        assert_eq!(case.cluster().jobs.len(), 1, "{ending}");
        assert_eq!(
            problems(&case),
            ["2: the JSON is cut off; what comes before the cut was read"],
            "{ending}"
        );
    }
}

#[test]
fn a_changefeed_is_read_with_wrapped_lines_or_trailing_commas() {
    let answer = r#"{"id":"orders-to-kafka","state":"normal","checkpoint_tso":465747241192652801}"#;
    let steps = |text: &str| open(&[text]).merged().evidence.changefeeds[0].steps.clone();
    assert_eq!(steps(answer).len(), 1);
    for text in [answer.replace("-to-", "-t\no-"), answer.replace('}', ",}"), format!("Info: {answer}")] {
        assert_eq!(steps(&text), steps(answer), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_edit_causes_a_panic(which in 0..12usize, edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40usize, "[-0-9{}\\[\\]\",|+\n└─ >]{0,12}"), 1..4)) {
        let mut bytes = samples().swap_remove(which).into_bytes();
        for (at, length, text) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), text.bytes());
        }
        let mut case = Case::default();
        if case.add("paste", &bytes).is_ok() {
            let cluster = case.cluster();
            prop_assert!(cluster.edges().all(|(edge, _)| cluster.fragments.contains_key(&edge.upstream)));
            prop_assert!(cluster.fragments.values().all(|fragment| cluster.jobs[&fragment.job].fragments.contains(&fragment.id)));
        }
    }
}
