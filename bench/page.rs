//! The page beside the command.

use std::fs;
use std::process::Command;

use crate::browser::Page;
use crate::commands::{INSPECT, costs};
use crate::released::library;
use crate::{median, peak_megabytes};

const RUNS: usize = 3;

/// Notes, in milliseconds from the choice of the file, when the first targets and the coverage are on the page.
const STOPWATCH: &str = "void (
    window.times = {},
    addEventListener('change', () => window.chosen = performance.now(), true),
    new MutationObserver(() => {
        if ($('.targets')) times.first ??= performance.now() - chosen;
        if ($('#coverage')) times.done ??= performance.now() - chosen;
    }).observe(document.body, {childList: true, subtree: true}))";

pub(crate) const LONGEST_TASK: &str = "void (
    window.longest = 0,
    new PerformanceObserver(list => list.getEntries().forEach(task => longest = Math.max(longest, task.duration)))
        .observe({type: 'longtask'}))";

/// Since [`LONGEST_TASK`] was run.
pub(crate) fn longest_task(page: &Page) -> String {
    task_length(page.eval("longest").as_f64().unwrap())
}

/// The browser reports no shorter ones.
fn task_length(milliseconds: f64) -> String {
    if milliseconds > 0.0 { format!("{milliseconds:.0} ms") } else { "under 50 ms".to_owned() }
}

pub(crate) fn table() {
    println!(
        "| In the page | First targets | Done | Ratio to the command | Longest main-thread task | Memory of the tab |"
    );
    println!("| --- | --- | --- | --- | --- | --- |");
    for (name, input) in
        [("librocsparse.so", library("librocsparse0")), ("the library in jax-rocm10-pjrt", library("jax_rocm10"))]
    {
        let [command] = costs([(INSPECT, &input)]);
        let run = |_| {
            let page = Page::open("");
            page.eval(STOPWATCH);
            page.eval(LONGEST_TASK);
            page.choose(&input);
            // Polling would compete with the worker.
            let times = page.eval("new Promise(resolve => setInterval(() => times.done && resolve(times), 500))");
            let [first, done] = ["first", "done"].map(|name| times[name].as_f64().unwrap());
            [first / 1e3, done / 1e3, page.eval("longest").as_f64().unwrap(), renderer_megabytes(&page)]
        };
        let runs: Vec<[f64; 4]> = (0..RUNS).map(run).collect();
        let [first, done] = [0, 1].map(|index| median(runs.iter().map(|run| run[index])));
        let [task, memory] = [2, 3].map(|index| runs.iter().map(|run| run[index]).fold(0.0, f64::max));
        let task = task_length(task);
        println!("| {name} | {first:.2} s | {done:.2} s | {:.1} | {task} | {memory:.0} MB |", done / command.seconds);
    }

    let (_server, url) = crate::support::serve(&[]);
    let size = |script: &str| {
        let of = |file| Command::new("sh").args(["-c", script, &format!("{url}{file}")]).output().unwrap().stdout.len();
        ["gfxfit_bg.wasm", "gfxfit.js", "page.js", "worker.js"].map(of).iter().sum::<usize>() / 1000
    };
    let (gzipped, served) =
        (size("curl -sf --noproxy '*' $0 | gzip -9"), size("curl -sf --noproxy '*' -H 'Accept-Encoding: br' $0"));
    println!("\nThe page's wasm and scripts are {gzipped} kB after `gzip -9`, and {served} kB as served, in Brotli.");
}

/// The highest peak resident memory of the browser's renderers.
pub(crate) fn renderer_megabytes(page: &Page) -> f64 {
    let is_renderer = |process: &u32| {
        fs::read_to_string(format!("/proc/{process}/cmdline")).is_ok_and(|line| line.contains("--type=renderer"))
    };
    page.driver.descendants().into_iter().filter(is_renderer).map(peak_megabytes).fold(0.0, f64::max)
}
