//! The output of the export statement: catalog tables as JSON, in one object.

use super::catalog::{self, Kind};
use super::error::Result;
use super::json::{self, Document, Object};
use super::reader::Reader;
use super::table::Table;
use super::values;
use crate::model::{Capture, Clock, Coverage, Fact, Parameters};

/// Its keys are sorted, so one that is cut off lacks the marker.
pub fn recognises(document: &Document) -> bool {
    !document.is_array()
        && ["risingwave_export", "actor_infos", "actor_splits"].iter().any(|key| document.keys.contains(key))
}

fn kind(key: &str) -> Option<Kind> {
    Some(match key {
        "actor_infos" => Kind::ActorPlans,
        "actor_splits" => Kind::Splits,
        "actors" => Kind::Actors,
        "ddl_progress" => Kind::Progress,
        "depend" => Kind::Dependencies,
        "event_logs" => Kind::Events,
        "fragments" => Kind::Fragments,
        "jobs" => Kind::Jobs,
        "rate_limits" => Kind::RateLimits,
        "relations" => Kind::Relations(None),
        "table_stats" => Kind::TableStats,
        "workers" => Kind::Workers,
        _ => return None,
    })
}

pub fn read(reader: &mut Reader, document: &Document) -> Result<()> {
    let export: Object = document.parse()?;
    let mut cursor = document.cursor();
    reader.read(document.line, "export", document.cut);
    for (index, &(ref key, value)) in export.0.iter().enumerate() {
        let place = reader.place(cursor.seek(value.get()));
        reader.meter.reached(value.get());
        match (&**key, kind(key)) {
            ("version", _) => {
                let release = values::server_release(&json::plain(value));
                reader.facts.releases.extend(release.map(|release| Fact::observed(release, place)));
            }
            ("taken_at", _) => {
                let capture = |unix_ms| Capture { place, unix_ms, clock: Clock::Committed };
                reader.facts.live.captures.extend(values::time(&json::plain(value)).map(capture));
            }
            ("parameters", _) => {
                let mut parameters = Parameters::default();
                for (name, value) in Object::of(value).0 {
                    if catalog::set_parameter(&mut parameters, &name, &json::plain(value), place).is_none() {
                        reader.problem(place.line, alloc::format!("the value of {name} cannot be read"));
                    }
                }
                reader.facts.parameters.push(parameters);
            }
            (_, Some(kind)) => {
                let mut table = Table::from_json(value, &mut cursor, &[])?;
                if document.cut && index + 1 == export.0.len() {
                    table.coverage = Coverage::Cut;
                } else if kind == Kind::ActorPlans {
                    // Only the actors that differ from their fragment's first are exported.
                    table.coverage = Coverage::Partial;
                }
                catalog::read_rows(reader, &table, kind)?;
            }
            _ => {}
        }
    }
    Ok(())
}
