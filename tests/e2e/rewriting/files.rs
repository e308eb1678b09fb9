//! Nothing is lost: where results go, and what becomes of modes, links and the input.

use serde_json::json;

use super::{Desk, assert_says};
use crate::support::each;

/// A library with a link to it, kernel files for two GPUs, and a file that is none of ours.
const TREE: &str = "mkdir -p tree/lib tree/kernels/{gfx1030,gfx90a} tree/empty; cd tree
    install -m 750 $FIXTURES/libradeon.so lib/libradeon.so.1; ln -s libradeon.so.1 lib/libradeon.so
    cp $FIXTURES/gfx1030.hsaco kernels/gfx1030/k.hsaco; cp $FIXTURES/gfx90a-xnack-off.hsaco kernels/gfx90a/k.hsaco
    echo text >notes.py; touch -d 2020-01-01 notes.py";

#[test]
fn a_dry_run_a_copy_and_a_change_in_place_agree_to_the_byte() {
    let desk = Desk::after(TREE);
    let before = desk.listing(".");
    let dry = desk.json(0, "slim tree --gpu gfx1030 --dry-run");
    assert_eq!(desk.listing("."), before);
    assert_eq!(each(&dry["files"], "path"), json!(["tree/kernels/gfx90a/k.hsaco", "tree/lib/libradeon.so.1"]));
    assert_eq!(each(&dry["files"], "action"), json!(["removed", "rewritten"]));
    assert_eq!(each(&dry["verdicts"], "outcome"), json!(["loads"]));
    for command in ["size", "plan"] {
        assert_eq!(desk.json(0, &format!("{command} tree --gpu gfx1030"))["slimmed"]["new_bytes"], dry["new_bytes"]);
    }

    let total = |folder: &str| desk.sh(&format!("find {folder} -type f -exec cat {{}} + | wc -c")).trim().to_owned();
    let input = desk.listing("tree");
    assert_eq!(desk.json(0, "slim tree/ --gpu gfx1030 --to new/out")["files"], dry["files"]);
    assert_eq!([total("tree"), total("new/out")], [dry["old_bytes"].to_string(), dry["new_bytes"].to_string()]);
    assert_eq!(desk.listing("tree"), input);
    desk.sh(
        "cd new/out; test -d empty -a ! -e kernels/gfx90a -a -L lib/libradeon.so -a ! notes.py -nt ../../tree/notes.py",
    );

    desk.sh("cd tree; gfxfit slim . --gpu gfx1030 --in-place; test $(stat -c %a lib/libradeon.so.1) = 750");
    assert_eq!(desk.listing("tree"), desk.listing("new/out"));
}

