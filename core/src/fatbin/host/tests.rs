//! The facts of host binaries, against readelf's listing of the fixtures and against the real ld.so.

use crate::Reader;
use crate::inventory::{HostDefect, HostFacts, Inventory, OffloadModel};

fn repository_file(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../tests/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(bytes: &[u8]) -> Inventory {
    Reader::new().read("input", &bytes)
}

fn facts(inventory: &Inventory) -> Option<HostFacts> {
    let mut of_binaries = inventory.binaries().iter().map(|binary| &binary.host);
    let host = of_binaries.next().or(inventory.other_files().first().map(|file| &file.host))?;
    host.as_deref().cloned()
}

fn facts_of(name: &str) -> Option<HostFacts> {
    let bytes = repository_file(&format!("fixtures/{name}"));
    assert_eq!(read(&bytes), Reader::new().read_stream("input", &bytes[..]), "{name}");
    facts(&read(&bytes))
}

#[test]
fn a_file_and_a_pipe_give_what_the_linker_was_told() {
    let plain = HostFacts {
        machine: 62,
        soname: Some("libplain.so.1".to_owned()),
        runpath: Some("$ORIGIN/../lib:/opt/rocm/lib".to_owned()),
        ..HostFacts::default()
    };
    let without_versions = |facts| HostFacts { version_needs: Vec::new(), ..facts };
    assert_eq!(facts_of("libplain.so").map(without_versions), Some(plain));
    assert!(facts_of("libexecstack.so").unwrap().executable_stack);
    assert_eq!(facts_of("libfreebsd.so").unwrap().defect, Some(HostDefect::OsAbi(9)));
    assert_eq!(facts_of("libradeon.so.debug"), None);
}

#[test]
fn openmp_is_told_from_hip() {
    let model = |name: &str| read(&repository_file(&format!("fixtures/{name}"))).binaries()[0].offload;
    assert_eq!(
        ["openmp-llvm", "openmp-gcc.xz", "libradeon.so", "libraw.so"].map(model),
        [Some(OffloadModel::LlvmOpenMp), Some(OffloadModel::GccOpenMp), None, None]
    );
}

#[test]
fn mutants_are_refused_as_ld_so_refuses_them() {
    let table = String::from_utf8(repository_file("simgpu/truth/host-mutants.tsv")).unwrap();
    let (mut refused, mut loaded, mut missed, mut overdone) = (0, 0, Vec::new(), Vec::new());
    for row in table.lines().skip(1) {
        let [file, edits, answer] = row.splitn(3, '\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let mut bytes = repository_file(&format!("fixtures/{file}"));
        for (offset, value) in edits.split(' ').filter_map(|edit| edit.split_once('=')) {
            bytes[offset.parse::<usize>().unwrap()] = value.parse().unwrap();
        }
        let inventory = read(&bytes);
        let defect = facts(&inventory).map(|facts| facts.defect);
        let passes = inventory.problems().is_empty() && defect == Some(None);
        if answer == "loaded" {
            loaded += 1;
            overdone.extend((!passes).then(|| format!("{row}\t{defect:?}")));
        } else {
            refused += 1;
            missed.extend(passes.then_some(row));
        }
    }
    println!("passed {} of {refused} refused:\n{}", missed.len(), missed.join("\n"));
    println!("refused {} of {loaded} loaded:\n{}", overdone.len(), overdone.join("\n"));
    assert!(refused >= 100 && missed.len() * 10 <= refused && overdone.len() * 10 <= loaded);
}
