//! The page beside the command.

use std::fs;
use std::process::Command;

use crate::browser::Page;
use crate::commands::{INSPECT, costs};
use crate::median;
use crate::released::library;

const RUNS: usize = 3;

/// Notes, in milliseconds from the choice of the file, when the first targets and the coverage are on the page.
const STOPWATCH: &str = "void (
    window.times = {task: 0},
    new PerformanceObserver(list => list.getEntries().forEach(task => times.task = Math.max(times.task, task.duration)))
        .observe({type: 'longtask'}),
    addEventListener('change', () => window.chosen = performance.now(), true),
    new MutationObserver(() => {
        if ($('.targets')) times.first ??= performance.now() - chosen;
        if ($('#coverage')) times.done ??= performance.now() - chosen;
    }).observe(document.body, {childList: true, subtree: true}))";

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
            page.choose(&input);
            // Polling would compete with the worker.
            let times = page.eval("new Promise(resolve => setInterval(() => times.done && resolve(times), 500))");
            let [first, done, task] = ["first", "done", "task"].map(|name| times[name].as_f64().unwrap());
            [first / 1e3, done / 1e3, task, renderer_megabytes(page.driver.0.id())]
        };
        let runs: Vec<[f64; 4]> = (0..RUNS).map(run).collect();
        let [first, done] = [0, 1].map(|index| median(runs.iter().map(|run| run[index])));
        let [task, memory] = [2, 3].map(|index| runs.iter().map(|run| run[index]).fold(0.0, f64::max));
        // The browser reports no shorter ones.
        let task = if task > 0.0 { format!("{task:.0} ms") } else { "under 50 ms".to_owned() };
        println!("| {name} | {first:.2} s | {done:.2} s | {:.1} | {task} | {memory:.0} MB |", done / command.seconds);
    }

    let (_server, url) = crate::support::serve(&[]);
    let gzipped = |file: &str| {
        let script = "curl -sf --noproxy '*' $0 | gzip -9";
        Command::new("sh").args(["-c", script, &format!("{url}{file}")]).output().unwrap().stdout.len()
    };
    let bytes: usize = ["gfxfit_bg.wasm", "gfxfit.js", "page.js", "worker.js"].map(gzipped).iter().sum();
    println!("\nThe page's wasm and scripts are {} kB after `gzip -9`.", bytes / 1000);
}

/// The highest peak resident memory of the renderers below a process.
fn renderer_megabytes(process: u32) -> f64 {
    let read = |file: &str| fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default();
    let peak = read("status")
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
    let own = peak.filter(|_| read("cmdline").contains("--type=renderer")).unwrap_or(0.0) * 1024.0 / 1e6;
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    children.split_whitespace().map(|child| renderer_megabytes(child.parse().unwrap())).fold(own, f64::max)
}
