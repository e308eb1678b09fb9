//! An inventory that is saved and read back.

use std::fs;

use gfxfit_core::{Extraction, Inventory, LoadError, Question, Reader, plan_extraction};

use crate::support::fixture;

fn saved(inventory: &Inventory) -> Vec<u8> {
    let mut bytes = Vec::new();
    inventory.save(&mut bytes).unwrap();
    bytes
}

#[test]
fn every_fixture_comes_back_whole() {
    let folders = ["../tests/fixtures", "../tests/fixtures/packages"];
    let paths = folders.into_iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let files: Vec<Vec<u8>> = paths.filter(|path| path.is_file()).map(|path| fs::read(path).unwrap()).collect();
    assert!(files.len() > 60);
    for whole in &files {
        for bytes in [&whole[..], &whole[..whole.len() * 3 / 4]] {
            let inventory = Reader::new().read("wow!/input", &bytes);
            assert_eq!(Inventory::load(&saved(&inventory)[..]).unwrap(), inventory);
        }
    }
}

#[test]
fn a_loaded_inventory_still_leads_to_the_code() {
    let wheel = fixture("packages/python.whl");
    let inventory = Inventory::load(&saved(&Reader::new().read("a.whl", &wheel))[..]).unwrap();
    let plan = plan_extraction(&inventory, &Question::default()).unwrap();
    assert!(!plan.is_empty());
    Extraction::new(&plan, &|_, bytes| assert!(bytes.starts_with(b"\x7fELF"))).run(&("a.whl", wheel)).unwrap();
}

/// The file is as the first gfxfit with `save` wrote it.
#[test]
fn format_1_still_loads() {
    let inventory = Inventory::load(&fixture("inventory-1.txt")[..]).unwrap();
    let report = gfxfit_core::check(&inventory, &Question::about("RX 6700 XT")).unwrap();
    assert_eq!(report.verdicts[0].fixes[0].text, "HSA_OVERRIDE_GFX_VERSION=10.3.0");
}

#[test]
fn anything_else_is_refused_with_the_cause() {
    let text = String::from_utf8(saved(&Reader::new().read("input", &fixture("gfx1030.hsaco")))).unwrap();
    let load = |text: &str| Inventory::load(text.as_bytes());
    assert!(load(&text.replace('\n', "\r\n")).is_ok());
    assert!(matches!(load(&text[..text.len() / 2]), Err(LoadError::Damaged)));
    assert!(matches!(load(&text.replace("gfx1030", "gfx1031")), Err(LoadError::Damaged)));
    assert!(matches!(load(&text.replacen(" 1 ", " 2 ", 1)), Err(LoadError::NewerFormat(2))));
    assert!(matches!(load(r#"{"schema": 1}"#), Err(LoadError::NotAnInventory)));
}
