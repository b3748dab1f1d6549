//! Outputs of RisingWave that are recognised, and from which nothing is taken.

use super::catalog;

/// Why such an output is skipped.
pub(crate) const REASON: &str = "it adds nothing that Barrierscope uses";

/// Tables that would pass for another, each with the columns that tell it apart.
const LOOKALIKES: &[(&str, &str)] = &[
    ("rw_connections", "connection_params"),
    ("rw_functions", "arg_type_ids"),
    ("rw_kafka_job_lag", "partition_id consumer_offset"),
    ("rw_streaming_job_config", "id database_id key value"),
];

/// The other tables of `rw_catalog` and of the diagnose report, and the dashboard's other answers.
const OTHERS: &[(&str, &str)] = &[
    ("rw_cdc_progress", "split_total_count"),
    ("rw_columns", "relation_id position"),
    ("rw_description", "objoid description"),
    ("rw_hummock_sstables", "sstable_id level_id"),
    ("rw_hummock_branched_objects", "object_id sst_id"),
    ("rw_hummock_compact_task_assignment", "task_id select_level"),
    ("rw_hummock_compact_task_progress", "task_id num_ssts_sealed"),
    ("rw_hummock_meta_configs", "config_name config_value"),
    ("rw_hummock_pinned_snapshots", "min_pinned_snapshot_id"),
    ("rw_hummock_pinned_versions", "min_pinned_version_id"),
    ("rw_hummock_snapshot", "table_id committed_epoch"),
    ("rw_hummock_table_change_log", "table_id change_log"),
    ("rw_hummock_table_watermark", "vnode_id watermark"),
    ("rw_hummock_version_deltas", "prev_id group_deltas"),
    ("Hummock version", "version_id compaction_group"),
    ("iceberg_namespace_properties", "catalog_name property_key"),
    ("iceberg_tables", "catalog_name metadata_location"),
    ("rw_iceberg_files", "file_path record_count"),
    ("rw_iceberg_snapshots", "snapshot_id manifest_list"),
    ("rw_kafka_source_metrics", "partition_id high_watermark"),
    ("rw_meta_snapshot", "meta_snapshot_id"),
    ("rw_refresh_table_state", "table_id last_trigger_time"),
    ("rw_relation_info", "relationname relationid"),
    ("rw_sink_decouple", "sink_id is_decouple"),
    ("rw_sink_log_store_tables", "sink_id internal_table_id"),
    ("rw_types", "input_oid"),
    ("rw_user_secrets", "id password"),
    ("Iceberg compaction schedule", "sink_id schedule_state"),
    ("licence", "field_value"),
    ("tombstone ratios", "sstable_id delete_ratio"),
    ("processor and memory use", "cpu_data memory_data"),
];

/// The name of the output that has these columns, if it is one of these. One that is joined with a table of use is not.
pub(crate) fn by_columns(columns: &[String]) -> Option<&'static str> {
    let among = |tables: &[(&'static str, &str)]| {
        let has = |wanted| columns.iter().any(|column| column == wanted);
        tables.iter().find(|(_, needed)| needed.split(' ').all(has)).map(|&(name, _)| name)
    };
    among(LOOKALIKES).or_else(|| among(OTHERS).filter(|_| !catalog::is_known(columns)))
}

/// The name of the table that a statement selects from, if it is one of these.
pub(crate) fn by_relation(relation: &str) -> Option<&'static str> {
    LOOKALIKES.iter().chain(OTHERS).map(|&(name, _)| name).find(|&name| name == relation)
}
