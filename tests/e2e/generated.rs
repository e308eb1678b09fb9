//! The schema, the OpenAPI description, the completions and the man pages.

use std::fs;
use std::process::Command;

use snapbox::data::DataFormat;

use crate::http::get;
use crate::support::{in_repository, run, serve, text};

/// `SNAPSHOTS=overwrite` renews it.
#[test]
fn the_schema_in_the_manual_is_current() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(&["generate", "schema", "--to", text(folder.path())]).code, 0);
    let recorded = snapbox::Data::read_from(&in_repository("docs/schema.json"), Some(DataFormat::Text));
    snapbox::assert_data_eq!(fs::read_to_string(folder.path().join("schema.json")).unwrap(), recorded.raw());
}

/// `SNAPSHOTS=overwrite` renews it.
#[test]
fn the_openapi_schema_in_the_manual_is_the_one_that_is_served() {
    let (_server, url) = serve(&[]);
    let recorded = snapbox::Data::read_from(&in_repository("server/openapi.json"), Some(DataFormat::Text));
    snapbox::assert_data_eq!(get(&url, "/api/v1/openapi.json").body, recorded.raw());
}

#[test]
fn bash_completes_commands_and_their_flags() {
    let script = run(&["completions", "bash"]).stdout;
    let completed = |words: &[&str]| {
        let ask =
            r#"COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _gfxfit "$1" "${*: -1}" "${*: -2:1}"; echo "${COMPREPLY[@]}""#;
        let shell =
            Command::new("bash").args(["-c", &format!("{script}\n{ask}"), "bash"]).args(words).output().unwrap();
        String::from_utf8(shell.stdout).unwrap()
    };
    assert_eq!(completed(&["gfxfit", "ex"]), "explain extract\n");
    assert_eq!(completed(&["gfxfit", "check", "--exp"]), "--expect-targets\n");
    assert_eq!(completed(&["gfxfit", "bridge"]), "\n");
}

#[test]
fn each_command_has_a_man_page_with_its_flags() {
    let folder = tempfile::tempdir().unwrap();
    let written = run(&["generate", "man", "--to", text(folder.path()), "--json"]).json();
    assert_eq!(written["files"].as_array().unwrap().len(), 21);
    let page = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(page("gfxfit.1").contains(r"gfxfit\-check(1)") && page("gfxfit.1").contains("Exit codes"));
    assert!(page("gfxfit-check.1").contains(r"\-\-expect\-targets") && page("gfxfit-check.1").contains(r"\-\-json"));
}
