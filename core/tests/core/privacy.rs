//! What may leave the user.

use gfxfit_core::{Inventory, Question, Reader, check};
use words::printable;
use words::privacy::scrubbed;

use crate::support::{assert_mentions, fixture, question};

const FOLDERS: [&str; 11] = [
    "/home/alice/secret/",
    "/Users/Alice Smith/secret/",
    "/Users/Alice O'Smith/Library/Mobile Documents/secret/",
    r"C:\Users\Alice B. Smith\OneDrive - Secret Corp\",
    r"\\?\C:\Users\alice\secret\",
    r"\\secret-server\homes\alice\",
    "/mnt/c/Users/alice/secret/",
    "/scratch/alice//secret/",
    "/root/secret/",
    "~alice/secret/",
    "../../alice/secret/",
];

#[track_caller]
fn assert_anonymous(text: &str) {
    assert!(!["alice", "smith", "secret"].iter().any(|word| text.to_lowercase().contains(word)), "{text}");
}

fn markdown(path: &str, name: &str, question: &Question) -> String {
    let inventory: Inventory = Reader::new().read(path, &fixture(name));
    check(&inventory, question).unwrap().to_markdown()
}

#[test]
fn markdown_names_files_and_not_their_folders() {
    let mut gate = question("gfx1030");
    gate.expect_targets = Some("gfx942".to_owned());
    for folder in FOLDERS {
        let cases = [
            ("libradeon.so", &gate, "libradeon.so: 2 bundles without gfx942"),
            ("unlinked.o", &question("gfx1030"), "ld.lld"),
            ("launch-v4.bundle", &question("gfx1030 hsa"), "extract"),
        ];
        for (name, question, phrase) in cases {
            let markdown = markdown(&format!("{folder}{name}"), name, question);
            assert_mentions(&markdown, &[phrase, name]);
            assert_anonymous(&markdown);
        }
    }
    let linking = markdown("/home/alice/unlinked.o", "unlinked.o", &question("gfx1030"));
    assert_mentions(&linking, &[" unlinked.o -o unlinked.o.hsaco"]);
}

#[test]
fn a_home_folder_is_not_called_by_its_users_name() {
    let read = |path| Reader::new().read(path, &fixture("libradeon.so"));
    let inventory: Inventory = ["/home/alice/a.so", "/home/alice/b.so"].map(read).into_iter().collect();
    assert_anonymous(&check(&inventory, &question("gfx1030,gfx906")).unwrap().to_markdown());
}

#[test]
fn addresses_and_serial_numbers_go_and_what_every_machine_has_stays() {
    let texts = [
        ("No answer from https://gpu.corp:7430/: refused.", "No answer from (a URL): refused."),
        ("pool@10.1.2.3 and pool@fd00::1", "pool@… and pool@…"),
        ("ROCR_VISIBLE_DEVICES=GPU-4b2c1a9f8e7d6c5b", "ROCR_VISIBLE_DEVICES=GPU-…"),
        ("A=/opt/rocm/lib:/data/alice/lib64, in /home/alice", "A=/opt/rocm/lib:lib64, in ~"),
        ("/tmp/alice/image.tar!home/alice/a.so", "image.tar!home/…/a.so"),
        ("/data/alice/a.so and lib/b.so differ", "a.so and lib/b.so differ"),
    ];
    for (text, expected) in texts {
        assert_eq!(scrubbed(text), expected);
    }
    for text in ["`cat /opt/rocm/.info/version`", "/dev/kfd", "a.whl!lib/b.so", "operator/(a, b) and x / y", "f@plt"] {
        assert_eq!(scrubbed(text), text);
    }
}

#[test]
fn invisible_characters_are_spelled_out() {
    let name = "a\u{202e}b\u{2028}c\u{200f}d\u{85}e\u{e0041}.o";
    assert_eq!(printable(name), r"a\u{202e}b\u{2028}c\u{200f}d\u{85}e\u{e0041}.o");
    let markdown = markdown(name, "unlinked.o", &question("gfx1030"));
    assert_mentions(&markdown, &["ld.lld", "u{202e}"]);
    assert!(!markdown.contains(['\u{202e}', '\u{2028}', '\u{200f}', '\u{85}', '\u{e0041}']), "{markdown}");
}
