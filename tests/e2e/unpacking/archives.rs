//! Archives that no random tree gives: appended to, split, behind a stub, or from an odd writer.

use super::Bench;
use crate::support::fixture;

#[test]
fn a_second_read_takes_the_copy_that_was_judged() {
    let bench = Bench::new();
    let [old, new] = ["spills-0.hsaco", "spills-1.hsaco"].map(|name| fixture(name).display().to_string());
    bench.shell(&format!(
        "mkdir out && cp '{old}' out/a.hsaco && tar -cf twice.tar -C out .
        cp '{new}' out/a.hsaco && tar -rf twice.tar -C out ."
    ));
    bench.assert_same("twice.tar", "twice.tar!", "out", &[]);
    for (command, field) in [("kernels", "kernels"), ("size", "binaries")] {
        let answer = |input| bench.run(&[command, input], b"")[field].to_string();
        assert_eq!(answer("twice.tar").replace("twice.tar!", "out/"), answer("out"), "{command}");
        assert!(answer("out").contains("out/a.hsaco"), "{command}");
    }
}

#[test]
#[ignore = "needs the packaging tools: run ./dev test"]
fn a_zip_is_what_its_directory_says() {
    let bench = Bench::new();
    bench.shell(
        r#"python3 -W ignore - <<'END'
import zipfile
with zipfile.ZipFile("twice.zip", "w") as twice:
    twice.write("bad.so", "a.so")
    twice.write("good.so", "a.so")
with zipfile.ZipFile("dropped.zip", "w") as dropped:
    dropped.write("bad.so")
    dropped.write("good.so")
    del dropped.filelist[0]
END
        zip -q bad.zip bad.so && zip -q good.zip good.so && cat bad.zip good.zip >joined.zip
        for name in twice dropped joined; do unzip -qo $name.zip -d $name || [ $? = 1 ]; done
        tar -czf nested.tar.gz twice.zip"#,
    );
    for name in ["twice", "dropped", "joined"] {
        bench.assert_same(&format!("{name}.zip"), &format!("{name}.zip!"), name, &[]);
        assert_eq!(bench.outcome(&format!("{name}.zip"), &[]), "loads");
    }
    bench.assert_same("nested.tar.gz", "nested.tar.gz!twice.zip!", "twice", &[]);
}

#[test]
#[ignore = "needs the packaging tools: run ./dev test"]
fn no_part_of_a_split_archive_loads() {
    let bench = Bench::new();
    bench.shell(
        "for n in {1..12}; do cp good.so $n.so; done
        zip -q0 -s 64k split.zip ?.so ??.so
        tar -cM -L 20 -f 1.tar -f 2.tar 1.so 2.so",
    );
    for part in ["split.z01", "split.z02", "split.zip"] {
        assert!(bench.problems(part).contains("one part of a split"), "{part}: {}", bench.problems(part));
    }
    for part in ["split.z01", "split.z02", "split.zip", "1.tar", "2.tar"] {
        assert_eq!(bench.outcome(part, &[]), "unknown", "{part}");
    }
}

#[test]
#[ignore = "needs the packaging tools: run ./dev test"]
fn an_archive_behind_a_stub_is_read_or_named() {
    let bench = Bench::new();
    bench.shell(
        r#"mkdir app && cp bad.so app && echo 'print()' >app/__main__.py
        python3 -m zipapp app -c -p '/usr/bin/env python3' -o app.pyz
        (cd app && zip -q ../app.zip *) && cat "$(command -v unzipsfx)" app.zip >sfx && zip -qA sfx
        for method in gzip bzip2 xz zstd nocomp base64; do makeself -q --$method app $method.run demo true; done
        cp gzip.run appended.run && makeself -q --append app appended.run
        mksquashfs app app.squashfs -quiet -no-progress && cat "$(command -v unzipsfx)" app.squashfs >app.AppImage
        (echo '#!/bin/sh' && echo exit && cat /bin/true app.zip && echo) >installer.sh
        cat <(head -c 100000 /dev/zero) app.zip >after-data
        cat <(printf 'JM\1\0') app.zip >app.jmod
        (echo '#!/bin/bash' && echo 'base64 -d <<E | tar xz' && tar cz app | base64 && echo E) >heredoc.sh
        (echo '#!/bin/sh' && echo "DATA=$(base64 -w0 app.zip)") >variable.sh
        gzip -k bad.so && bsdtar --format iso9660 -cf disk.iso bad.so.gz
        mkdir root && cp bad.so.gz root && /sbin/mkfs.ext4 -q -d root disk.ext4 1M
        lzma -k bad.so"#,
    );
    for name in
        ["app.pyz", "app.jmod", "sfx", "gzip.run", "bzip2.run", "xz.run", "zstd.run", "nocomp.run", "appended.run"]
    {
        bench.assert_same(name, &format!("{name}!"), "app", &[]);
    }
    assert_eq!(bench.outcome("bad.so.lzma", &["good.so"]), "partial");
    for name in [
        "base64.run",
        "app.AppImage",
        "installer.sh",
        "after-data",
        "heredoc.sh",
        "variable.sh",
        "disk.iso",
        "disk.ext4",
    ] {
        assert!(bench.problems(name).contains("unsupported"), "{name}");
        assert_eq!(bench.outcome(name, &["good.so"]), "unknown", "{name}");
    }
}

