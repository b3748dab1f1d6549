//! The screen shows what was pasted, secrets included.

use barrierscope_core::model::{InputId, Place};

use super::{open, refusal, small};

pub const SECRET: &str = "hunter2";

/// One in each format that can hold a credential.
pub fn inputs() -> Vec<String> {
    let sql = "CREATE SINK s FROM t WITH (connector = 'jdbc', jdbc.url = 'jdbc:mysql://db/x?user=a&password=hunter2')";
    vec![
        small("api/fragments_job_14.json").replace("\"connector\":", "\"password\":\"hunter2\",\"connector\":").replace("'blackhole'", "'hunter2'"),
        r#"[{"id":9,"name":"s","owner":1,"withProperties":{"connector":"kafka","sasl.jaas.config":"hunter2"}}]"#.to_owned(),
        r#"[{"id":1,"name":"root","canLogin":true,"authInfo":{"encryptedValue":"hunter2"}}]"#.to_owned(),
        format!("id|name|relation_type|definition\n9|s|sink|{sql}\n"),
        format!("Id|Statement|Progress\n9|{sql}|1%\n"),
        format!("dev=> EXPLAIN (DISTSQL) {sql};\n{}", small("explain/big_customers_sink.txt")),
        "$ PGPASSWORD=hunter2 psql postgres://root:hunter2@db/dev\nName,Value\nstate_store,hummock+minio://key:hunter2@host/bucket\n".to_owned(),
        "actor_id,split_id\n1,s3://key:hunter2@bucket/file\n".to_owned(),
        "event_type|info\nSINK_FAIL|{\"sinkFail\": {\"error\": \"cannot reach mysql://root:hunter2@db/x\"}}\nMETA_NODE_START|{\"metaNodeStart\": {\"opts\": \"hunter2\"}}\n".to_owned(),
        r#"{"error":"failed: https://user:hunter2@prometheus/"}"#.to_owned(),
        r#"{"id":"feed","state":"normal","sink_uri":"s3://bucket/?secret-access-key=hunter2","checkpoint_tso":1}"#.to_owned(),
        format!("Actor 1: `{sql}` [1.0s]\n  Epoch 11858372946165760 [1.0s]\n"),
    ]
}

#[test]
fn lines_and_errors_are_kept_as_they_were_pasted() {
    let line = "2026-12-25T06:20:14Z ERROR q{sql=CREATE SECRET s AS 'hunter2'}: the cluster is recovering";
    let case = open(&[line]);
    assert_eq!(case.line(Place { input: InputId(0), line: 1 }).unwrap(), line);
    assert!(
        case.merged().evidence.messages[0].causes[0].contains("AS 'hunter2'}: the cluster is recovering")
    );
}

#[test]
fn a_certificate_in_a_definition_loses_no_tree() {
    let tree = |actor| {
        format!(
            ">> Actor {actor}\nActor {actor}: `CREATE SINK s FROM t WITH (pem = '-----BEGIN CERTIFICATE-----\nMIIB\n\
             -----END CERTIFICATE-----',\n---- a comment\n$ a = 1)` [9.0s]\n  Epoch 11858372946165760 [1.0s]\n\n"
        )
    };
    let case = open(&[&format!("--- Actor Traces ---\n{}{}--- Meta Traces ---\n", tree(1), tree(2))]);
    let dumps = &case.merged().evidence.dumps;
    assert_eq!((dumps.len(), case.problems().count()), (1, 0));
    assert!(dumps[0].actors.len() == 2 && dumps[0].actors.iter().all(|tree| dumps[0].spans(tree).len() == 1));
}

#[test]
fn a_refusal_quotes_no_value() {
    let message = refusal(r#"{"tableId":1,"fragments":{"1":{"actors":"hunter2"}}}"#);
    assert!(message.contains("found a string") && !message.contains(SECRET), "{message}");
}
