//! The registry against the compiler, and names in every spelling.

use gfxfit_core::{IsaName, TargetId, targets};

use crate::support::{assert_mentions, counts, fixture, read, table};
use crate::synth::{object, patched};

#[test]
fn every_name_that_clang_takes_has_its_mach_features_and_waves() {
    let rows = table(&fixture("compiler.tsv"));
    for row in rows.iter().filter(|row| !row["target"].contains(':')) {
        let target = targets(&[&row["target"]], None).unwrap().remove(0);
        assert_eq!(format!("{:02x}", target.mach), row["e_flags"][6..], "{row:?}");
        assert_eq!(
            target.wave_sizes.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
            row["wave_sizes"],
            "{row:?}"
        );
        let takes =
            |feature: &&str| rows.iter().any(|other| other["target"] == format!("{}:{feature}+", row["target"]));
        assert_eq!(target.features, ["sramecc", "xnack"].into_iter().filter(takes).collect::<Vec<_>>(), "{row:?}");
    }
    let unproven =
        targets(&[], None).unwrap().into_iter().filter(|target| !rows.iter().any(|row| row["target"] == target.name));
    assert_eq!(unproven.map(|target| target.name).collect::<Vec<_>>(), ["gfx1250-strict"]);
}

#[test]
fn the_flags_that_clang_writes_decode_to_the_target_that_it_was_given() {
    for row in table(&fixture("compiler.tsv")) {
        let target: TargetId = row["target"].parse().unwrap();
        assert_eq!(counts(&read(&object(&format!("{}/v6", row["target"])))), [format!("{target} 1 1")]);
    }
}

#[test]
fn generics_cover_what_llvm_says_and_not_what_the_digits_suggest() {
    let members = |generic| targets(&[generic], None).unwrap().remove(0).members.join(" ");
    assert_eq!(members("gfx9-generic"), "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c");
    assert_eq!(members("gfx9-4-generic"), "gfx942 gfx950");
    assert_eq!(members("gfx11-generic"), "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1154");
    assert_eq!(members("gfx12-generic"), "gfx1200 gfx1201");
    assert_eq!(members("0x5b"), "gfx1250 gfx1251");
}

#[test]
fn every_target_round_trips_in_every_spelling() {
    for target in targets(&[], None).unwrap() {
        let settings = |feature: &str| match target.features.iter().any(|known| known == feature) {
            true => vec![String::new(), format!(":{feature}+"), format!(":{feature}-")],
            false => vec![String::new()],
        };
        for (sramecc, xnack) in settings("sramecc")
            .iter()
            .flat_map(|sramecc| settings("xnack").into_iter().map(move |xnack| (sramecc, xnack)))
        {
            let text = format!("{}{sramecc}{xnack}", target.name);
            let id: TargetId = text.parse().unwrap();
            assert_eq!(id.to_string(), text);
            // With every feature off, the v3 spelling is the bare name, which means "any" today.
            let v3 = id.v3_spelling().filter(|spelling| spelling.contains('+'));
            let others = target.aliases.iter().map(|alias| format!("{alias}{xnack}{sramecc}"));
            for spelling in others.chain([text.to_uppercase(), text.replace(':', "-")]).chain(v3) {
                assert_eq!(spelling.parse().as_ref(), Ok(&id), "{spelling}");
            }
            for triple in [
                "amdgcn-amd-amdhsa--",
                "amdgcn-amd-amdhsa-",
                "amdgcn-amd-amdhsa-unknown-",
                "amdgcn--amdhsa--",
                "amdgpu-amd-amdhsa--",
            ] {
                let isa: IsaName = format!("{triple}{text}").parse().unwrap();
                assert_eq!((isa.target(), isa.to_string()), (&id, format!("{triple}{text}")));
            }
        }
    }
}

#[test]
fn unusual_spellings_mean_what_they_did_to_their_writers() {
    for (spelling, meaning) in [
        ("gfx906+xnack", "gfx906:sramecc-:xnack+"),
        ("gfx906+xnack+sram-ecc", "gfx906:sramecc+:xnack+"),
        ("gfx10.1-generic", "gfx10-1-generic"),
        ("gfx10_3_generic", "gfx10-3-generic"),
        ("gfx9-generic:sramecc+:xnack-", "gfx9-generic:sramecc+:xnack-"),
    ] {
        assert_eq!(spelling.parse::<TargetId>().unwrap().to_string(), meaning);
    }
    for (isa, meaning) in [
        ("amdgpu9.42-amd-amdhsa-unknown-gfx942", "gfx942"),
        ("amdgpu9.0a-amd-amdhsa--", "gfx90a"),
        ("amdgpu12.50-amd-amdhsa--", "gfx1250"),
        ("amdgpu12.5-amd-amdhsa--", "gfx12-5-generic"),
        ("amdgpu11-amd-amdhsa-unknown-", "gfx11-generic"),
    ] {
        assert_eq!(isa.parse::<IsaName>().unwrap().target().to_string(), meaning);
    }
}

#[test]
fn wrong_names_are_refused_with_the_cause() {
    for (text, cause) in [
        ("gfx1030:xnack+", "no xnack"),
        ("gfx90a:xnack+:xnack-", "twice"),
        ("gfx90a:xnack", "none of"),
        ("gfx1250:xnack+", "no xnack"),
        ("gfx9999", "no processor"),
    ] {
        assert_mentions(&text.parse::<TargetId>().unwrap_err().to_string(), &[cause]);
    }
    assert_mentions(
        &"amdgpu9.42-amd-amdhsa--gfx950".parse::<IsaName>().unwrap_err().to_string(),
        &["gfx942", "gfx950"],
    );
}

#[test]
fn an_unknown_mach_survives_as_its_number() {
    assert_eq!(counts(&read(&patched(&object("gfx1030"), 48, &[0xfe]))), ["mach-0xfe 1 1"]);
    assert_eq!("mach-0xfe:xnack-".parse::<TargetId>().unwrap().to_string(), "mach-0xfe:xnack-");
    assert_eq!(counts(&read(&patched(&object("gfx1030"), 48, &[0xeb]))), ["gfx1250-strict 1 1"]);
}