#[test]
#[ignore = "needs the packaging tools: run ./dev test"]
fn a_link_s_name_counts_for_the_globs() {
    let bench = Bench::new();
    bench.shell(
        "mkdir -p tree/{a-tests,lib,opt/rocm-7/lib} && cd tree && cp ../good.so lib/liba.so
        cp ../bad.so a-tests/hard && ln a-tests/hard lib/hard
        cp ../bad.so lib/libb.so.1 && ln -s libb.so.1 lib/libb.so
        cp ../bad.so opt/rocm-7/lib/c && ln -s rocm-7 opt/rocm
        tar --sort=name -cf ../tree.tar .",
    );
    for input in ["tree", "tree.tar"] {
        for (globs, outcome) in [
            ("--exclude=a-tests --exclude=libb* --exclude=opt", "partial"),
            ("--include=*.so", "partial"),
            ("--include=opt/rocm/lib", "fails"),
            ("--exclude=hard --exclude=libb* --exclude=rocm-7", "loads"),
        ] {
            assert_eq!(bench.outcome(input, &globs.split(' ').collect::<Vec<_>>()), outcome, "{input} {globs}");
        }
    }
}

#[test]
#[ignore = "needs the packaging tools: run ./dev test"]
fn an_odd_tar_is_what_gnu_tar_unpacks() {
    let bench = Bench::new();
    bench.shell(
        r#"python3 - <<'END'
import tarfile
def member(name, data=b"", format=tarfile.GNU_FORMAT, **fields):
    info = tarfile.TarInfo(name)
    for field, value in {"size": len(data), "mode": 0o755, **fields}.items():
        setattr(info, field, value)
    return info.tobuf(format) + data + bytes(-len(data) % 512)
good, bad = (open(name, "rb").read() for name in ["good.so", "bad.so"])
first, last, end = member("a.so", good), member("b.so", bad), bytes(1024)
records = {"comment": "two\nlines", "path": "lib/named.so"}
for name, tar in {
    "link": first + member("link", type=tarfile.LNKTYPE, linkname="a.so", size=13824) + last + end,
    "symlink": first + member("link", type=tarfile.SYMTYPE, linkname="a.so", size=13824) + last + end,
    "folder": first + member("folder", type=tarfile.DIRTYPE, size=13824) + last + end,
    "pax": first + member("a.so", bad, tarfile.PAX_FORMAT, pax_headers=records) + end,
    "unknown": first + member("b.so", bad, type=b"Z") + end,
    "endless": first + last,
    "checksum": b"x" + first[1:] + end,
    "blank": first + bytes(512) + last + end,
}.items():
    open(name + ".tar", "wb").write(tar)
END
        tar -V label -cf label.tar good.so bad.so
        cp good.so $'\xe8.so' && cp bad.so $'\xe9.so' && tar -cf latin.tar $'\xe9.so' $'\xe8.so'
        for name in link symlink folder pax unknown endless label; do mkdir $name && tar -xf $name.tar -C $name; done
        zstd -q --long=31 <label.tar >long.tar.zst
        xz --lzma2=dict=384MiB,mf=hc3 <label.tar >long.tar.xz"#,
    );
    for name in ["link", "symlink", "folder", "pax", "unknown", "endless", "label"] {
        bench.assert_same(&format!("{name}.tar"), &format!("{name}.tar!"), name, &[]);
    }
    assert_eq!(bench.outcome("latin.tar", &[]), "partial");
    for (name, kind) in [
        ("checksum.tar", "damaged"),
        ("blank.tar", "damaged"),
        ("long.tar.zst", "too-large"),
        ("long.tar.xz", "too-large"),
    ] {
        assert!(bench.problems(name).contains(kind), "{name}: {}", bench.problems(name));
    }
}
