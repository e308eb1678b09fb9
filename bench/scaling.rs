//! What ten times the input costs.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::commands::costs;
use crate::support::fixture;

const CHECK: &[&str] = &[env!("CARGO_BIN_EXE_gfxfit"), "check", "--gpu=gfx1100"];
const FEW: usize = 5000;

type Maker = fn(&Path, usize);

pub(crate) fn table() {
    println!("| `check` of | 5,000 | 50,000 | Ratio of times |\n| --- | --- | --- | --- |");
    let makers: [(&str, Maker); 2] = [("compressed bundles in a file", bundles), ("libraries in a .tar", members)];
    for (name, make) in makers {
        let folder = tempfile::tempdir().unwrap();
        let [few, many] = [FEW, 10 * FEW].map(|count| {
            let path = folder.path().join(count.to_string());
            make(&path, count);
            path
        });
        let [few, many] = costs([(CHECK, &few), (CHECK, &many)]);
        println!(
            "| {name} | {:.2} s, {:.0} MB | {:.2} s, {:.0} MB | {:.1} |",
            few.seconds,
            few.megabytes,
            many.seconds,
            many.megabytes,
            many.seconds / few.seconds
        );
    }
}

fn bundles(path: &Path, count: usize) {
    fs::write(path, fs::read(fixture("generic-in-compressed.bundle")).unwrap().repeat(count)).unwrap();
}

fn members(path: &Path, count: usize) {
    let folder = path.with_extension("files");
    fs::create_dir(&folder).unwrap();
    (0..count).for_each(|index| _ = fs::copy(fixture("libgeneric.so"), folder.join(format!("lib{index}.so"))).unwrap());
    assert!(Command::new("tar").arg("-cf").arg(path).arg("-C").arg(folder).arg(".").status().unwrap().success());
}
