//! What people type and paste.

use std::sync::LazyLock;

use gfxfit_core::{Inventory, IsaName, Question, Reader, TargetId, check, explain, look_up, targets};

static LIBRARY: LazyLock<Inventory> =
    LazyLock::new(|| Reader::new().read("libgeneric.so", &include_bytes!("../../tests/fixtures/libgeneric.so")));

pub(crate) fn target_id(text: &str) {
    if let Ok(target) = text.parse::<TargetId>() {
        assert_eq!(target.to_string().parse().as_ref(), Ok(&target), "a target ID does not survive printing");
        target.v3_spelling();
    }
    if let Ok(isa) = text.parse::<IsaName>() {
        assert_eq!(isa.to_string().parse().as_ref(), Ok(&isa), "an ISA name does not survive printing");
    }
    // A lookup is far slower than the parsers, so it gets a sample.
    if text.bytes().fold(0, u8::wrapping_add).is_multiple_of(64) {
        let _ = (targets(&[text], None), look_up(&[text], None));
    }
}

/// The text's length decides which box it goes into.
pub(crate) fn paste(text: &str) {
    let (mut question, pasted) = (Question::about("gfx1030"), text.to_owned());
    match text.len() % 8 {
        0 => question.rocm = Some(pasted),
        1 => question.env = vec![pasted],
        2 => question.registry = Some(pasted),
        3 => (question.include, question.expect_targets) = (vec![pasted.clone()], Some(pasted)),
        4 | 5 => (question.gpus, question.error) = (Vec::new(), Some(pasted)),
        _ => question.gpus = vec![pasted],
    }
    if question.error.is_some() {
        let _ = explain(&question);
    }
    // With no GPU it would be a survey, which takes a hundred times as long.
    if question.gpus.is_empty() {
        question.gpus.push("gfx1030".to_owned());
    }
    match check(&LIBRARY, &question) {
        Ok(report) => assert!(!report.verdicts.is_empty() && !report.to_markdown().is_empty()),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}
