//! The statements that random scenarios are made of.
//!
//! `{a|b}` is a choice. `<view>` is a name of that class, `<+view>` a new one and `<-view>` one that ends here;
//! `<1>` and `<2>` repeat the statement's first and second old name. A number before a statement is its weight.

/// Classes of names that stand for several others.
pub const UNIONS: &[(&str, &[&str])] = &[
    ("stored", &["table", "fed", "files", "view"]),
    ("readable", &["table", "fed", "files", "view", "source"]),
    ("connected", &["fed", "source", "cdc"]),
    ("backfilled", &["view", "batch", "sink", "index"]),
    ("job", &["table", "fed", "files", "view", "source", "cdc", "batch", "sink", "index"]),
];

/// Each is in a third of all set-ups.
pub const SETTINGS: &[&str] = &[
    "ALTER SYSTEM SET checkpoint_frequency = {2|3|5|10}",
    "ALTER SYSTEM SET checkpoint_frequency = {2|3}",
    "ALTER SYSTEM SET barrier_interval_ms = {400|700|1500}",
    "ALTER SYSTEM SET per_database_isolation = false",
    "ALTER SYSTEM SET max_concurrent_creating_streaming_jobs = {0|2|4}",
    // At a limit of 1 a job replays one barrier for each that it is sent, and never catches up.
    "CONFIG streaming.in_flight_barrier_nums = {2|3|3|8}",
    "CONFIG {streaming.snapshot_backfill_finish_max_lagged_barriers = 2|meta.default_parallelism = 2}",
    "CONFIG streaming.snapshot_backfill_barrier_amplification_factor = {0|2|4}",
    "CONFIG meta.max_heartbeat_interval_secs = {2|5}",
    "CONFIG meta.{clean_all_foreground_jobs_on_recovery|disable_automatic_parallelism_control|disable_recovery} = true",
    "SET background_ddl = true",
    "SET streaming_max_parallelism = {4|16}",
    "ASSUME {commit_time|upload_time|hop_time} = {1|30|200}ms",
    "ASSUME {reset_time|restart_time} = {100|1000}ms",
];

pub const CREATIONS: &[(u32, &str)] = &[
    (4, "CREATE TABLE <+table> {|||(v int)|(v int) APPEND ONLY} ROWS {0|1000|50000|300000}"),
    (2, "CREATE TABLE <+fed> {|(v int)} WITH (connector = 'kafka') SPLITS {1|3} RATE {0|500|5000}"),
    (2, "CREATE TABLE <+files> WITH (refresh_mode = 'FULL_RELOAD'{|, refresh_interval_sec = 7}) ROWS 1000"),
    (2, "CREATE SOURCE <+source> SPLITS {0|2|5}"),
    (1, "CREATE SOURCE <+cdc> WITH (connector = 'mysql-cdc')"),
    (3, "CREATE TABLE <+table> FROM <cdc> TABLE 'a.b' {|WITH (backfill.parallelism = 2)}"),
    (8, "CREATE MATERIALIZED VIEW <+view> FROM <readable> {|GROUP BY k|GROUP BY ()|LIMIT 5|WHERE NOW()}"),
    (4, "CREATE MATERIALIZED VIEW <+view> FROM <readable> {JOIN|UNION ALL} <readable> {|GROUP BY k}"),
    (
        3,
        "CREATE MATERIALIZED VIEW <+view> FROM <stored> JOIN <stored> WITH (backfill_order = FIXED(<1> -> <2>))",
    ),
    (
        1,
        "CREATE MATERIALIZED VIEW <+view> FROM <stored> JOIN <stored> JOIN <readable> WITH (backfill_order = AUTO)",
    ),
    (2, "CREATE MATERIALIZED VIEW <+view> FROM <readable> JOIN <stored> FOR SYSTEM_TIME AS OF PROCTIME()"),
    (2, "CREATE MATERIALIZED VIEW <+view> FROM <stored> WITH (backfill_rate_limit = {0|20000})"),
    (1, "CREATE MATERIALIZED VIEW <+view> AS VALUES"),
    (2, "CREATE MATERIALIZED VIEW <+view> FROM dev.public.table_0 {|GROUP BY k}"),
    (1, "CREATE MATERIALIZED VIEW <+view> FROM dev.public.table_0 JOIN <stored>"),
    (
        3,
        "CREATE MATERIALIZED VIEW <+batch> FROM <stored> {|GROUP BY k} WITH (refresh.interval.sec = {1|3|6})",
    ),
    (
        1,
        "CREATE MATERIALIZED VIEW <+batch> FROM <stored> JOIN <stored> WITH (refresh.interval.sec = 2{|, backfill_order = AUTO})",
    ),
    (2, "CREATE INDEX <+index> ON <stored>"),
    (4, "CREATE SINK <+sink> FROM <readable> {||WITH (snapshot = false)|WITH (auto.schema.change = true)}"),
    (3, "CREATE SINK <+sink> INTO <table> FROM <readable> {|GROUP BY k}"),
    (2, "CREATE SUBSCRIPTION <+subscription> FROM <stored> WITH (retention = '{2|60} seconds')"),
    (2, "CREATE CHANGEFEED <+changefeed> INTO <connected> {|STATE stopped|STATE pending}"),
];

