//! Instructions in the page: a listing, two side by side, and the answers that rest on them.

use serde_json::json;

use crate::browser::Page;
use crate::support::{fixture, run, text};

const CHOSEN: &str = "$('.instructions [aria-selected=true]')?.innerText";
const ENTER: &str = "\u{e007}";

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_kernel_opens_its_instructions_to_scroll_search_and_follow() {
    let page = Page::open("?tab=kernels");
    page.choose(&fixture("instructions/advice.bundle"));
    page.wait_until("$('#kernel-detail h2')?.innerText.startsWith('unbounded')");
    page.click("#show-code");
    let listed = run(&["disasm", "instructions/advice.bundle", "--filter=unbounded", "--json"]).json();
    let lines = listed["functions"][0]["instructions"].as_array().unwrap().len();
    page.wait_until(&format!("$('.instructions')?.ariaRowCount == {lines} && $('.instructions .row')"));
    assert!(lines > 700 && page.eval("$$('.instructions .row').length").as_u64() < Some(100));

    page.click(".mix [data-class=scratch]");
    page.wait_until(&format!("{CHOSEN}?.includes('scratch') && $('[data-steps=match]').innerText.startsWith('1 of')"));
    page.type_into("#code-search", ENTER);
    page.wait_until("$('[data-steps=match]').innerText.startsWith('2 of')");
    page.review("instructions");
    page.paste("#code-search", "S_ENDPGM");
    page.wait_until(&format!("{CHOSEN}?.includes('s_endpgm')"));

    page.eval("history.back()");
    page.wait_until("!$('dialog') && location.search == '?tab=kernels'");
    page.choose(&fixture("instructions/slow.bundle"));
    page.switch_to("Kernels");
    page.type_into("#filter", "accumulate");
    page.wait_until("$('#kernel-detail h2')?.innerText.startsWith('accumulate')");
    page.click("#show-code");
    page.click(".instructions .branch");
    page.wait_until(&format!("{CHOSEN}?.includes('.L1') && $('.instructions [aria-selected=true] .loop')"));
    page.click("dialog form button");
    page.wait_until("!$('dialog') && document.activeElement.id == 'show-code'");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_changed_kernel_shows_both_listings() {
    let page = Page::open("?tab=compare");
    page.choose(&fixture("instructions/slow.bundle"));
    page.type_into("#other", text(&fixture("instructions/fast.bundle")));
    page.wait_until("$('#compare h2')?.innerText.includes('3 kernels lost matrix, dot or atomic instructions')");
    page.type_into("#change-filter", "multiply");
    page.wait_until("$$('.changes .row').length == 1");
    page.click(".changes .row");
    page.click("#show-code");
    assert_eq!(page.text(".mix [data-class=matrix] .number"), "1 → 0");
    page.click(".mix [data-class=matrix]");
    page.wait_until("$('.instructions [aria-selected=true] .removed')?.innerText.includes('v_mfma')");
    page.review("side-by-side");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn an_override_and_a_generic_target_are_judged_by_the_instructions() {
    let page = Page::open("?gpu=gfx1151&rocm=7.0");
    page.choose(&fixture("instructions/plain.bundle"));
    let checked = run(&["check", "instructions/plain.bundle", "--gpu=gfx1151", "--rocm=7.0", "--json"]).json();
    let fix = &checked["verdicts"][0]["fixes"][0];
    page.wait_until(&format!("!$('#auditing') && $('.verdict')?.innerText.includes({})", json!(fix["message"])));
    page.review("audited");
    page.choose(&fixture("instructions/sampling.bundle"));
    page.wait_until("$('.verdict')?.innerText.includes('uses image_sample')");

    page.visit("?gpu=gfx1100,gfx1151");
    page.choose(&fixture("instructions/scalar-float.bundle"));
    page.wait_for(".verdict");
    page.switch_to("Plan a build");
    page.wait_until("$('#plan .generic')?.innerText.includes('s_add_f32, which gfx11-generic lacks')");
}
