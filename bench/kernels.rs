//! Listing kernels, beside LLVM's tools and in the page.

use crate::browser::Page;
use crate::commands::costs;
use crate::page::{LONGEST_TASK, longest_task, renderer_megabytes};
use crate::released::library;

/// It unpacks beside its input, so it gets a link in an empty folder.
const PEER: &str = r#"cd "$(mktemp -d)" && ln -s "$0" in && llvm-objdump-22 --offloading in && llvm-readelf-22 --notes in.*gfx* && rm -r "$PWD""#;

/// Milliseconds from each edit of the filter until the table has its answer.
const FILTERING: &str = "(async () => {
    const times = [], box = $('#filter'), frame = () => new Promise(requestAnimationFrame);
    for (const text of ['f', 'fmha', 'fmha gfx942', 'zzz', 'half', '']) {
        const started = performance.now();
        box.value = text;
        box.dispatchEvent(new InputEvent('input', {bubbles: true}));
        do await frame(); while ($('#kernels').ariaBusy == 'true');
        times.push(performance.now() - started);
    }
    return Math.max(...times);
})()";

/// The longest frame, in milliseconds, while jumping through the whole table.
const SCROLLING: &str = "(async () => {
    const list = $('.kernels');
    let longest = 0, last = await new Promise(requestAnimationFrame);
    for (let step = 1; step <= 200; step++) {
        list.scrollTop = list.scrollHeight * step / 200;
        const now = await new Promise(requestAnimationFrame);
        [longest, last] = [Math.max(longest, now - last), now];
    }
    return longest;
})()";

pub(crate) fn table() {
    let sparse = library("librocsparse0");
    let [theirs, ours] =
        costs([(&["sh", "-c", PEER], &sparse), (&[env!("CARGO_BIN_EXE_gfxfit"), "kernels", "--csv"], &sparse)]);
    println!("| Kernels | Measured | Goal |\n| --- | --- | --- |");
    println!(
        "| librocsparse.so with `llvm-objdump --offloading` and `llvm-readelf --notes` | {:.2} s | |",
        theirs.seconds
    );
    println!(
        "| The same with `kernels --csv` | {:.2} s, {:.1} times as fast | 8 times |",
        ours.seconds,
        theirs.seconds / ours.seconds
    );
    println!("| Its memory | {:.0} MB | 200 MB |", ours.megabytes);

    let page = Page::open("?tab=kernels");
    let started = std::time::Instant::now();
    page.choose(&library("jax_rocm10"));
    page.wait_for("#kernel-detail");
    println!(
        "| In the page, the library of jax-rocm10-pjrt until its table | {:.1} s | |",
        started.elapsed().as_secs_f64()
    );
    page.eval(LONGEST_TASK);
    let [filtering, scrolling] = [FILTERING, SCROLLING].map(|script| page.eval(script).as_f64().unwrap());
    println!("| The slowest of six filters | {filtering:.0} ms | 200 ms |");
    println!("| The longest frame while scrolling through all of it | {scrolling:.0} ms | |");
    println!(
        "| The longest task | {} | |\n| Memory of the tab | {:.0} MB | |",
        longest_task(&page),
        renderer_megabytes(&page)
    );
    page.review("kernels");
}
