//! Whole files. `read` reads each both ways.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gfxfit_core::{CodeObject, FileKind, Observer, Reader, Source};

use crate::support::{counts, fixture, read};
use crate::synth::{ZLIB, ZSTD, bundle, compressed, host_elf, labelled, library, object, patched};

#[test]
fn code_objects_of_each_version_say_what_they_were_compiled_as() {
    for (name, expected) in [
        ("v2.hsaco", "gfx900:xnack+, v2, 1 kernel"),
        ("v3.hsaco", "gfx906:sramecc+:xnack+, v3, 1 kernel"),
        ("gfx90a-xnack-off.hsaco", "gfx90a:xnack-, v6, 1 kernel"),
        ("gfx12-5-generic.hsaco", "gfx12-5-generic, v6, generic version 1, 1 kernel"),
        ("two-notes.hsaco", "gfx1030, v6, 2 kernels"),
        ("unlinked.o", "gfx1030, v6, 1 kernel, not linked"),
        ("undefined.hsaco", "gfx1030, v6, 1 kernel, undefined: missing"),
        ("pal.o", "gfx90a:sramecc+:xnack+, 0 kernels, not linked"),
    ] {
        let bytes = fixture(name);
        let object = read(&bytes).binaries()[0].code_objects[0].clone();
        assert_eq!((object.to_string().as_str(), object.size), (expected, bytes.len() as u64), "{name}");
    }
}

#[test]
fn a_v1_object_is_listed_by_its_isa_note() {
    let v2 = fixture("v2.hsaco");
    let version_note = crate::synth::position(&v2, b"\x01\0\0\0AMD\0", 0) + 8;
    let isa_note = crate::synth::position(&v2, b"\x03\0\0\0AMD\0", 0) + 12;
    let v1 = patched(&patched(&v2, version_note, &[1]), isa_note, &[8, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(read(&v1).binaries()[0].code_objects[0].to_string(), "gfx800, v1, 1 kernel");
}

#[test]
fn kernels_are_counted_from_symbols_where_no_note_has_them() {
    let object = fixture("two-notes.hsaco");
    let notes = [0, 1].map(|nth| crate::synth::position(&object, b"\x20\0\0\0AMDGPU\0", nth));
    assert_eq!(counts(&read(&notes.iter().fold(object, |object, &at| patched(&object, at, &[99])))), ["gfx1030 1 2"]);
}

#[test]
fn libraries_from_the_compiler_have_every_translation_unit() {
    let radeon = read(&fixture("libradeon.so"));
    assert_eq!(counts(&radeon), ["gfx90a:xnack- 2 3", "gfx90a:xnack+ 2 3", "gfx1030 2 3", "gfx1100 2 3"]);
    assert_eq!(
        (radeon.binaries()[0].kind, &radeon.binaries()[0].needs[..]),
        (FileKind::Library, &["libamdhip64.so.6".to_owned()][..])
    );
    assert_eq!(read(&fixture("libgeneric.so")).summary().message, "input is a host library with 2 compressed bundles.");
}

#[test]
fn raw_objects_are_found_at_any_alignment_and_stray_magics_are_not() {
    let inventory = read(&fixture("libraw.so"));
    assert_eq!(counts(&inventory), ["gfx90a:xnack- 1 1", "gfx90a:xnack+ 1 1", "gfx1030 1 1"]);
    assert_eq!(inventory.problems(), []);
}

#[test]
fn every_compressed_form_reads_alone_and_among_others() {
    let plain = bundle("gfx906 gfx1100");
    let forms: Vec<_> =
        (1..=3).flat_map(|version| [ZLIB, ZSTD].map(|method| compressed(&plain, version, method))).collect();
    for form in &forms {
        let inventory = read(form);
        assert_eq!((counts(&inventory), inventory.problems()), (counts(&read(&plain)), &[][..]));
        assert_eq!(inventory.binaries()[0].bundles[0].size, form.len() as u64);
    }
    for file in [library(&forms), forms.concat()] {
        let inventory = read(&file);
        assert_eq!(
            (counts(&inventory), inventory.problems()),
            (vec!["gfx906 6 6".to_owned(), "gfx1100 6 6".to_owned()], &[][..])
        );
    }
}

#[test]
fn magics_inside_a_compressed_stream_are_not_believed() {
    // A zstd frame of one raw block shows its contents as they are.
    let plain = bundle("gfx1030");
    let length = u32::try_from(plain.len()).unwrap();
    let frame =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0xa0][..], &length.to_le_bytes(), &(length << 3 | 1).to_le_bytes()[..3], &plain]
            .concat();
    for version in 1..=3 {
        let stored = crate::synth::compressed_header(version, ZSTD, length.into(), &frame);
        assert_eq!(counts(&read(&library(&[stored.clone(), stored]))), ["gfx1030 2 2"]);
    }
}

