//! A user's registry file.

use gfxfit_core::{Outcome, Table, Verdict, check, targets};

use crate::support::{assert_mentions, fixture, question, read, repository_file};
use crate::synth::{labelled, object, patched};

const TABLES: [(&str, Table); 5] = [
    ("mach_decoding", Table::MachDecoding),
    ("generic_versions", Table::GenericVersions),
    ("rocr_isas", Table::RocrIsas),
    ("hip_isas", Table::HipIsas),
    ("hip_generic_map", Table::HipGenericMap),
];

fn judge(bytes: &[u8], words: &str, registry: &str) -> Result<Verdict, String> {
    let mut question = question(words);
    question.registry = Some(registry.to_owned());
    check(&read(bytes), &question).map(|mut report| report.verdicts.remove(0)).map_err(|error| error.to_string())
}

#[test]
fn each_of_the_five_tables_is_needed_and_every_missing_one_is_listed() {
    for present in 0..32 {
        let has = |index: &usize| present >> index & 1 == 1;
        let rows: String = (0..5).filter(has).map(|index| format!("{} = true\n", TABLES[index].0)).collect();
        let registry = format!("[[target]]\nname = 'gfx12-5-generic'\nreleases = ['7.13']\n{rows}");
        let verdict = judge(&fixture("generic-only-plain.bundle"), "gfx1250 7.13", &registry).unwrap();
        assert_eq!(
            verdict.missing_tables,
            (0..5).filter(|index| !has(index)).map(|index| TABLES[index].1).collect::<Vec<_>>(),
            "{rows}"
        );
        assert_eq!(verdict.outcome, if present == 31 { Outcome::Loads } else { Outcome::Fails }, "{rows}");
        assert!(verdict.releases.contains(&("7.14".to_owned(), Outcome::Fails)));
    }
}

#[test]
fn the_manuals_example_adds_a_target_that_nobody_has_released() {
    let manual = String::from_utf8(repository_file("docs/registry.md")).unwrap();
    let registry = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let code = patched(&object("gfx12-5-generic"), 48, &[0x72]);
    for saved in [registry.to_owned(), format!("\u{feff}{}", registry.replace('\n', "\r\n"))] {
        assert_eq!(judge(&code, "gfx1260 hsa", &saved).unwrap().picked.unwrap().target.processor(), "gfx12-6-generic");
        let bundled =
            judge(&labelled(&[("hipv4-amdgcn-amd-amdhsa--gfx12-6-generic", code.clone())]), "gfx1260", &saved).unwrap();
        assert_eq!(
            (bundled.outcome, bundled.missing_tables),
            (Outcome::Fails, vec![Table::HipIsas, Table::HipGenericMap])
        );
    }
    assert_eq!(targets(&["gfx12-6-generic"], Some(registry)).unwrap()[0].members, ["gfx1260"]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (registry, phrases) in [
        ("[[target]]\nname = 'gfx1250'\nhip_isa = true", &["line 3", "hip_isa"][..]),
        ("\n[[target]]\nname = 'gfx1260'", &["line 2", "needs a mach"]),
        ("[[target]]\nname = 'gfx1260'\nmach = 0x36\nversion = '12.6.0'", &["already gfx1030"]),
        ("[[target]]\nname = 'gfx1260'\nmach = 0x71\nversion = '12.6'", &["line 4", "three decimal numbers"]),
        ("[[target]]\nname = 'gfx1250'\ngeneric = 'gfx99-generic'", &["no generic target"]),
        ("[[target]]\nname = 'gfx1260'\nversion = 12.6", &["line 3", "three decimal numbers"]),
        ("[[target]]\nname = 'gfx1250'\nxnack = 'yes'", &["line 3", "xnack", "boolean"]),
        ("[target]\nname = 'gfx1250'", &["line 1", "double brackets"]),
        ("\n[[targets]]", &["line 2", "targets"]),
        ("```toml\n[[target]]", &["line 1", "Markdown fence"]),
        ("[[target]]\nname\u{a0}= 'gfx1250'", &["line 2", "no-break space"]),
        ("[[target]]\nname = “gfx1250”", &["line 2", "curly quotes"]),
        ("format = 2\n[[other]]", &["format 2"]),
    ] {
        assert_mentions(&judge(&[], "gfx1030", registry).unwrap_err(), phrases);
    }
}
