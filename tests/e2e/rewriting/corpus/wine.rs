//! DLLs under Wine, where a stand-in for HIP shows what each one registers.

use std::fs;

use crate::released::package;
use crate::rewriting::Desk;
use crate::rewriting::bundles::{Entries, bundle_of, each_registered, launchable, only, with_gfx1031};
use crate::support::text;

const ZIG: &str = "python3 -m ziglang cc -target x86_64-windows-gnu -s";
const LOADER: &str = "#include <windows.h>\n#include <fcntl.h>\n#include <io.h>
int main(int count, char **words) { _setmode(1, _O_BINARY); return !LoadLibraryA(words[1]); }";
const REGISTERS: &str = "void __hipRegisterFatBinary(const void *); extern char first[], second[];
int DllMain(void *self, int why, void *_) {
  if (why == 1) __hipRegisterFatBinary(first), __hipRegisterFatBinary(second);
  return 1;
}";

/// A desk with `load.exe`, and a stand-in for HIP and for each library that bitsandbytes imports.
struct Wine(Desk);

impl Wine {
    fn new() -> Self {
        let desk = Desk::new();
        // Wine stands in for any other function, and ends the process if that is called.
        let hip = include_str!("../stand_in.c").to_owned()
            + "void __hipRegisterFunction() {} void __hipUnregisterFatBinary() {}";
        fs::write(desk.at("hip.c"), hip).unwrap();
        fs::write(desk.at("load.c"), LOADER).unwrap();
        desk.sh(&format!(
            "{ZIG} load.c -o load.exe; {ZIG} -shared hip.c -o amdhip64_7.dll -Wl,--out-implib,hip.lib
             for name in hipblas rocblas libhipblaslt; do cp amdhip64_7.dll $name.dll; done"
        ));
        Self(desk)
    }

    fn registered_by(&self, dll: &str) -> Vec<Entries> {
        each_registered(&self.0.bytes_from(&format!(
            "export WINEPREFIX=$PWD/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
             wine load.exe {dll} >registered 2>log </dev/null; wineserver --wait; cat registered"
        )))
    }
}

#[test]
#[ignore = "needs Wine and the corpus: run ./dev test-corpus"]
fn a_slimmed_wheel_registers_the_same_code_for_its_gpu() {
    let (wine, wheel) = (Wine::new(), package("bitsandbytes-0.50"));
    wine.0.json(0, &format!("slim {} --gpu gfx1100,gfx1201 --to small.whl", text(&wheel)));
    wine.0.sh(&format!("unzip -qj {} '*_rocm*.dll' -d old; unzip -qj small.whl '*_rocm*.dll' -d new", text(&wheel)));
    for name in ["rocm72", "rocm714", "rocm715"] {
        let [old, new] =
            ["old", "new"].map(|folder| wine.registered_by(&format!("{folder}/libbitsandbytes_{name}.dll")));
        assert_eq!([old.len(), new[0].len()], [2, 3]);
        assert!(new == Vec::from_iter(old.iter().map(|bundle| only(bundle, &["gfx1100", "gfx1201"]))), "{name}");
    }
}

#[test]
#[ignore = "needs Wine: run ./dev test-corpus"]
fn a_dll_whose_bundles_outgrow_their_place_registers_them_all() {
    let wine = Wine::new();
    let (desk, bundles) = (&wine.0, [launchable(), only(&launchable(), &["gfx1030", "gfx1100"])]);
    let mut assembly = String::new();
    for (name, entries) in ["first", "second"].iter().zip(&bundles) {
        fs::write(desk.at(name), bundle_of(entries)).unwrap();
        assembly += &format!(
            ".section .hip_fatbin,\"dr\"\n.p2align 12\n{name}_bundle: .incbin \"{name}\"\n.byte 0\n\
             .section .hipFatBinSegment,\"dw\"\n.p2align 3\n.globl {name}\n{name}: .long 0x48495046, 1\n.quad {name}_bundle, 0\n"
        );
    }
    fs::write(desk.at("it.s"), assembly).unwrap();
    fs::write(desk.at("it.c"), REGISTERS).unwrap();
    desk.sh(&format!("{ZIG} -shared it.c it.s hip.lib -o it.dll"));
    assert!(wine.registered_by("it.dll") == bundles);

    desk.json(0, "mend it.dll --gpu gfx1031 --in-place");
    assert!(desk.sh("llvm-objdump-22 --section-headers it.dll").contains(".hip_old"));
    let mended = bundles.map(|entries| with_gfx1031(&entries));
    assert!(wine.registered_by("it.dll") == mended);
    desk.json(0, "slim it.dll --gpu gfx1031 --in-place");
    assert!(wine.registered_by("it.dll") == mended.map(|entries| only(&entries, &["gfx1031"])));
}