pub const COMMANDS: &[(u32, &str)] = &[
    (4, "FLUSH"),
    (3, "PAUSE"),
    (4, "RESUME"),
    (1, "INSERT INTO <table> ROWS {1|20000}"),
    (3, "SET {streaming_use_snapshot_backfill|background_ddl|implicit_flush} = {true|false}"),
    (2, "SET {streaming_parallelism|streaming_parallelism_for_backfill} = {1|2|3|DEFAULT}"),
    (1, "ALTER SYSTEM SET {checkpoint_frequency = 1|checkpoint_frequency = 4|barrier_interval_ms = 600}"),
    (1, "ALTER SYSTEM SET {pause_on_next_bootstrap|per_database_isolation} = {true|true|false}"),
    (
        1,
        "ALTER DATABASE {dev|other} SET {checkpoint_frequency = 3|checkpoint_frequency = DEFAULT|barrier_interval_ms = 500}",
    ),
    (
        2,
        "CREATE SINK <+sink> FROM dev.public.table_0 WITH (snapshot = false, since_timestamp = {500ms|1s|3s})",
    ),
    (1, "DROP DATABASE {IF EXISTS|} other"),
    (3, "REPLACE SINK <sink> FROM <stored>"),
    (3, "ALTER JOB <backfilled> SET backfill_rate_limit = {0|20000|DEFAULT}"),
    (1, "ALTER JOB <job> SET {source_rate_limit|dml_rate_limit|sink_rate_limit} = {20000|DEFAULT}"),
    (5, "ALTER JOB <job> SET PARALLELISM = {1|2|3|ADAPTIVE|bounded(2)} {|||DEFERRED}"),
    (2, "ALTER JOB <job> {SET RESOURCE_GROUP = spare|RESET RESOURCE_GROUP}"),
    (2, "ALTER FRAGMENT <fragment> SET PARALLELISM = {1|3|DEFAULT}"),
    (3, "ALTER JOB <readable> ADD COLUMN c"),
    (1, "ALTER TABLE <fed> DROP CONNECTOR"),
    (2, "ALTER MATERIALIZED VIEW <view> AS FROM dev.public.table_0 {|GROUP BY k}"),
    (2, "ALTER JOB <connected> SET {SPLITS = 7|RATE = 3000}"),
    (2, "ALTER JOB <connected> CONNECTOR WITH (key = 'value')"),
    (2, "ALTER SOURCE <cdc> RESET"),
    (2, "INJECT SOURCE OFFSETS <connected> ('0' = '5')"),
    (5, "REFRESH TABLE <files>"),
    (2, "RESUME BACKFILL {JOB <backfilled>|FRAGMENT <fragment>}"),
    (1, "ALTER SUBSCRIPTION <subscription> SET RETENTION = '{1|30} seconds'"),
    (1, "DROP SUBSCRIPTION <-subscription>"),
    (5, "DROP JOB <-job> {|CASCADE|CASCADE}"),
    (3, "CANCEL JOBS <backfilled>"),
    (3, "{PAUSE|RESUME|RESUME|FAIL|FINISH|STALL|REMOVE} CHANGEFEED <changefeed>"),
    (1, "ADD WORKER {1|2}"),
];

pub const FAULTS: &[(u32, &str)] = &[
    (4, "RECOVER"),
    (2, "RESTART META"),
    (2, "KILL WORKER <worker>"),
    (2, "RESTART WORKER <worker>"),
    (3, "FAIL ONE ACTOR OF {JOB <job>|FRAGMENT <fragment>}"),
    (1, "FAIL COMMIT"),
    (3, "SLOW COMMIT TO {700ms|2s}"),
    (2, "SLOW {|ONE ACTOR OF} {JOB <job>|FRAGMENT <fragment>} TO {200|1000} ROWS PER SECOND"),
    (2, "STALL {|ONE ACTOR OF} {JOB <job>|FRAGMENT <fragment>}"),
    (1, "HOT KEY 90% IN JOB <job>"),
    (3, "HEAL {ALL|ALL|COMMIT|JOB <job>}"),
];
