//! What goes wrong in a second read is returned.

use std::io;

use gfxfit_core::{Extract, ExtractError, Extraction, Question, Reader, plan_extraction};

use crate::support::fixture;

fn plan(bytes: &[u8]) -> Vec<Extract> {
    plan_extraction(&Reader::new().read("lib.so", &bytes), &Question::default()).unwrap()
}

#[test]
fn a_receivers_error_ends_the_extraction() {
    let library = fixture("libradeon.so");
    let plan = plan(&library);
    let failed = Extraction::try_new(&plan, |_, _| Err(io::ErrorKind::StorageFull.into())).run(&("lib.so", library));
    assert!(matches!(failed, Err(ExtractError::Receiver(error)) if error.kind() == io::ErrorKind::StorageFull));
}

#[test]
fn a_file_that_has_changed_or_is_not_given_is_named() {
    let plan = plan(&fixture("libradeon.so"));
    for source in [("lib.so", fixture("libhost.so")), ("other.so", fixture("libradeon.so"))] {
        let error = Extraction::new(&plan, &|_, _| {}).run(&source).unwrap_err();
        assert_eq!(error.to_string(), "lib.so could not be read a second time");
    }
}
