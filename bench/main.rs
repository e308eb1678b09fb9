//! `./dev bench [commands|programs|page|scaling|kernels|instructions|rewriting|costs|fleet|hostile]`: gfxfit beside its peers, as Markdown tables for docs/benchmarks.md.

mod commands;
mod costs;
mod fleet;
mod hostile;
mod instructions;
mod kernels;
mod page;
mod programs;
mod rewriting;
mod scaling;

#[allow(dead_code, reason = "the tests use more of these")]
#[path = "../tests/e2e"]
mod e2e {
    pub(crate) mod browser;
    pub(crate) mod dashboard;
    pub(crate) mod http;
    pub(crate) mod released;
    pub(crate) mod simulated;
    pub(crate) mod support;
}

use e2e::{browser, dashboard, http, released, simulated, support};

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let tables: [(&str, fn()); _] = [
        ("commands", commands::table),
        ("programs", programs::table),
        ("page", page::table),
        ("scaling", scaling::table),
        ("kernels", kernels::table),
        ("instructions", instructions::table),
        ("rewriting", rewriting::table),
        ("costs", costs::table),
        ("fleet", fleet::table),
        ("hostile", hostile::table),
    ];
    for (_, table) in tables.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|one| one == name)) {
        table();
        println!();
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Peak resident memory.
fn peak_megabytes(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
    peak.unwrap_or(0.0) * 1024.0 / 1e6
}
