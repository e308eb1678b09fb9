//! The text of a registry file, as rows. docs/registry.md has the format.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::limits::{GPUS, PASTED_BYTES};
use crate::registry::Version;

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Row {
    pub(super) name: String,
    pub(super) mach: Option<u8>,
    pub(super) version: Option<Version>,
    pub(super) xnack: Option<bool>,
    pub(super) sramecc: Option<bool>,
    pub(super) generic: Option<String>,
    pub(super) generic_version: Option<u8>,
    /// Those whose tables the row edits; all of them if left out.
    pub(super) releases: Option<Vec<String>>,
    pub(super) mach_decoding: Option<bool>,
    pub(super) generic_versions: Option<bool>,
    pub(super) rocr_isas: Option<bool>,
    pub(super) hip_isas: Option<bool>,
    pub(super) hip_generic_map: Option<bool>,
}

/// Something, and the offset in the text that it is about.
pub(super) type Placed<T> = (usize, T);

pub(super) fn rows(text: &str) -> Result<Vec<Placed<Row>>, Placed<String>> {
    if text.len() as u64 > PASTED_BYTES {
        return Err((0, "the file is too large to be one".to_owned()));
    }
    let malformed = |error: toml::de::Error| (error.span().unwrap_or_default().start, error.message().to_owned());
    let file = DeTable::parse(text).map_err(malformed)?.into_inner();
    // Before the other keys, which a newer format may have changed.
    let is_known =
        |format: &Spanned<DeValue<'_>>| u32::deserialize(ValueDeserializer::from(format.clone())) == Ok(FORMAT);
    if let Some(format) = file.get("format").filter(|format| !is_known(format)) {
        let message = format!("it has format {}, and this gfxfit reads format {FORMAT}", &text[format.span()]);
        return Err((format.span().start, message));
    }
    if let Some(key) = file.keys().find(|key| !["format", "target"].contains(&key.get_ref().as_ref())) {
        return Err((key.span().start, format!("unknown field `{}`, expected `format` or `target`", key.get_ref())));
    }
    let Some(rows) = file.get("target") else { return Ok(Vec::new()) };
    match rows.get_ref().as_array() {
        Some(rows) if rows.len() > GPUS => Err((0, format!("it has more than {GPUS} targets"))),
        Some(rows) => rows.iter().map(row).collect(),
        None => Err((rows.span().start, "each target begins with [[target]], in double brackets".to_owned())),
    }
}

fn row(row: &Spanned<DeValue<'_>>) -> Result<Placed<Row>, Placed<String>> {
    let start = row.span().start;
    let error = match Row::deserialize(ValueDeserializer::from(row.clone())) {
        Ok(row) => return Ok((start, row)),
        Err(error) => error,
    };
    let offset = error.span().map_or(start, |span| span.start);
    let mut fields = row.get_ref().as_table().into_iter().flatten();
    match fields.find(|(key, value)| (key.span().start..value.span().end).contains(&offset)) {
        Some((key, _)) => Err((offset, format!("{}: {}", key.get_ref(), error.message()))),
        None => Err((offset, error.message().to_owned())),
    }
}
