//! A package is rewritten as its unpacked folder would be.

use super::{Desk, assert_says};

/// Its names are too long for a plain tar header.
const PACKAGE: &str = r#"long=ops/$(printf 'long%.0s' {1..30}); mkdir -p tree/{ops-1.dist-info,$long/{gfx1030,gfx90a}}; cd tree
    install -m 755 $FIXTURES/libradeon.so ops/_C.so; echo 'print(1)' >ops/ünï.py
    cp $FIXTURES/gfx1030.hsaco $long/gfx1030/k.hsaco; cp $FIXTURES/gfx90a-xnack-off.hsaco $long/gfx90a/k.hsaco
    printf 'Metadata-Version: 2.1\nName: ops\nVersion: 1\n' >ops-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >ops-1.dist-info/WHEEL"#;

/// Writes the record of the folder that it is run in, as the wheel format defines it.
const RECORD: &str = r#"python3 -c '
import base64, hashlib, pathlib
for path in sorted(path for path in pathlib.Path().rglob("*") if path.is_file() and path.name != "RECORD"):
    digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).decode().rstrip("=")
    print(f"{path},sha256={digest},{path.stat().st_size}")
print("ops-1.dist-info/RECORD,,")'"#;

const COMMANDS: [&str; 2] = ["slim {} --gpu gfx1030", "mend {} --gpu gfx1031"];

#[test]
#[ignore = "needs zip and pip: run ./dev test"]
fn a_wheel_gets_a_right_record_and_pip_installs_it() {
    let wheel = "ops-1-py3-none-any.whl";
    for command in COMMANDS {
        let desk =
            Desk::after(&format!("{PACKAGE}; {RECORD} >ops-1.dist-info/RECORD; python3 -m zipfile -c ../{wheel} *"));
        let rewrite = |input: &str, to: &str| desk.json(0, &format!("{} {to}", command.replace("{}", input)));
        let answer = rewrite(wheel, &format!("--to out/{wheel}"));
        assert_eq!(answer["new_bytes"], desk.size(&format!("out/{wheel}")));
        assert_eq!(rewrite(wheel, "--dry-run")["new_bytes"], answer["new_bytes"]);
        rewrite(&format!("out/{wheel}"), "--to again.whl");
        rewrite(wheel, "--in-place");
        rewrite("tree", "--in-place");
        desk.sh(&format!(
            "cmp out/{wheel} again.whl; cmp out/{wheel} {wheel}; unzip -q {wheel} -d unpacked; find unpacked -type d -empty -delete; diff -r tree unpacked
             python3 -m pip install -q --no-index --no-compile --target site {wheel}; diff -r tree/ops site/ops
             test -x site/ops/_C.so; cd unpacked; diff <({RECORD} | sort) <(sort ops-1.dist-info/RECORD)"
        ));
    }
}

#[test]
#[ignore = "needs the compressors: run ./dev test"]
fn a_tar_archive_keeps_its_compression_links_and_attributes() {
    let formats = [("gnu", "tar"), ("posix", "tar.gz"), ("gnu", "tar.xz"), ("posix", "tar.zst"), ("gnu", "tar.bz2")];
    for (index, (format, ending)) in formats.into_iter().enumerate() {
        let command = COMMANDS[index / 2 % 2];
        let desk = Desk::after(&format!(
            "{PACKAGE}; ln ops/_C.so ops/hard.so; ln -s _C.so ops/soft.so; cd ..
             tar -caf in.{ending} --format={format} --owner=alice:7 --mtime=2020-01-01 -C tree ."
        ));
        desk.json(0, &format!("{} --to out.{ending}", command.replace("{}", &format!("in.{ending}"))));
        desk.json(0, &format!("{} --in-place", command.replace("{}", "tree")));
        desk.sh(&format!(
            "cmp -n 2 in.{ending} out.{ending}; mkdir unpacked; tar -xf out.{ending} -C unpacked --no-same-owner
             test unpacked/ops/hard.so -ef unpacked/ops/_C.so; find unpacked -type d -empty -delete
             test -z \"$(tar -tvf out.{ending} | grep -v 'alice/.* 2020-01-01')\""
        ));
        assert_eq!(desk.listing("unpacked"), desk.listing("tree"), "{ending}");
    }
}

#[test]
fn a_name_that_leads_out_of_a_package_stays_a_name() {
    let desk =
        Desk::after("mkdir -p a/b; cp $FIXTURES/libradeon.so a/up.so; cd a/b; tar -cPf in.tar ../up.so; rm ../up.so");
    desk.sh("cd a/b; gfxfit slim in.tar --gpu gfx1030 --to out.tar");
    assert_eq!(desk.sh("find . -type f | sort; tar -tPf a/b/out.tar"), "./a/b/in.tar\n./a/b/out.tar\n../up.so\n");
    assert!(desk.size("a/b/out.tar") < desk.size("a/b/in.tar"));
}

#[test]
#[ignore = "needs zip: run ./dev test"]
fn what_cannot_be_written_is_kept_and_named() {
    let cases = [
        ("ar rc in lib.so", "no packages but"),
        ("tar -cf inner.tar lib.so; tar -cf in inner.tar", "within a package"),
        ("gzip <lib.so >in", "compressed as a whole"),
        ("tar -cf in lib.so; tar -rf in lib.so", "two members of one name"),
        ("mkdir a.dist-info; touch a.dist-info/RECORD.jws; zip -qr in.zip lib.so a.dist-info; mv in.zip in", "signed"),
    ];
    for (script, why) in cases {
        let desk = Desk::after(&format!("cp $FIXTURES/libradeon.so lib.so; {script}"));
        assert_says(&desk.json(0, "slim in --gpu gfx1030 --to out"), why);
        assert_says(&desk.json(1, "mend in --gpu gfx1031 --dry-run"), why);
        desk.sh("cmp in out");
    }
}
