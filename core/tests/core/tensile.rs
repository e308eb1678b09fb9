//! rocBLAS, hipBLASLt and their catalogues. The layout is that of Debian's packages, which `programs` replays whole.

use std::io::Write;

use gfxfit_core::{Question, check};

use crate::support::{assert_gists, assert_mentions, fixes, gist, read, verdict, warnings};
use crate::synth::{bundle, catalogue, linking, object, tar};

type Files = Vec<(String, Vec<u8>)>;

const FOLDER: &str = "lib/rocblas/library";

/// Each processor has assembly kernels of its own, and shares a fallback that is compiled from source.
fn rocblas(processors: &str) -> Files {
    let mut files = vec![("TensileLibrary_SS_fallback.dat".to_owned(), catalogue(&[true], &[]))];
    for processor in processors.split(' ') {
        let own = format!("TensileLibrary_SS_{processor}");
        let rows = [(Some(processor), vec![own.as_str()]), (None, vec!["TensileLibrary_SS_fallback"])];
        files.push((format!("TensileLibrary_lazy_{processor}.dat"), catalogue(&[], &rows)));
        files.extend([(format!("{own}.dat"), catalogue(&[false], &[])), (format!("{own}.co"), object(processor))]);
        for mode in if processor == "gfx90a" { &[":xnack-", ":xnack+"][..] } else { &[""] } {
            let (code, name) =
                (object(&format!("{processor}{mode}")), format!("{processor}{}", mode.replace(':', "-")));
            files.push((format!("TensileLibrary_SS_fallback_{name}.hsaco"), code.clone()));
            files.push((format!("Kernels.so-000-{name}.hsaco"), code));
        }
    }
    let library = ("lib/librocblas.so.4".to_owned(), linking("libamdhip64.so.6", &[bundle(processors)]));
    files.into_iter().map(|(name, bytes)| (format!("{FOLDER}/{name}"), bytes)).chain([library]).collect()
}

fn without(mut files: Files, text: &str) -> Files {
    files.retain(|(path, _)| !path.contains(text));
    files
}

#[test]
fn every_file_that_the_gpus_catalogue_leads_to_must_be_there() {
    let whole = rocblas("gfx1030 gfx1100");
    assert_gists(&tar(&whole), &[("gfx1030 6.4", "loads"), ("gfx1100 6.4", "loads")]);
    assert_eq!(warnings(&verdict(&tar(&whole), "gfx1030 6.4")), [""; 0]);

    for name in ["SS_gfx1030.co", "SS_gfx1030.dat", "fallback_gfx1030.hsaco", "Kernels.so-000-gfx1030.hsaco"] {
        let broken = tar(&without(whole.clone(), name));
        let refused = verdict(&broken, "gfx1030 6.4");
        assert_eq!((gist(&refused), fixes(&refused)[0]), ("partial kernel-files-missing".into(), "a fresh install"));
        assert_mentions(&refused.reasons[0].message, &["rocblas/library", name]);
        assert_gists(&broken, &[("gfx1100 6.4", "loads")]);
    }
    assert_gists(&tar(&without(whole.clone(), "fallback.dat")), &[("gfx1100 6.4", "partial kernel-files-missing")]);
    assert_gists(&tar(&without(whole.clone(), "lazy_gfx1030")), &[("gfx1030 6.4", "partial no-kernel-files")]);
    assert_gists(&tar(&without(whole, "lazy")), &[("gfx1030 6.4", "partial no-kernel-files")]);
}

#[test]
fn each_xnack_mode_needs_its_own_files() {
    let files = tar(&without(rocblas("gfx90a"), "fallback_gfx90a-xnack+"));
    assert_gists(&files, &[("gfx90a:xnack- 6.4", "loads"), ("gfx90a:xnack+ 6.4", "partial kernel-files-missing")]);
}

#[test]
fn one_catalogue_for_all_gpus_is_followed_too() {
    let files = [
        ("library/TensileLibrary.dat", catalogue(&[false, true], &[(Some("gfx906"), vec![]), (None, vec![])])),
        ("library/TensileLibrary_gfx906.co", object("gfx906")),
        ("library/Kernels.so-000-gfx906.hsaco", object("gfx906")),
        ("library/Kernels.so-000-gfx1010.hsaco", object("gfx1010")),
    ];
    assert_gists(
        &tar(&files),
        &[("gfx906 5.7", "loads"), ("gfx1010 5.7", "loads"), ("gfx908 5.7", "fails no-kernel-files")],
    );
    let broken = tar(&[&files[..1], &files[2..]].concat());
    assert_gists(&broken, &[("gfx906 5.7", "partial kernel-files-missing"), ("gfx1010 5.7", "loads")]);
}

#[test]
fn a_catalogue_that_is_cut_short_or_empty_is_no_yes() {
    for (keep, expected) in [(40, "unknown unread"), (0, "partial kernel-files-missing")] {
        let mut files = rocblas("gfx1030");
        files[0].1.truncate(keep);
        assert_gists(&tar(&files), &[("gfx1030 6.4", expected)]);
    }
}