#[test]
fn a_cache_and_all_else_outside_the_folder_stay_as_they_are() {
    let desk = Desk::after(TREE);
    desk.sh("mkdir outside; cp -a tree/kernels outside/; cp tree/lib/libradeon.so.1 outside/other.so
        ln tree/lib/libradeon.so.1 outside/cached.so; ln tree/lib/libradeon.so.1 tree/twin.so
        ln -s ../outside/other.so tree/other.so; ln -s ../outside/kernels tree/linked");
    let outside = desk.listing("outside");
    for destination in ["--to out", "--in-place"] {
        assert_says(&desk.json(0, &format!("slim tree --gpu gfx1030 {destination}")), "outside the folder");
        assert_eq!(desk.listing("outside"), outside);
    }
    for folder in ["out", "tree"] {
        desk.sh(&format!("cd {folder}; test twin.so -ef lib/libradeon.so.1 -a -L other.so"));
        assert!(desk.size(&format!("{folder}/twin.so")) < desk.size("outside/cached.so"));
    }
}

#[test]
fn a_link_that_is_given_stays_a_link_to_the_new_file() {
    let desk = Desk::after(TREE);
    let answer = desk.json(0, "slim tree/lib/libradeon.so --gpu gfx1100 --in-place");
    assert!(
        desk.at("tree/lib/libradeon.so").is_symlink() && answer["new_bytes"] == desk.size("tree/lib/libradeon.so.1")
    );
}

#[test]
fn a_place_that_is_taken_or_overlaps_the_input_is_refused() {
    let desk = Desk::after(TREE);
    desk.sh("echo mine >taken; mkdir folder; echo mine >folder/old; ln -s tree alias");
    let before = desk.listing(".");
    let refusals = [
        ("tree/lib/libradeon.so --to taken", "--force"),
        ("tree --to folder", "--force"),
        ("tree --to taken --force", "is a file"),
        ("tree/lib/libradeon.so --to folder --force", "is a folder"),
        ("tree/lib/libradeon.so --to alias/lib/libradeon.so.1 --force", "--in-place"),
        ("tree --to alias/new/../out", "within the input"),
        ("tree/lib --to tree --force", "holds the input"),
        ("tree --to out.tar.gz", "the input's ending"),
        ("tree", "--dry-run"),
        ("tree --in-place --dry-run", "cannot be used with"),
        ("absent --dry-run", "cannot read absent"),
    ];
    for (arguments, why) in refusals {
        let run = desk.run(&format!("slim {arguments} --gpu gfx1030"));
        assert!(run.code == 2 && run.stderr.contains(why), "{arguments}: {}", run.stderr);
    }
    assert_eq!(desk.listing("."), before);
    desk.json(0, "slim tree --gpu gfx1030 --to folder --force");
    desk.sh("test -f folder/notes.py -a ! -e folder/old; test -z \"$(find . -name '.gfxfit*')\"");
}

#[test]
fn nothing_changes_if_a_gpu_would_not_load_it_or_a_part_is_unread() {
    let desk = Desk::after(TREE);
    for (gpus, code) in [("gfx1030,gfx1201", 1), ("gfx1030", 3)] {
        desk.sh(if code == 3 { "head -c 20000 $FIXTURES/libradeon.so >tree/cut.so" } else { "" });
        let before = desk.listing(".");
        for arguments in ["slim tree --in-place", "slim tree --to out", "mend tree --in-place", "mend tree --to out"] {
            assert_says(&desk.json(code, &format!("{arguments} --gpu {gpus}")), "Nothing was written");
        }
        assert_eq!(desk.listing("."), before);
    }
}

#[test]
fn a_full_disk_or_a_kill_leaves_every_file_whole_and_the_next_run_works() {
    let desk = Desk::after(TREE);
    let before = desk.listing(".");
    let limited = |trap: &str, destination: &str| {
        desk.sh(&format!("({trap} ulimit -c 0 -f 8; gfxfit slim tree --gpu gfx1030 {destination}) 2>&1 || echo $?"))
    };
    for destination in ["--in-place", "--to out"] {
        assert!(limited("trap '' XFSZ;", destination).ends_with("File too large (os error 27)\n2\n"));
        assert_eq!(desk.listing("."), before);
    }
    // The same limit's signal kills it in the middle of a write.
    assert!(limited("", "--in-place").ends_with("153\n"));
    desk.sh("cmp tree/lib/libradeon.so $FIXTURES/libradeon.so; ls tree/kernels/gfx90a/k.hsaco tree/lib/.gfxfit*");
    desk.sh("gfxfit slim tree --gpu gfx1030 --in-place; test -z \"$(find . -name '.gfxfit*')\"");
}

#[test]
fn both_xnack_modes_and_what_any_release_would_pick_are_kept() {
    let desk = Desk::after("cp $FIXTURES/{libradeon.so,libgeneric.so} .");
    let left = |arguments: &str| {
        desk.json(0, &format!("slim {arguments} --to out --force"));
        let summary = &desk.json(0, "inspect out")["summary"];
        summary["targets"].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(left("libradeon.so --gpu MI210"), "gfx90a:xnack- gfx90a:xnack+");
    assert_eq!(left("libgeneric.so --gpu gfx1101,gfx1100"), "gfx11-generic");
    assert_eq!(left("libradeon.so --gpu gfx1031 --env HSA_OVERRIDE_GFX_VERSION=10.3.0"), "gfx1030");
}

#[test]
fn bundles_are_compressed_only_for_a_release_that_reads_that() {
    let desk = Desk::after("cp $FIXTURES/libradeon.so .");
    for (release, is_compressed) in [("", false), (" --rocm 6.1", false), (" --rocm 6.3", true)] {
        let answer = desk.json(0, &format!("slim libradeon.so --gpu gfx1030 --compress --to out --force{release}"));
        assert_says(&answer, if is_compressed { "is compressed" } else { "Nothing is compressed" });
        assert_eq!(desk.read("out").windows(4).any(|it| it == b"CCOB"), is_compressed);
    }
}
