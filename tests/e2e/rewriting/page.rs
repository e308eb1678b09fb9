//! The page makes the same files as the command.

use super::Desk;
use crate::browser::Page;

fn made_by(page: &Page, button: &str, name: &str) -> Vec<u8> {
    page.wait_for(button);
    page.click(button);
    page.wait_for("#download-rewritten");
    page.click("#download-rewritten");
    page.downloaded(name)
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_library_and_a_wheel_are_made_smaller_or_made_to_load() {
    let desk = Desk::after(
        "mkdir -p ops ops-1.dist-info; cp $FIXTURES/libradeon.so ops/_C.so; cp ops/_C.so lib.so; cp lib.so packed.so
         echo ops/_C.so,, >ops-1.dist-info/RECORD; zip -qr ops.whl ops ops-1.dist-info",
    );
    let by_command = |arguments: &str| desk.bytes_from(&format!("gfxfit {arguments} --to out --force >&2; cat out"));
    let page = Page::open("?gpu=gfx1031&rocm=6.3");
    page.choose(&desk.at("lib.so"));
    assert!(made_by(&page, "#mend", "lib.so") == by_command("mend lib.so --gpu gfx1031 --rocm 6.3"));
    assert!(page.text("#rewritten").contains("AMD does not support"));
    page.review("mended");

    // A result is only for the question that it answered.
    page.paste("#gpu", "gfx1201");
    page.wait_until("$('#mend') && !$('#rewritten') && $('#answer').innerText.includes('gfx1201')");
    page.click("#mend");
    page.wait_until("$('#rewritten')?.innerText.includes('cannot be mended') && !$('#download-rewritten')");

    page.paste("#gpu", "gfx1100");
    page.choose(&desk.at("ops.whl"));
    page.wait_until("$('#answer')?.innerText.includes('ops.whl')");
    assert!(made_by(&page, "#slim", "ops.whl") == by_command("slim ops.whl --gpu gfx1100 --rocm 6.3"));
    page.review("slimmed");

    page.choose(&desk.at("packed.so"));
    page.wait_until("$('#answer')?.innerText.includes('packed.so')");
    page.switch_to("Size");
    page.click("#compress");
    assert!(made_by(&page, "#slim", "packed.so") == by_command("slim packed.so --gpu gfx1100 --rocm 6.3 --compress"));
}
