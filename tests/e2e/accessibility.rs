//! axe-core over the views that need no server. The tests of the others call `review` as they pass through them.

use crate::browser::Page;
use crate::support::fixture;

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn the_views_before_any_file_are_accessible() {
    let page = Page::open("");
    for (name, query) in [
        ("empty", ""),
        ("mistyped", "?gpu=7900xtz"),
        ("explain", "?view=explain&error=98"),
        ("targets", "?view=targets"),
        ("sign-in", "?view=host"),
    ] {
        page.visit(query);
        page.review(name);
    }
    page.eval("$('main').append(document.createElement('button'))");
    assert!(page.serious_violations().to_string().contains("button-name"), "axe-core missed a planted fault");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn the_answers_are_accessible() {
    let page = Page::open("?gpu=gfx1031,gfx1100,gfx1201&expect-targets=gfx1100");
    page.choose(&fixture("libuneven.so"));
    page.text(".verdict");
    page.eval("$$('details').forEach(fold => fold.open = true)");
    page.review("verdicts");
    page.click(".cell[data-gpu=gfx1030]");
    page.wait_for("dialog[open] .steps");
    page.review("steps");

    page.visit("?detail=releases");
    page.choose(&fixture("libradeon.so"));
    page.text("[data-rocm]");
    page.review("releases");
}
