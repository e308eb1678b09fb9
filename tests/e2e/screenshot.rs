//! Takes the README's picture. `./dev screenshot` runs it.

use crate::browser::Page;
use crate::support::{fixture, in_repository};

#[test]
#[ignore = "rewrites docs/page.png: run ./dev screenshot"]
fn readme() {
    let page = Page::open("?gpu=RX 6700 XT");
    page.resize(1180, 760);
    page.choose(&fixture("libradeon.so"));
    assert!(page.text(".verdict").contains("HSA_OVERRIDE_GFX_VERSION"));
    page.eval("document.documentElement.style.scrollbarWidth = 'none'");
    std::fs::write(in_repository("docs/page.png"), page.screenshot()).unwrap();
}
