//! The JSON Schema of all that `--json` prints.

use gfxfit_core::analysis::{BuildPlan, Diff, Disassembly, Kernels, SizeReport};
use gfxfit_core::{Comparison, Explanation, Inventory, Lookup, Report};
use gfxfit_live::{Diagnosis, Fleet, Forecast, Host, Run, RunReport, Verification};
use gfxfit_rewrite::Rewrite;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::Serving;
use crate::extract::Extracted;
use crate::generate::{Completions, Generated};

type Describe = fn(&mut SchemaGenerator) -> Schema;

/// Each definition's name, the commands that print it, and its type.
const OUTPUTS: [(&str, &str, Describe); 22] = [
    ("DoctorOutput", "`doctor`", SchemaGenerator::subschema_for::<Diagnosis>),
    ("RunOutput", "`run --report`", SchemaGenerator::subschema_for::<RunReport>),
    ("InspectOutput", "`inspect`", SchemaGenerator::subschema_for::<Inventory>),
    ("CheckOutput", "`check`", SchemaGenerator::subschema_for::<Report>),
    ("ExplainOutput", "`explain`", SchemaGenerator::subschema_for::<Explanation>),
    ("ExtractOutput", "`extract`", SchemaGenerator::subschema_for::<Extracted>),
    ("RewriteOutput", "`slim` and `mend`", SchemaGenerator::subschema_for::<Rewrite>),
    ("KernelsOutput", "`kernels`", SchemaGenerator::subschema_for::<Kernels>),
    ("DisasmOutput", "`disasm`", SchemaGenerator::subschema_for::<Disassembly>),
    ("DiffOutput", "`diff`", SchemaGenerator::subschema_for::<Diff<'static>>),
    ("SizeOutput", "`size`", SchemaGenerator::subschema_for::<SizeReport>),
    ("PlanOutput", "`plan`", SchemaGenerator::subschema_for::<BuildPlan>),
    ("TargetsOutput", "`targets`", SchemaGenerator::subschema_for::<Lookup>),
    ("CompareOutput", "`targets --compare`", SchemaGenerator::subschema_for::<Comparison>),
    ("AgentsOutput", "`agents`", SchemaGenerator::subschema_for::<Host>),
    ("VerifyOutput", "`verify` and `selftest`", SchemaGenerator::subschema_for::<Verification>),
    ("FleetOutput", "`agents --fleet` and `selftest --fleet`", SchemaGenerator::subschema_for::<Fleet>),
    ("FleetCheckOutput", "`check --fleet`", SchemaGenerator::subschema_for::<Forecast>),
    ("FleetVerifyOutput", "`verify --fleet`", SchemaGenerator::subschema_for::<Run>),
    ("ServeOutput", "`serve`", SchemaGenerator::subschema_for::<Serving>),
    ("CompletionsOutput", "`completions`", SchemaGenerator::subschema_for::<Completions>),
    ("GenerateOutput", "`generate`", SchemaGenerator::subschema_for::<Generated>),
];

pub(crate) fn schema() -> Value {
    let mut generator = gfxfit_server::schema_settings().into_generator();
    let version = json!({ "type": "object", "properties": { "schema": { "const": 1 } }, "required": ["schema"] });
    let outputs = OUTPUTS.map(|(name, commands, describe)| {
        let parts = [version.clone(), describe(&mut generator).into()];
        (name.to_owned(), json!({ "description": format!("The output of {commands}."), "allOf": parts }))
    });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "gfxfit",
        "description": "What gfxfit prints with --json. A later release may add fields, and values to an enumeration.",
        "anyOf": OUTPUTS.map(|(name, ..)| json!({ "$ref": format!("#/$defs/{name}") })),
        "$defs": Value::from_iter(outputs.into_iter().chain(generator.take_definitions(true))),
    })
}
