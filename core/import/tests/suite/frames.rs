//! One table in every frame, and as spreadsheets save it.

use model::{Coverage, JobId, Known, Listing};

use super::{open, problems, refusal, stated};

const CSV: &str = "id,name,status,max_parallelism\n6,a|b,CREATED,256\n7,合計 +,CREATING,1024\n";

#[test]
fn every_frame_gives_the_same_rows() {
    let frames = [
        " id |  name  |  status  | max_parallelism \n----+--------+----------+-----------------\n  6 | a|b    | CREATED  |             256\n  7 | 合計 + | CREATING |            1024\n(2 rows)\n",
        " id | name |  status  | max_parallelism \n----+------+----------+-----------------\n  6 | a|b  | CREATED  |             256\n  7 | 合計.| CREATING |            1024\n    |. +   |          | \n(2 rows)\n",
        "+----+--------+----------+-----------------+\n| id |  name  |  status  | max_parallelism |\n+----+--------+----------+-----------------+\n|  6 | a|b    | CREATED  |             256 |\n|  7 | 合計 + | CREATING |            1024 |\n+----+--------+----------+-----------------+\n(2 rows)\n",
        "┌────┬────────┬──────────┬─────────────────┐\n│ id │  name  │  status  │ max_parallelism │\n├────┼────────┼──────────┼─────────────────┤\n│  6 │ a|b    │ CREATED  │             256 │\n│  7 │ 合計 + │ CREATING │            1024 │\n└────┴────────┴──────────┴─────────────────┘\n(2 rows)\n",
        "-[ RECORD 1 ]---+---------\nid              | 6\nname            | a|b\nstatus          | CREATED\nmax_parallelism | 256\n-[ RECORD 2 ]---+---------\nid              | 7\nname            | 合計 +\nstatus          | CREATING\nmax_parallelism | 1024\n",
        "| id | name | status | max\\_parallelism |\n|---:|:---|---|---|\n| 6 | a\\|b | CREATED | 256 |\n| 7 | 合計 + | CREATING | 1024 |\n",
        "Jobs on Friday;;;\n\nID;Name;Status;Max Parallelism;\n6;a|b;created;256;\n;;;;\n\n7;\"合計 +\";Creating;1 024;\n",
        "max_parallelism\tstatus\tname\tid\n256.0\tCREATED\ta|b\t6\n\"1,024\"\tCREATING\t合計 +\t7",
        r#"[{"id": 6, "name": "a|b", "status": "CREATED", "max_parallelism": 256}, {"id": 7, "name": "合計 +", "status": "CREATING", "max_parallelism": "1.024E+03"}]"#,
    ];
    let expected = stated(&open(&[CSV]));
    assert_eq!(expected["job 7 maximum"], "1024");
    for frame in frames {
        let case = open(&[frame]);
        assert_eq!((stated(&case), problems(&case)), (expected.clone(), vec![]), "{frame}");
    }
}

#[test]
fn a_cell_may_go_on_over_several_lines() {
    let frames = [
        " id |   definition    | name | relation_type \n----+-----------------+------+---------------\n  6 | CREATE TABLE t +| t    | table\n    | (a || b)        |      | \n  7 | x               | u    | sink\n(2 rows)\n",
        "id|definition|name|relation_type\n6|CREATE TABLE t\n(a || b)|t|table\n7|x|u|sink\n(2 rows)\n",
        "id,definition,name,relation_type\n6,\"CREATE TABLE t\n(a, b)\",t,table\n7,x,u,sink\n",
    ];
    for frame in frames {
        let case = open(&[frame]);
        let names: Vec<String> = case.cluster().jobs.values().map(|job| job.title()).collect();
        assert_eq!((names, problems(&case)), (vec!["t".to_owned(), "u".to_owned()], vec![]), "{frame}");
    }
}

#[test]
fn a_row_may_begin_with_an_empty_array() {
    let case = open(&["upstream_fragment_ids,fragment_id\n{2},1\n{},2\n{1},3\n"]);
    assert_eq!(case.cluster().fragments.values().filter(|fragment| !fragment.stub).count(), 3);
}

#[test]
fn an_ambiguous_number_is_a_problem_and_not_a_value() {
    for number in ["1.024", "1.02E+03", "-4", "4294967296"] {
        let case = open(&[&CSV.replace("1024", number)]);
        assert_eq!(case.cluster().jobs[&JobId(7)].settings.max_parallelism.get(), None);
        assert_eq!(
            problems(&case),
            [format!("3: `{number}` in column max_parallelism is not a whole number")]
        );
    }
}

