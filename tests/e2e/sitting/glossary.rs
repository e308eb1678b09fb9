//! From a term to the glossary, and back.

use serde_json::json;

use crate::browser::{ENTER, Page};
use crate::support::fixture;

#[track_caller]
fn assert_links_once(page: &Page, card: &str, wanted: &[&str]) {
    page.wait_for(&format!("{card} .term"));
    let linked = page.eval(&format!("$$('{card} .term').map(link => new URL(link.href).searchParams.get('term'))"));
    let linked: Vec<String> = serde_json::from_value(linked).unwrap();
    let times = |term: &str| linked.iter().filter(|other| *other == term).count();
    assert!(linked.iter().map(String::as_str).chain(wanted.iter().copied()).all(|term| times(term) == 1), "{linked:?}");
}

/// By the keyboard alone.
#[track_caller]
fn look_up(page: &Page, card: &str, term: &str) {
    page.type_into(&format!("{card} a[href='?term={term}']"), ENTER);
    page.wait_until(&format!("location.search == '?term={term}' && document.activeElement.id == 'term-{term}'"));
    page.wait_until("(box => box.top >= 0 && box.bottom <= innerHeight)($('[aria-current]').getBoundingClientRect())");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_term_leads_to_its_meaning_and_back_to_the_same_work() {
    let page = Page::open("?gpu=gfx1100&rocm=6.3");
    page.choose(&fixture("libgeneric.so"));
    let verdict = page.text(".verdict");
    assert_links_once(&page, ".verdict", &["bundle", "target"]);
    assert_links_once(&page, "#contents", &["code-object", "target", "generic", "bundle"]);
    page.review("terms");

    look_up(&page, ".verdict", "bundle");
    assert!(page.text("[aria-current]").contains("packed together"));
    page.review("glossary");
    page.resize(360, 700);
    assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    page.resize(1240, 900);
    page.eval("history.back()");
    assert_eq!((page.text(".verdict"), page.eval("$('#gpu').value")), (verdict, json!("gfx1100")));

    page.click(".cell[data-gpu=gfx1030]");
    look_up(&page, "dialog[open]", "bundle");
    page.eval("history.back()");
    page.click("dialog[open] header button");
    page.wait_until("!$('dialog')");

    page.switch_to("Kernels");
    page.type_into("#filter", "e");
    assert_links_once(&page, "#kernels > p", &["occupancy", "spill", "vgpr", "lds", "scratch"]);
    page.text("#kernel-list");
    page.review("kernel-terms");
    look_up(&page, "#kernels", "occupancy");
    page.eval("history.back()");
    page.wait_until("$('#filter')?.value == 'e'");

    page.switch_to("Glossary");
    page.wait_until("location.search == '?view=glossary' && !$('[aria-current]')");
    page.visit("?term=xnack");
    page.wait_until("document.activeElement.id == 'term-xnack'");
}
