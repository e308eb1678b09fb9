//! The page, used as a person would.

use std::fs::{self, File};
use std::io::Write;

use serde_json::{Value, json};

use crate::browser::{ENTER, ESCAPE, Page};
use crate::support::{fixture, in_repository, run, text};

#[track_caller]
fn assert_shows(page: &Page, selector: &str, phrases: &[&str]) {
    let text = page.text(selector);
    for phrase in phrases {
        assert!(text.contains(phrase), "no “{phrase}” in {selector}: {text}");
    }
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_dropped_library_and_a_typed_gpu_give_the_answer_and_a_fix_to_copy() {
    let page = Page::open("");
    page.devtools(
        "Browser.grantPermissions",
        json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] }),
    );
    page.drop_file(&fixture("libradeon.so"));
    assert_shows(&page, "#coverage h2", &["libradeon.so loads on 3 of 32 GPUs"]);
    page.type_into("#gpu", "6700xt");
    assert_shows(
        &page,
        ".verdict[data-gpu=gfx1031][data-outcome=fails]",
        &["RX 6700 XT", "no code for gfx1031", "hipErrorInvalidDeviceFunction"],
    );
    assert_eq!(page.eval("location.search"), "?gpu=6700xt");

    let copied = |button: &str| {
        page.click(button);
        page.wait_until(&format!("$('{button}').innerText == 'Copied'"));
        page.eval("navigator.clipboard.readText()")
    };
    assert_eq!(copied(".fix button"), "export HSA_OVERRIDE_GFX_VERSION=10.3.0");
    assert_eq!(
        copied(".verdict header button"),
        run(&["check", "libradeon.so", "--gpu", "6700xt", "--markdown"]).stdout
    );
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn the_page_and_the_command_agree_on_every_fixture() {
    let page = Page::open("");
    for name in [
        "libradeon.so",
        "libgeneric.so",
        "libuneven.so",
        "libraw.so",
        "generic-in-compressed.bundle",
        "v2.hsaco",
        "spirv.bundle",
    ] {
        page.choose(&fixture(name));
        let report = run(&["check", name, "--json"]).json();
        assert_eq!(page.text("#coverage h2"), report["message"]);
        let expected = report["verdicts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|verdict| (verdict["gpu"].as_str().unwrap().to_owned(), verdict["outcome"].clone()));
        assert_eq!(
            page.eval("Object.fromEntries($$('.cell').map(cell => [cell.dataset.gpu, cell.dataset.outcome]))"),
            Value::Object(expected.collect()),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn nothing_leaves_the_browser() {
    let mut page = Page::open("?gpu=gfx90a:xnack+&rocm=6.3");
    page.choose(&fixture("libradeon.so"));
    assert_shows(&page, ".verdict[data-gpu='gfx90a:xnack+'][data-outcome=loads]", &["with ROCm 6.3"]);
    let fetched = page.eval("performance.getEntriesByType('resource').map(entry => entry.name)");
    assert!(fetched.as_array().unwrap().iter().all(|url| url.as_str().unwrap().starts_with(&page.url)), "{fetched}");
    assert!(!fetched.to_string().contains("/api/"), "{fetched}");
    // The browser is told to talk to nobody else.
    let policy = page.eval("fetch('worker.js').then(response => response.headers.get('content-security-policy'))");
    assert!(policy.as_str().unwrap().starts_with("default-src 'self';"));
    page.server = None;
    page.paste("#gpu", "gfx1201");
    page.wait_for(".verdict[data-gpu=gfx1201][data-outcome=fails]");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_cell_opens_the_loaders_steps_by_keyboard() {
    let page = Page::open("?gpu=MI450&detail=releases");
    page.click(".samples li:last-child button");
    page.wait_for(".verdict[data-gpu=gfx1250][data-outcome=depends]");
    page.type_into("[data-rocm='7.13'][data-outcome=fails]", ENTER);
    assert_shows(&page, "dialog[open] .steps", &["See the GPU", "Read its ISA", "does not know its target"]);
    page.type_into("dialog header button", ESCAPE);
    page.wait_until("!$('dialog') && document.activeElement.dataset.rocm == '7.13'");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_pasted_host_is_judged_with_its_release_and_variables() {
    let page = Page::open("");
    page.paste("#gpu", "7900 xtz");
    assert_shows(&page, "#understood", &["Did you mean"]);
    page.paste("#gpu", &fs::read_to_string(in_repository("tests/pastes/hipinfo.txt")).unwrap());
    assert_shows(&page, "#understood", &["one host with gfx1036, then Radeon RX 9070 XT (gfx1201)"]);
    page.choose(&fixture("libuneven.so"));
    page.wait_for(".verdict[data-gpu=gfx1201][data-outcome=depends]");
    page.click("#rocm [value='7.13']");
    assert_shows(&page, ".verdict[data-gpu=gfx1201][data-outcome=fails]", &["HIP_VISIBLE_DEVICES=1"]);
    page.click(".question summary");
    page.type_into("#env", "HIP_VISIBLE_DEVICES=1");
    page.wait_for(".verdict[data-gpu=gfx1201][data-outcome=loads]");
    assert_eq!(
        page.eval("location.search"),
        "?gpu=gfx1036%2CRX+9070+XT&together=1&rocm=7.13&env=HIP_VISIBLE_DEVICES%3D1"
    );
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn an_error_is_explained_with_no_file_and_then_checked_against_one() {
    let page = Page::open("?view=explain");
    page.paste("#error", &fs::read_to_string(in_repository("tests/pastes/old-log.txt")).unwrap());
    assert_shows(&page, "#causes", &["no code for gfx1102", "export HSA_OVERRIDE_GFX_VERSION=11.0.0"]);
    page.paste("#error", "Cannot find CO in the bundle for ISA: amdgcn-amd-amdhsa--gfx1200");
    assert_shows(&page, "#causes", &["--offload-arch=gfx1200"]);
    page.click("#to-check");
    page.choose(&fixture("libradeon.so"));
    assert_shows(&page, ".answer .notice", &["This input explains the log"]);
    page.visit("?view=targets");
    page.paste("#search", "strix halo");
    page.wait_until("$('#target-lookup h2')?.innerText == 'gfx1151'");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_log_that_is_given_as_a_file_is_explained_with_its_fix_spelled_for_where_it_ran() {
    let page = Page::open("");
    page.type_into("#files", text(&in_repository("tests/logs/ollama-unsupported.txt")));
    assert_shows(&page, "#causes", &["gfx1031", r#"Environment="HSA_OVERRIDE_GFX_VERSION=10.3.0""#]);
    page.visit("");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.txt"), "<img src=x> HIP error: out of memory").unwrap();
    page.drop_file_on("main", &folder.path().join("out.txt"));
    assert_shows(&page, "#causes", &["out of memory"]);
    assert_eq!(page.eval("$$('main img').length"), 0);
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn bad_files_get_a_sentence_and_names_stay_text() {
    let (page, folder) = (Page::open(""), tempfile::tempdir().unwrap());
    let library = fs::read(fixture("libradeon.so")).unwrap();
    for (name, bytes, selector, phrase) in [
        ("empty.so", &[][..], "main", "empty.so is empty."),
        ("<img src=x onerror=alert(1)>.txt", b"hello", "main", "<img src=x onerror=alert(1)>.txt is text"),
        ("cut.so", &library[..20_000], "#contents", "is cut short"),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
        page.choose(&folder.path().join(name));
        assert_shows(&page, selector, &[phrase]);
        assert_eq!(page.eval("$$('main img, [data-outcome=loads]').length"), 0);
    }
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_dropped_folder_is_listed_a_screenful_at_a_time() {
    let (page, folder) = (Page::open(""), tempfile::tempdir().unwrap());
    fs::create_dir(folder.path().join("deep")).unwrap();
    (0..300).for_each(|index| {
        _ = fs::copy(fixture("gfx1030.hsaco"), folder.path().join(format!("deep/{index:03}.hsaco"))).unwrap()
    });
    page.drop_file(folder.path());
    assert_shows(&page, "#contents", &["in 300 of 300 files"]);
    page.wait_for(".windowed.files .row");
    page.eval("$('.windowed').scrollTop = 1e6");
    page.wait_until(
        "$('.windowed').innerText.includes('deep/299.hsaco') && $('.windowed').querySelectorAll('.row').length < 100",
    );
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_long_read_shows_finds_as_they_come_and_can_be_cancelled() {
    let (page, folder) = (Page::open("?gpu=gfx1030"), tempfile::tempdir().unwrap());
    let endless = folder.path().join("endless.bin");
    let mut file = File::create(&endless).unwrap();
    file.write_all(&fs::read(fixture("gfx1030.hsaco")).unwrap()).and_then(|()| file.write_all(b"then a hole")).unwrap();
    file.set_len(64 << 30).unwrap();
    page.choose(&endless);
    page.wait_until("$('main[aria-busy=true] progress')?.value > 0 && $('.targets')?.innerText.includes('gfx1030')");
    page.click(".cancel");
    assert_shows(&page, ".notice", &["cancelled"]);
    assert_eq!(page.eval("[$$('[data-outcome]').length, document.activeElement.matches('.job')]"), json!([0, true]));
    page.choose(&fixture("gfx1030.hsaco"));
    page.wait_for(".verdict[data-outcome=loads]");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn every_view_fits_a_phone() {
    let page = Page::open("");
    page.resize(360, 740);
    for query in ["", "?view=explain&error=98", "?view=targets", "?gpu=gfx1036,gfx1201&together=1", "?detail=releases"]
    {
        page.visit(query);
        if query.contains("gpu") || query.contains("detail") {
            page.choose(&fixture("libuneven.so"));
            page.text("#coverage");
        }
        assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth && innerWidth"), 360, "{query}");
    }
}

#[test]
#[ignore = "needs Chromium: run ./dev test"]
fn the_system_and_the_loader_follow_the_file_until_they_are_chosen() {
    let page = Page::open("?gpu=RX 6800");
    page.choose(&fixture("packages/windows.dll"));
    page.wait_until("$('.verdict')?.innerText.includes('on Windows')");
    page.review("windows");
    page.choose(&fixture("libradeon.so"));
    page.click("#os [value=wsl]");
    page.wait_until("$('.verdict')?.innerText.includes('no override can admit') && location.search.includes('os=wsl')");

    page.visit("?gpu=gfx906&loader-version=14");
    page.choose(&fixture("openmp-gcc.xz"));
    page.wait_until("$('.verdict')?.innerText.includes('Offload data incompatible')");
    page.review("openmp");
}
