//! No secret reaches the model, a quoted line or a message.

use barrierscope_core::import::Case;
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
fn secrets_are_dropped_on_the_way_in() {
    for text in inputs() {
        let case = open(&[&text]);
        assert!(
            text.contains(SECRET) && !everything_shown(&case, text.lines().count()).contains(SECRET),
            "{text:.300}"
        );
    }
}

fn everything_shown(case: &Case, lines: usize) -> String {
    let quoted: Vec<_> =
        (1..=lines as u32).map(|line| case.line(Place { input: InputId(0), line }).unwrap()).collect();
    let input = case.inputs().next().unwrap();
    format!("{:?}{:?}{:?}{quoted:?}", case.merged(), input.outputs, input.problems)
}

#[test]
fn a_refusal_quotes_no_value() {
    let message = refusal(r#"{"tableId":1,"fragments":{"1":{"actors":"hunter2"}}}"#);
    assert!(message.contains("found a string") && !message.contains(SECRET), "{message}");
}

#[test]
fn a_credential_is_dropped_however_it_is_spelled() {
    let spellings = [
        "bob:hunter2@tcp(db:3306)/shop",
        "dsn=bob:a@b(hunter2@unix(/run/db.sock)/shop",
        "jdbc:oracle:thin:bob/hunter2@db",
        "jdbc:oracle:thin:bob/hunter2@//db:1521/shop",
        "sqlplus bob/\"my hunter2 word\"@db",
        "jdbc:sqlserver://db;user=bob;password=hunter2;encrypt=true",
        "Server=db;Uid=bob;Pwd=my hunter2 word;Database=shop",
        "DRIVER={x};PWD={a; hunter2};UID=bob",
        "AccountName=a;AccountKey=hunter2==;",
        "host=db user=bob pass=hunter2 dbname=shop",
        "sasl.jaas.config=PlainLoginModule required username=\"bob\" password=\"my hunter2\";",
        "basic.auth.user.info=bob:hunter2",
        "GET /blob?sv=1&sig=hunter2",
        "url=jdbc%3Amysql%3A%2F%2Fdb%3Fpassword%3Dhunter2",
        "sent Bearer hunter2 and got 401",
        "Authorization: Token hunter2",
        "sent Basic Ym9iOhunter2==",
        "Cookie: id=hunter2",
        "bad JWT eyJhbGciOiJIUzI1NiJ9.eyJzdWIi.hunter2",
        "ALTER USER bob WITH PASSWORD 'my hunter2'",
        "GRANT ALL TO bob IDENTIFIED BY 'hunter2'",
        "{password => 'my hunter2'}",
        "[(\"password\", \"hunter2\")]",
        "password: Some(Secret(\"my hunter2\"))",
        "<password>hunter2</password>",
        "mysql -h db -phunter2",
        "curl -u bob:hunter2 db",
        "cdc --password hunter2",
        "-----BEGIN PRIVATE KEY----- abc hunter2 -----END PRIVATE KEY-----",
    ];
    for spelling in spellings {
        let error = format!("cannot connect with {spelling} just now");
        let info = serde_json::json!({ "sinkFail": { "error": error } });
        for text in [format!("ERROR: {error}\n"), format!("event_type|info\nSINK_FAIL|{info}\n")] {
            let shown = everything_shown(&open(&[&text]), text.lines().count());
            assert!(shown.contains("cannot connect with") && !shown.contains(SECRET), "{text}\n{shown}");
        }
    }
}

#[test]
fn what_only_resembles_a_credential_is_kept() {
    for text in [
        "Access denied for user 'bob'@'10.0.0.1'",
        "duplicate row ann@example.com at 12:30:01",
        "at java.base@17.0.1/java.lang.Thread.run(Thread.java:833)",
        "password authentication failed for user \"bob\"",
        "bypass=true, info: basic checks passed",
    ] {
        assert_eq!(barrierscope_core::import::evidence::messages::scrub(text), text);
    }
}