#[test]
fn newer_layouts_have_a_folder_for_each_gpu_and_compressed_catalogues() {
    let moved = |(path, bytes): (String, Vec<u8>)| {
        let path = path.replace(FOLDER, &format!("{FOLDER}/gfx1250-strict"));
        if !path.ends_with(".dat") {
            return (path, bytes);
        }
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&bytes).unwrap();
        (path + ".zlib", encoder.finish().unwrap())
    };
    let files: Files = without(rocblas("gfx1250-strict"), "librocblas").into_iter().map(moved).collect();
    assert_gists(&tar(&files), &[("gfx1250-strict latest", "loads")]);
    assert_gists(&tar(&without(files, ".co")), &[("gfx1250-strict latest", "partial kernel-files-missing")]);
}

#[test]
fn a_library_without_its_folder_is_in_doubt_and_in_a_whole_install_fails() {
    let mut files = without(rocblas("gfx1030"), FOLDER);
    let alone = verdict(&tar(&files), "gfx1030 6.4");
    assert_eq!(gist(&alone), "depends kernel-files-not-checked");
    assert_mentions(&alone.message, &["folder of kernel files is not beside it"]);
    assert_eq!(fixes(&verdict(&tar(&files), "gfx1031 6.4"))[0], "HSA_OVERRIDE_GFX_VERSION=10.3.0");

    files.push(("lib/libamdhip64.so.6".to_owned(), linking("", &[])));
    assert_gists(
        &tar(&files),
        &[
            ("gfx1030 6.4", "fails kernel-files-missing"),
            ("gfx1030 6.4 ROCBLAS_TENSILE_LIBPATH=/elsewhere", "depends kernel-files-not-checked"),
        ],
    );
}

#[test]
fn another_copys_folder_does_not_stand_in() {
    let copy = |(path, bytes): &(String, Vec<u8>)| (format!("opt/rocm/{path}"), bytes.clone());
    let files = rocblas("gfx1030");
    let mut both: Files = files.iter().map(copy).collect();
    both.push(("app/own/lib/librocblas.so.4".to_owned(), files.last().unwrap().1.clone()));
    assert_gists(&tar(&both), &[("gfx1030 6.4", "depends kernel-files-not-checked")]);
}

#[test]
fn the_list_that_it_was_built_with_passes_the_gate() {
    let passes = |files: &Files, list: &str| {
        let mut question = Question::default();
        question.expect_targets = Some(list.to_owned());
        check(&read(&tar(files)), &question).unwrap().passed()
    };
    let whole = rocblas("gfx90a gfx1030");
    assert_eq!([passes(&whole, "gfx90a;gfx1030"), passes(&whole, "gfx90a")], [Some(true), Some(false)]);
    assert_eq!(passes(&without(whole, "gfx1030.co"), "gfx90a;gfx1030"), Some(false));
}

#[test]
fn a_folder_counts_only_where_the_library_looks() {
    let moved_to = |folder: &str| {
        tar(&Vec::from_iter(rocblas("gfx1030").into_iter().map(|(path, bytes)| (path.replace(FOLDER, folder), bytes))))
    };
    for folder in ["lib/library", "lib/rocblas/4.4.1/library", "rocblas/library", "Tensile/library"] {
        assert_gists(&moved_to(folder), &[("gfx1030 6.4", "loads")]);
    }
    for folder in
        ["lib/rocblas/library.old", "lib/backup/library", "share/rocblas/library", "lib/rocblas/2.47.0/library"]
    {
        assert_gists(&moved_to(folder), &[("gfx1030 6.4", "depends kernel-files-not-checked")]);
    }
}

#[test]
fn a_library_and_its_folder_may_come_in_two_packages() {
    let files = rocblas("gfx1030");
    let (library, data) = (tar(&without(files.clone(), FOLDER)), tar(&without(files, "librocblas")));
    assert_gists(&tar(&[("library.tar", library), ("data.tar", data)]), &[("gfx1030 6.4", "loads")]);
}

#[test]
fn lost_catalogues_come_back_with_a_fresh_install() {
    for lost in ["lazy_gfx1030", ".dat"] {
        let refused = verdict(&tar(&without(rocblas("gfx1030 gfx1100"), lost)), "gfx1030 6.4");
        assert_eq!((gist(&refused), fixes(&refused)), ("partial no-kernel-files".into(), vec!["a fresh install"]));
    }
}

#[test]
fn a_hipblaslt_with_no_code_of_its_own_needs_its_folder_too() {
    let library = ("lib/libhipblaslt.so.1", linking("libamdhip64.so.6", &[]));
    assert_gists(&tar(std::slice::from_ref(&library)), &[("gfx1100 6.4", "depends kernel-files-not-checked")]);
    let installed = tar(&[library, ("lib/libamdhip64.so.6", linking("", &[]))]);
    assert_gists(&installed, &[("gfx1100 6.4", "fails kernel-files-missing")]);
}
