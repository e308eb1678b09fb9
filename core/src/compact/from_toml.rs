//! TOML as a tree to [`decode`](super::decode).

use serde_json::Value;
use toml::de::DeValue;

/// No table of ours has a float or a date, so those become text for whatever reads them to refuse.
pub(crate) fn from_toml(value: &DeValue<'_>) -> Value {
    match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(value) => (*value).into(),
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).map_or_else(|_| number.as_str().into(), Value::from)
        }
        DeValue::Float(number) => number.as_str().into(),
        DeValue::Datetime(_) => "a date".into(),
        DeValue::Array(items) => items.iter().map(|item| from_toml(item.get_ref())).collect(),
        DeValue::Table(table) => {
            table.iter().map(|(key, value)| (key.get_ref().as_ref(), from_toml(value.get_ref()))).collect()
        }
    }
}
