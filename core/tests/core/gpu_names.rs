//! Marketing names: each has its own chip and keeps its name, or is a question.

use std::collections::HashMap;

use gfxfit_core::targets;

use crate::paste::{assert_understood, gpus, understand};
use crate::support::assert_mentions;

/// The chips are those of ROCm's tables of GPUs, libdrm's `amdgpu.ids` and Linux's table of APUs.
#[test]
fn each_product_has_its_own_chip() {
    for (names, processor) in [
        (
            "Radeon Vega 10 Graphics|RX Vega 11|Ryzen 5 3400G|Picasso|Ryzen 5 2500U with Radeon Vega Mobile Gfx",
            "gfx902",
        ),
        ("Vega 10 XL/XT [Radeon RX Vega 56/64]|Vega 64|AMD Radeon RX Vega|Pro WX 9100", "gfx900"),
        (
            "Ryzen 5600G|5600g|R7 5800H|AMD Ryzen 7 PRO 4750U with Radeon Graphics|Vega 7|Ryzen 5700G with Vega 8",
            "gfx90c",
        ),
        ("ASUS Phoenix Radeon RX 550|RX 580 2048SP|Ellesmere [Radeon RX 470/480/570/570X/580/580X/590]", "gfx803"),
        ("RX 6850M XT|RX 6750 GRE 12GB|rx 6750 gre, 12 GB|rx 6700xt, 12gb|RX 6700 XT, Ubuntu 24.04", "gfx1031"),
        ("RX 6800S|RX 6650M|6750 GRE 10G|ASUS ROG Strix RX 6600 XT OC", "gfx1032"),
        ("AMD Radeon R9 390 Series", "gfx701"),
        ("W6400|Radeon PRO W6400|RX 6550M", "gfx1034"),
        ("Ryzen 7600|Ryzen 5 7600X|Ryzen7 9800X3D|Radeon 610M|Mendocino|Granite Ridge|1002:164e", "gfx1036"),
        (
            "RX 7900M|XFX Speedster MERC 310 RX 7900 XTX|Device 744c|0x744C|RX 7900 XTX (RDNA 3)|7900xtx w/ 24 GB",
            "gfx1100",
        ),
        ("RX 7800M|7800M|Core i5-7600, RX 7800 XT|Ryzen 7 5800X + 7800xt, DDR5 6400", "gfx1101"),
        ("RX 7650 GRE|7650GRE", "gfx1102"),
        ("Ryzen 7840U|7840U|Phoenix1|Ryzen Z1 Extreme|Ryzen 7 260", "gfx1103"),
        ("Ryzen AI 9 HX 370|AI 9 HX 370|HX370|Ryzen AI 9 HX PRO 375|Ryzen Z2 Extreme", "gfx1150"),
        ("Radeon 8040S|8065S|Ryzen AI Max+ PRO 495|AI Max 385", "gfx1151"),
        ("Ryzen AI 5 340 w/ Radeon 840M|Krackan [Radeon 840M / 860M Graphics]", "gfx1152"),
        ("Ryzen AI 5 435 w/ Radeon 840M|Krackan2|Ryzen AI 5 330 w/ Radeon 820M", "gfx1153"),
        ("R9600D|R9700S|AMD Radeon AI PRO R9700S", "gfx1201"),
    ] {
        names.split('|').for_each(|name| assert_eq!(gpus(name), processor, "{name}"));
    }
}

#[test]
fn a_card_keeps_the_name_that_it_was_given() {
    for (text, name) in [
        ("rx9070", "RX 9070"),
        ("RX 9070 (gfx1201)", "RX 9070"),
        ("GPU: AMD Radeon RX 9070 [Discrete]\nMemory: 9 GiB", "RX 9070"),
        ("Device 0: AMD Radeon RX 9070, gfx1201 (0x1201), VMM: no", "Radeon RX 9070"),
        ("03:00.0 VGA compatible controller: AMD Navi 48 [Radeon RX 9070/9070 XT/9070 GRE] (rev c3)", "Navi 48"),
        ("Ryzen 5 7600", "Ryzen 5 7600"),
        ("Radeon Vega 10 Graphics", "Radeon Vega 10"),
        ("rx 7900", "RX 7900"),
    ] {
        assert_eq!(understand(text).unwrap().verdicts[0].product.as_deref(), Some(name), "{text}");
    }
}

