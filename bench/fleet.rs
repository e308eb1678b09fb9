//! A dashboard over a thousand stand-in hosts on loopback, of which every tenth hangs.

use std::time::Instant;

use crate::browser::Page;
use crate::dashboard::{Dashboard, report, response, server_row, stand_in};
use crate::http::get;
use crate::page::{LONGEST_TASK, longest_task};
use crate::support::{TOKEN, eventually, fixture};
use crate::{median, peak_megabytes};

const HOSTS: usize = 1000;
const GPUS: [&str; 4] = ["gfx90a:sramecc+:xnack-", "gfx942:sramecc+:xnack-", "gfx1030", "gfx1100"];

pub(crate) fn table() {
    let url = stand_in("127.0.0.1:0", |line| {
        let number: usize = line.split('/').nth(1)?.parse().ok()?;
        let report = report(["6.3", "6.4", "7.2"][number % 3], &[GPUS[number % 4]; 8]);
        response("200 OK", &report.to_string()).filter(|_| !number.is_multiple_of(10))
    });
    let hosts: String =
        (0..HOSTS).map(|number| server_row(&format!("node-{number}"), &format!("{url}/{number}"))).collect();
    let started = Instant::now();
    let dashboard = Dashboard::over(&hosts);
    let up = || get(&dashboard.url, "/api/v1/fleet?brief=true").body.matches(r#""status":"up""#).count();
    eventually("every live host is known", || (up() == HOSTS * 9 / 10).then_some(()));
    let known = started.elapsed().as_secs_f64();
    let answer = median((0..21).map(|_| {
        let asked = Instant::now();
        assert_eq!(get(&dashboard.url, "/api/v1/fleet").status, 200);
        asked.elapsed().as_secs_f64() * 1e3
    }));

    let page = Page::at(dashboard.url.clone(), &format!("?view=fleet#token={TOKEN}"));
    page.eval(LONGEST_TASK);
    page.wait_for(".group");
    page.click(".group .more");
    page.type_into("#search", "node-99");
    page.wait_until("$$('[data-host]').length == 11");
    page.drop_file(&fixture("libradeon.so"));
    page.wait_for("[data-predicted]");

    println!("| With 1,000 hosts of 8 GPUs | Measured | Goal |\n| --- | --- | --- |");
    println!("| From the start until every live host is known | {known:.2} s | 5 s |");
    println!("| `GET /api/v1/fleet` | {answer:.0} ms | 100 ms |");
    println!("| Peak memory of the dashboard | {:.0} MB | 200 MB |", peak_megabytes(dashboard.server.0.id()));
    println!("| The page's longest task, over listing, searching and predicting | {} | |", longest_task(&page));
}
