//! A small JSON value for writing events.

use serde::{Serialize, Serializer};

use model::prelude::*;
use model::{ActorId, DatabaseId, Epoch, FragmentId, GraphId, JobId, SourceId, TableId, WorkerId};

/// Unlike `serde_json`'s value, it keeps its keys in the order given.
#[derive(Clone)]
pub(super) enum Json {
    Null,
    Bool(bool),
    Number(u64),
    Text(String),
    List(Vec<Json>),
    Object(Fields),
    Map(Vec<(String, Json)>),
}

pub(super) type Fields = Vec<(&'static str, Json)>;

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Number(value) => value.serialize(serializer),
            Self::Text(value) => value.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Object(fields) => serializer.collect_map(fields.iter().map(|(key, value)| (key, value))),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

macro_rules! into_json {
    ($($type:ty),* => |$value:ident| $json:expr) => {$(
        impl From<$type> for Json {
            fn from($value: $type) -> Self {
                $json
            }
        }
    )*};
}

into_json!(bool => |value| Json::Bool(value));
into_json!(u32 => |value| Json::Number(value.into()));
into_json!(ActorId, DatabaseId, FragmentId, JobId, SourceId, TableId, WorkerId => |id| id.0.into());
into_json!(&str, Epoch => |value| Json::Text(value.to_string()));
into_json!(String => |text| Json::Text(text));
into_json!(GraphId => |graph| Json::Text(graph.raw().to_string()));

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

macro_rules! fields {
    ($($key:literal: $value:expr),* $(,)?) => { vec![$(($key, Json::from($value))),*] };
}
pub(super) use fields;

pub(super) fn list(items: impl IntoIterator<Item = impl Into<Json>>) -> Json {
    Json::List(items.into_iter().map(Into::into).collect())
}

pub(super) fn map(entries: impl IntoIterator<Item = (impl ToString, impl Into<Json>)>) -> Json {
    Json::Map(entries.into_iter().map(|(key, value)| (key.to_string(), value.into())).collect())
}

/// A protobuf message. A nested message stays even if it is empty.
pub(super) fn message(mut fields: Fields) -> Json {
    fields.retain(|(_, value)| match value {
        Json::Null | Json::Bool(false) | Json::Number(0) => false,
        Json::Text(text) => text != "0",
        Json::List(items) => !items.is_empty(),
        Json::Map(entries) => !entries.is_empty(),
        _ => true,
    });
    Json::Object(fields)
}