#[test]
fn every_product_that_a_report_lists_can_be_typed_back() {
    for target in targets(&[], None).unwrap() {
        target.products.iter().for_each(|product| assert_eq!(gpus(product), target.name, "{product}"));
    }
}

#[test]
fn no_gpu_in_a_list_is_dropped() {
    for (text, expected) in [
        ("RX 7900 XTX and RX 6650M", "gfx1100 gfx1032"),
        ("7900 XTX / 6800 XT", "gfx1100 gfx1030"),
        ("Radeon Pro W6800X Duo", "gfx1030"),
        ("Radeon Pro Vega II Duo", "gfx906"),
        ("RX 6800/6700", "gfx1030 gfx1031"),
        ("gfx90a RX 7600 MI300X", "gfx90a gfx1102 gfx942"),
        ("Ryzen 7840HS with RX 7700S", "gfx1103 gfx1102"),
        ("2x RX 7900 XTX", "gfx1100 + gfx1100"),
        ("I have an RX 6600, and it crashes", "gfx1032"),
    ] {
        assert_understood(text, expected);
    }
    let understood = understand("RX 6700 XT, Ubuntu 24.04").unwrap().understood;
    assert_mentions(&understood[1], &["Passed over", "Ubuntu 24.04"]);
    let understood = understand("RX 6700 XT, Linux alice-ws 6.8").unwrap().understood;
    assert_mentions(&understood[1], &["“Linux … 6.8”"]);
}

#[test]
fn a_name_of_two_chips_or_of_none_is_a_question() {
    for (text, phrases) in [
        ("RX 6750 GRE", &["12GB (gfx1031)", "10GB (gfx1032)"][..]),
        ("RX 6800 mobile", &["RX 6800M"]),
        ("7900 xtz", &["Did you mean"]),
        ("RX 6700 XTT", &["“RX 6700 XTT”", "Did you mean"]),
        ("Radeon 840M", &["gfx1152 or gfx1153"]),
        ("Vega 8", &["gfx902 or gfx90c"]),
        ("Vega 10", &["gfx900", "gfx902"]),
        ("Ryzen 7 5800X", &["no CPU whose graphics"]),
        ("Ryzen 5 7500F", &["no CPU whose graphics"]),
        ("7900X", &["Did you mean", "RX 7900 XT"]),
        ("Radeon HD 7900 Series", &["older than"]),
        ("GTX 780M", &["not an AMD GPU"]),
        ("RX 7900 XTX and RX 6655M", &["“RX 6655M” is no GPU that gfxfit knows: give"]),
        ("RX 7900 XTX RX 6655M", &["“RX 6655M” is no GPU"]),
        ("RX 7900 XTX and AMD Radeon Graphics", &["many different GPUs"]),
        ("MI300X, RDNA 3", &["family of GPUs"]),
        ("MI300X, Voodoo Banshee", &["“Voodoo Banshee”"]),
        ("MI300X\nStrix Hallo", &["Did you mean Strix Halo?"]),
    ] {
        assert_mentions(&understand(text).expect_err(text), phrases);
    }
}

/// libdrm pairs names with PCI IDs, and libhsakmt and the kernel give each ID its processor.
#[test]
#[ignore = "needs libdrm's amdgpu.ids"]
fn libdrms_names_agree_with_their_pci_ids() {
    let list = std::fs::read_to_string("/usr/share/libdrm/amdgpu.ids").unwrap();
    let rows = list.lines().filter_map(|line| <[&str; 3]>::try_from(line.split(",\t").collect::<Vec<_>>()).ok());
    let processor =
        |text: &str| targets(&[text], None).map(|found| found[0].name.clone()).map_err(|error| error.to_string());
    let mut agreeing = HashMap::new();
    for [id, _, name] in rows {
        match (processor(&format!("0x{id}")), processor(name)) {
            (Ok(by_id), Ok(by_name)) => assert_eq!(*agreeing.entry(name).or_insert(by_name), by_id, "{name}"),
            (Ok(by_id), Err(question)) if question.contains("more than one") => assert_mentions(&question, &[&by_id]),
            (Ok(_), Err(refusal)) => assert!(!name.contains("RX ") || !refusal.contains("no GPU"), "{refusal}"),
            (Err(_), _) => {}
        }
    }
    assert!(agreeing.len() > 100, "{}", agreeing.len());
}
