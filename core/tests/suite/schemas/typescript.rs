//! Writes JSON Schemas as TypeScript types.

use std::collections::BTreeMap;

use serde_json::Value;

pub fn declarations<'a>(schemas: impl Iterator<Item = &'a Value>) -> String {
    let mut named = BTreeMap::new();
    for schema in schemas {
        let parts =
            schema["$defs"].as_object().into_iter().flatten().map(|(name, part)| (name.as_str(), part));
        for (name, part) in parts.chain([(schema["title"].as_str().unwrap(), schema)]) {
            let text = format!("\n{}export type {name} = {};\n", comment(part, ""), written(part, ""));
            assert!(
                named.insert(name, text.clone()).is_none_or(|other| other == text),
                "two types are {name}"
            );
        }
    }
    let heading =
        "// Generated from the schemas beside it. To renew it, run the Rust tests with UPDATE_DOCS=1.\n";
    named.into_values().fold(heading.to_owned(), |all, text| all + &text)
}

fn comment(schema: &Value, indent: &str) -> String {
    schema["description"].as_str().map(|text| format!("{indent}/** {text} */\n")).unwrap_or_default()
}

fn union(choices: impl Iterator<Item = String>) -> String {
    choices.collect::<Vec<_>>().join(" | ")
}

fn written(schema: &Value, indent: &str) -> String {
    if let Some(target) = schema["$ref"].as_str() {
        target.trim_start_matches("#/$defs/").to_owned()
    } else if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        union(choices.iter().map(|choice| written(choice, indent)))
    } else if let Some(values) = schema["enum"].as_array() {
        union(values.iter().map(Value::to_string))
    } else if let Some(value) = schema.get("const") {
        value.to_string()
    } else if let Some(kinds) = schema["type"].as_array() {
        union(kinds.iter().map(|kind| of_kind(kind.as_str().unwrap(), schema, indent)))
    } else {
        schema["type"].as_str().map_or("unknown".to_owned(), |kind| of_kind(kind, schema, indent))
    }
}

fn of_kind(kind: &str, schema: &Value, indent: &str) -> String {
    match (kind, schema["properties"].as_object()) {
        ("integer", _) => "number".to_owned(),
        ("array", _) => match (written(&schema["items"], indent), schema["maxItems"].as_u64()) {
            (item, Some(length)) => format!("[{}]", vec![item; length as usize].join(", ")),
            (item, None) if item.contains('|') => format!("({item})[]"),
            (item, None) => format!("{item}[]"),
        },
        ("object", None) => format!("Record<string, {}>", written(&schema["additionalProperties"], indent)),
        ("object", Some(properties)) => {
            let inner = format!("{indent}  ");
            let lines = properties.iter().map(|(key, value)| {
                let is_required =
                    schema["required"].as_array().is_some_and(|keys| keys.iter().any(|own| own == key));
                let mark = if is_required { "" } else { "?" };
                format!("{}{inner}{key}{mark}: {};\n", comment(value, &inner), written(value, &inner))
            });
            format!("{{\n{}{indent}}}", lines.collect::<String>())
        }
        _ => kind.to_owned(),
    }
}