#[test]
fn a_magic_is_found_wherever_a_chunk_ends() {
    for padding in (256 << 10) - 600..(256 << 10) - 480 {
        let data = [vec![0xcc; padding], bundle("gfx1030")].concat();
        assert_eq!(counts(&read(&host_elf(3, &[(".rodata", &data)]))), ["gfx1030 1 1"], "{padding}");
    }
}

#[test]
fn entries_need_not_be_in_order_and_may_share_a_payload() {
    let mut plain = labelled(&[
        ("hipv4-amdgcn-amd-amdhsa--gfx1030", object("gfx1030")),
        ("hipv4-amdgcn-amd-amdhsa--gfx1100", object("gfx1100")),
    ]);
    let rows = [0, 1].map(|nth| crate::synth::position(&plain, b"hipv4", nth) - 24);
    let (first, second) = (plain[rows[0]..][..56].to_vec(), plain[rows[1]..][..56].to_vec());
    plain = patched(&patched(&plain, rows[0], &second), rows[1], &first);
    assert_eq!(
        read(&plain).binaries()[0].all_code_objects().map(|object| object.target.to_string()).collect::<Vec<_>>(),
        ["gfx1100", "gfx1030"]
    );
    let shared = read(&patched(&plain, rows[0], &first[..16])).binaries()[0].bundles[0].clone();
    assert_eq!(shared.code_objects().map(|object| object.target.processor()).collect::<Vec<_>>(), ["gfx1030"; 2]);
}

/// A file of zeros, with some bytes far into it. It counts how much is read.
struct Sparse {
    pieces: Vec<(u64, Vec<u8>)>,
    read: AtomicU64,
}

impl Source for Sparse {
    fn size(&self) -> u64 {
        self.pieces.iter().map(|(at, bytes)| at + bytes.len() as u64).max().unwrap()
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read.fetch_add(buffer.len() as u64, Relaxed);
        for (position, byte) in (offset..).zip(buffer) {
            let stored =
                self.pieces.iter().find_map(|(at, bytes)| bytes.get(usize::try_from(position.checked_sub(*at)?).ok()?));
            *byte = stored.copied().unwrap_or(0);
        }
        Ok(())
    }
}

#[test]
fn an_entry_past_4_gib_is_read_without_what_lies_between() {
    let (far, table) = (5 << 30, bundle("gfx1030")[..256].to_vec());
    let table = patched(&table, crate::synth::position(&table, b"hipv4", 0) - 24, &u64::to_le_bytes(far));
    let source = Sparse { pieces: vec![(0, table), (far, object("gfx1030"))], read: 0.into() };
    let inventory = Reader::new().read("input", &source);
    assert_eq!(
        (inventory.binaries()[0].bundles[0].entries[1].offset, counts(&inventory)),
        (far, vec!["gfx1030 1 1".to_owned()])
    );
    assert!(source.read.into_inner() < 1 << 20);
}

#[derive(Default)]
struct Tally([AtomicU64; 2]);

impl Observer for Tally {
    fn advanced(&self, bytes: u64) {
        self.0[0].fetch_add(bytes, Relaxed);
    }

    fn found(&self, _: &CodeObject) {
        self.0[1].fetch_add(1, Relaxed);
    }
}

#[test]
fn progress_adds_up_to_the_size_and_reports_each_object() {
    let (bytes, tally) = (fixture("libgeneric.so"), Tally::default());
    let reader = Reader::new().observed_by(&tally);
    let objects = reader.read("file", &bytes).summary().code_objects
        + reader.read_stream("pipe", &bytes[..]).summary().code_objects;
    assert_eq!(tally.0.each_ref().map(|count| count.load(Relaxed)), [2 * bytes.len() as u64, objects]);
}
