//! A partition of a real Slurm as a host of the dashboard.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::dashboard::{Dashboard, launcher_row};
use crate::http::{get, post};
use crate::simulated::{Machine, release};
use crate::support::{Running, eventually, gfxfit, in_repository, run, text};

#[test]
#[ignore = "needs root, Slurm, a real runtime and the simulator: run ./dev test as root"]
fn a_job_waits_as_pending_off_the_clock_and_a_cancelled_run_leaves_none() {
    let folder = tempfile::tempdir().unwrap();
    let mut cluster = Running(
        Command::new(in_repository("tests/slurm/up")).arg(folder.path()).stdout(Stdio::piped()).spawn().unwrap(),
    );
    cluster.wait_for(|line| line.strip_prefix("ready"));
    let inside = |command: &str| {
        let line = format!(
            "nsenter --net --uts --target {} env SLURM_CONF={}/slurm.conf {command}",
            cluster.0.id(),
            text(folder.path())
        );
        line.split(' ').map(str::to_owned).collect::<Vec<_>>()
    };
    let slurm = |command: &str| {
        let words = inside(command);
        String::from_utf8(Command::new(&words[0]).args(&words[1..]).output().unwrap().stdout).unwrap()
    };
    let queue_becomes =
        |states: &str| eventually(states, || (slurm("squeue --noheader --sort=i --format=%T") == states).then_some(()));

    let launcher = [inside("srun --partition=mi250"), Machine("gfx90a").words()].concat();
    let dashboard = Dashboard::over(&launcher_row("mi250", &launcher, &release()));
    let checked = dashboard.run("check launch-v4.bundle --refresh --wait=60");
    assert_eq!(checked.code, 0, "{}", checked.stdout);
    // Megabytes with no line end among them pass both ways.
    let launch = ["verify", "launch-v4.bundle", "--launch=keep", "--arg=buffer:u64:300000", "--arg=u32:7", "--json"];
    let launched = run(&[&launch[..], &["--launcher", &launcher.join(" ")]].concat()).json();
    assert_eq!(
        launched["results"][0]["outputs"][0].as_array().map(|numbers| (numbers.len(), &numbers[0])),
        Some((300_000, &json!(7)))
    );
    queue_becomes("");

    let blocker = slurm("sbatch --parsable --partition=mi250 --output=/dev/null --wrap=sleep\t600");
    let queued_run = || {
        let client =
            Running(gfxfit(&["verify", "launch-v4.bundle", "--timeout=3", "--fleet", &dashboard.url]).spawn().unwrap());
        queue_becomes("RUNNING\nPENDING\n");
        (
            client,
            format!("/api/v1/runs/{}", get(&dashboard.url, "/api/v1/runs").json()["runs"][0]["id"].as_str().unwrap()),
        )
    };
    queue_becomes("RUNNING\n");
    let (mut client, run) = queued_run();
    assert_eq!(post(&dashboard.url, &format!("{run}/cancel"), b"").json()["state"], "cancelled");
    assert_eq!(client.0.wait().unwrap().code(), Some(3));
    queue_becomes("RUNNING\n");

    let (mut client, run) = queued_run();
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert_eq!(get(&dashboard.url, &run).json()["results"][0]["state"], "pending");
    slurm(&format!("scancel {}", blocker.trim()));
    assert_eq!(client.0.wait().unwrap().code(), Some(0));
    assert_eq!(get(&dashboard.url, &run).json()["results"][0]["observed"], json!("loads"));
    queue_becomes("");
}
