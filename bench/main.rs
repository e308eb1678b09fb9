//! `./dev bench [commands|page|scaling]`: gfxfit beside its peers, as Markdown tables for docs/benchmarks.md.

mod commands;
mod page;
mod scaling;

#[allow(dead_code, reason = "the tests use more of these")]
#[path = "../tests/e2e"]
mod e2e {
    pub(crate) mod browser;
    pub(crate) mod released;
    pub(crate) mod support;
}

use e2e::{browser, released, support};

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let tables: [(&str, fn()); 3] = [("commands", commands::table), ("page", page::table), ("scaling", scaling::table)];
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