#[test]
fn a_list_is_complete_only_if_nothing_suggests_a_gap() {
    let coverage = |text: &str| open(&[text]).merged().live.coverage(Listing::Actors).unwrap();
    let table = " actor_id | fragment_id \n----------+-------------\n        0 |          12\n        1 |          12\n";
    assert_eq!(coverage(&format!("{table}(2 rows)")), Coverage::Complete);
    assert_eq!(
        coverage(&format!("dev=> SELECT * FROM rw_actors\ndev-> LIMIT 2;\n{table}(2 rows)")),
        Coverage::Partial
    );
    assert_eq!(coverage(&format!("{table}(3 rows)")), Coverage::Cut);
    assert_eq!(coverage(table), Coverage::Cut);
    assert_eq!(coverage("actor_id,fragment_id\n0,12\n1,12\n"), Coverage::Unproven);
    assert_eq!(coverage("actor_id,fragment_id\n0,12\nx,12\n"), Coverage::Cut);
    assert_eq!(coverage("actor_id,fragment_id,state\n0,1,RUNNING\n1,1,RUNNING\n2,1,RUN"), Coverage::Cut);
    assert_eq!(
        open(&[&table[..table.len() - 2]]).cluster().fragments.len(),
        1,
        "half of 12 is not fragment 1"
    );
}

#[test]
fn a_list_of_workers_without_a_frontend_is_not_known_to_be_whole() {
    let coverage =
        |rows: &str| open(&[&format!("id|type|state\n{rows}")]).merged().live.coverage(Listing::Workers);
    let (meta, compute) = ("0|WORKER_TYPE_META|RUNNING\n", "1|WORKER_TYPE_COMPUTE_NODE|RUNNING\n");
    assert_eq!(
        coverage(&format!("{meta}{compute}2|WORKER_TYPE_FRONTEND|RUNNING\n(3 rows)")),
        Some(Coverage::Complete)
    );
    assert_eq!(coverage(&format!("{compute}(1 row)")), Some(Coverage::Unproven));
    assert_eq!(coverage(&format!("{meta}{compute}")), Some(Coverage::Cut));
}

#[test]
fn tables_that_cannot_be_used_say_why() {
    assert!(refusal("  0 |  1 |  3 | RUNNING\n").starts_with("line 1: these rows have no heading"));
    assert!(refusal(" a | b\n---+---\n 1 | 2\n(1 row)\n").starts_with("line 1: this table cannot be read"));
    assert_eq!(
        refusal("\n\nhello"),
        "line 3: this is not a plan, a query result, dashboard JSON, a dump or a message that Barrierscope knows"
    );
}

#[test]
fn a_wide_table_is_read_in_every_frame_up_to_the_limit() {
    let table = |extra: usize, separator: &str, rule: &str| {
        let names: String = (0..extra).map(|at| format!("{separator}c{at}")).collect();
        let row = format!("7{separator}1{separator}2{}", format!("{separator}0").repeat(extra));
        format!("actor_id{separator}fragment_id{separator}worker_id{names}\n{rule}{row}\n")
    };
    let expected = stated(&open(&[&table(0, ",", "")]));
    assert_eq!(expected["actor 7 worker"], "2");
    for extra in [500, 49_997] {
        let rule = format!("---{}\n", "|---".repeat(extra + 2));
        for (separator, rule) in [(",", ""), (";", ""), ("\t", ""), ("|", ""), (" | ", &rule)] {
            assert_eq!(stated(&open(&[&table(extra, separator, rule)])), expected, "{extra} {separator}");
        }
    }
    assert_eq!(refusal(&table(60_000, ",", "")), "line 1: it has more than 50,000 columns");
}

#[test]
fn an_output_of_no_use_is_named_and_adds_nothing() {
    let outputs = [
        ("rw_sink_decouple", "sink_id,is_decouple,watermark_vnode_count\n54,f,\n50,t,256\n"),
        ("rw_sink_decouple", " sink_id | is_decouple \n---------+-------------\n      54 | f\n(1 row)\n"),
        ("rw_sink_decouple", r#"[{"sink_id": 54, "is_decouple": false}]"#),
        (
            "rw_functions",
            "dev=> SELECT id, name, schema_id FROM rw_catalog.rw_functions;\nid,name,schema_id\n9,f,2\n",
        ),
        ("rw_kafka_job_lag", "job_id,fragment_id,partition_id,consumer_offset,lag\n6,1,0,90,10\n"),
        ("rw_streaming_job_config", "id,name,database_id,key,value\n6,v,1,streaming.a,1\n"),
        (
            "licence",
            "+----------------+\n| field    value |\n+================+\n| status   valid |\n+----------------+\n",
        ),
        ("processor and memory use", r#"{"cpuData":[],"memoryData":[]}"#),
    ];
    for (name, text) in outputs {
        let case = open(&[text]);
        let found = case.inputs().flat_map(|input| &input.outputs);
        let found: Vec<_> = found.map(|output| (&*output.format, output.skipped.as_deref())).collect();
        assert_eq!(found, [(name, Some("it adds nothing that Barrierscope uses"))]);
        assert_eq!((stated(&case).len(), problems(&case)), (0, vec![]), "{text}");
    }
    let joined = open(&["sink_id,is_decouple,id,name,sink_type\n5,t,5,out,upsert\n"]);
    assert_eq!(stated(&joined)["job 5 name"], "\"out\"");
}
