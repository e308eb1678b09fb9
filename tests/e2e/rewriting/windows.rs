//! DLLs, as LLVM reads them. corpus/wine.rs loads some.

use std::fs;

use super::bundles::{Entries, entries_of, number, only, with_gfx1031};
use super::{Desk, assert_says};
use crate::support::each;

/// What its wrapper points at, by LLVM's reading of the sections.
fn wrapped(desk: &Desk, dll: &str) -> Entries {
    let listing = desk.sh(&format!("llvm-readobj-22 --elf-output-style=LLVM --file-headers --sections {dll}"));
    let field = |text: &str, name: &str| {
        let value = text.split_once(name).unwrap().1.split_whitespace().next().unwrap();
        usize::from_str_radix(value.trim_start_matches("0x"), 16).unwrap()
    };
    let section = |name: &str| listing.split_once(&format!("Name: {name} ")).unwrap().1;
    let (bytes, bundles) = (desk.read(dll), section(".hip_fat"));
    let address = number(&bytes, field(section(".hipFatB"), "PointerToRawData:") + 8);
    let offset = address - field(&listing, "ImageBase:") - field(bundles, "VirtualAddress:");
    let bundle = &bytes[field(bundles, "PointerToRawData:") + offset..];
    entries_of(&bundle[..number(bundle, 8)])
}

#[test]
fn a_dll_is_slimmed_and_mended_where_its_wrapper_points() {
    let desk = Desk::after("cp $FIXTURES/packages/windows.dll it.dll");
    let entries = wrapped(&desk, "it.dll");
    desk.json(0, "slim it.dll --gpu gfx1100 --to small.dll");
    assert!(wrapped(&desk, "small.dll") == only(&entries, &["gfx1100"]));

    let failing = desk.json(1, "check it.dll --gpu gfx1031");
    assert!(failing["verdicts"][0]["fixes"][0]["text"].as_str().unwrap().starts_with("gfxfit mend it.dll"));
    desk.json(0, "mend it.dll --gpu gfx1031 --to mended.dll");
    assert!(wrapped(&desk, "mended.dll") == with_gfx1031(&entries));
    desk.json(0, "check mended.dll --gpu gfx1031 --rocm 10.0");
}

#[test]
fn a_signature_is_removed_with_a_word_and_an_installer_is_kept() {
    let desk = Desk::after("cp $FIXTURES/packages/windows.dll it.dll; cat it.dll - <<<payload >installer.exe");
    let mut signed = desk.read("it.dll");
    let (size, certificates) = (signed.len(), usize::from(signed[0x3c]) + 24 + 112 + 4 * 8);
    signed[certificates..][..8].copy_from_slice(&(size + (16 << 32)).to_le_bytes());
    signed.extend(b"\x10\0\0\0\0\x02\x02\0a signer");
    fs::write(desk.at("signed.dll"), signed).unwrap();
    assert!(desk.sh("llvm-readobj-22 --file-headers signed.dll").contains("CertificateTableSize: 0x10"));

    assert_says(&desk.json(0, "slim signed.dll --gpu gfx1100 --to a.dll"), "Its signature would no longer hold");
    assert!(!desk.json(0, "slim it.dll --gpu gfx1100 --to b.dll").to_string().contains("signature"));
    desk.sh("cmp a.dll b.dll");
    let kept = desk.json(0, "slim installer.exe --gpu gfx1100 --dry-run");
    assert_eq!(each(&kept["files"], "action")[0], "kept");
    assert_says(&kept, "Data follows its sections");
}
