//! A host's server, when the GPU, the child or the client misbehaves.

use std::fs;
use std::net::Shutdown;

use serde_json::json;

use crate::http::{Reply, begin, get, post};
use crate::simulated::{Machine, release_is_at_least};
use crate::support::{Running, each, eventually, fixture, is_alive, run, signal};

const LAUNCH: &str = "/api/v1/selftest?loader=hsa";

fn bundle() -> Vec<u8> {
    fs::read(fixture("launch-v4.bundle")).unwrap()
}

#[track_caller]
fn assert_still_loads(url: &str) {
    let reply = post(url, "/api/v1/verify?loader=hip-module", &bundle()).json();
    assert_eq!(reply["results"][0]["observed"], "loads", "{reply}");
}

/// The supervisor and the worker, once the worker is stuck in a launch.
fn stuck_children(server: &Running) -> Vec<u32> {
    eventually("a lasting worker", || {
        let children = server.descendants();
        std::thread::sleep(std::time::Duration::from_secs(1));
        (children.len() == 2 && children == server.descendants()).then_some(children)
    })
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn the_command_gets_the_same_answers_over_http() {
    let machine = Machine("gfx90a,gfx1030");
    let (_server, url) = machine.serve();
    let commands = [
        "agents",
        "verify libradeon.so libuneven.so",
        "verify launch-v4.bundle --launch keep --arg buffer:f32:[3,4] --arg f32:0.5",
        "verify launch-v4.bundle --launch keep --arg buffer:f64:[0,982.3557929985019,-0,-inf,-nan:0x1] --arg f32:0",
        "check libradeon.so",
        "selftest",
    ];
    for command in commands {
        let command = format!("{command} --json");
        let (direct, remote) =
            (machine.run(&command), run(&command.split(' ').chain(["--host", &url]).collect::<Vec<_>>()));
        assert_eq!((remote.code, remote.json()), (direct.code, direct.json()), "{command}");
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn each_fault_of_the_gpu_is_a_result() {
    let faults = [
        ("hang", "timed-out", "timed-out"),
        ("crash", "crashed", "crashed"),
        ("memory", "crashed", "crashed"),
        ("illegal", "loads", "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION"),
    ];
    for (fault, observed, launch) in faults {
        let (server, url) = Machine(&format!("gfx1030 SIMGPU_FAULT={fault}")).serve();
        for _ in 0..2 {
            let reply = post(&url, &format!("{LAUNCH}&timeout=3"), b"").json();
            let seen = (&reply["passed"], &reply["results"][0]["observed"], &reply["results"][0]["launch"]);
            assert_eq!(seen, (&json!(false), &json!(observed), &json!(launch)), "{fault}");
        }
        let through_hip = post(&url, "/api/v1/selftest?timeout=1", b"").json();
        assert_eq!(through_hip["passed"], false, "{fault}: {through_hip}");
        assert_eq!(server.descendants(), [0; 0]);
    }
    let (_server, url) = Machine("gfx1030 SIMGPU_FAULT=denied").serve();
    assert_eq!(post(&url, "/api/v1/verify", &bundle()).refusal(), "503 no-permission");
    assert_eq!(each(&get(&url, "/api/v1/agents").json()["problems"], "code"), json!(["no-permission"]));
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_truncated_upload_never_loads() {
    let ((_server, url), whole) = (Machine("gfx1030").serve(), bundle());
    let length = whole.len().to_string();
    let cut_off = begin(&url, "POST /api/v1/verify", &[("Content-Length", &length)], &whole[..5000]);
    cut_off.shutdown(Shutdown::Write).unwrap();
    assert_eq!(Reply::of(cut_off).refusal(), "400 bad-request");
    assert_eq!(post(&url, "/api/v1/verify", &whole[..5000]).refusal(), "422 damaged");
    assert_eq!(post(&url, "/api/v1/verify", &fs::read(fixture("libradeon.so")).unwrap()).refusal(), "422 not-gpu-code");
    assert_still_loads(&url);
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_killed_child_is_reported_and_replaced() {
    let (server, url) = Machine("gfx1030 SIMGPU_FAULT=hang").serve();
    let killed = |which: usize| {
        let waiting = begin(&url, &format!("POST {LAUNCH}"), &[], b"");
        let children = stuck_children(&server);
        signal("KILL", children[which]);
        let reply = Reply::of(waiting);
        eventually("no child is left", || (!children.iter().copied().any(is_alive)).then_some(()));
        reply
    };
    assert_eq!(killed(0).refusal(), "503 child-lost");
    assert_eq!(killed(1).json()["results"][0]["observed"], "crashed");
    assert_eq!(get(&url, "/api/v1/agents").json()["agents"][0]["processor"], "gfx1030");
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_client_that_leaves_and_a_server_that_stops_leave_no_child() {
    for ending in [None, Some("TERM"), Some("INT"), Some("KILL")] {
        let (mut server, url) = Machine("gfx1030 SIMGPU_FAULT=hang").serve();
        let client = begin(&url, &format!("POST {LAUNCH}&timeout=1000"), &[], b"");
        let children = stuck_children(&server);
        match ending {
            None => drop(client),
            Some(name) => {
                signal(name, server.0.id());
                assert_eq!(server.0.wait().unwrap().success(), name != "KILL");
            }
        }
        eventually("no child is left", || (!children.iter().copied().any(is_alive)).then_some(()));
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn fifty_clients_each_get_their_own_answer_or_a_429() {
    let (_server, url) = Machine("gfx1030").serve();
    let ask = |number: u32| {
        let path = format!("/api/v1/verify?launch=keep&arg=buffer:u32:1&arg=u32:{number}");
        std::iter::repeat_with(|| post(&url, &path, &bundle())).enumerate().find_map(|(refusals, reply)| {
            if reply.status == 200 {
                assert_eq!(reply.json()["results"][0]["outputs"], json!([[number]]));
                return Some(refusals);
            }
            assert!(reply.refusal() == "429 busy" && reply.head.contains("retry-after: 1"), "{}", reply.body);
            std::thread::sleep(std::time::Duration::from_millis(300));
            None
        })
    };
    let refusals: usize = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..50).map(|number| scope.spawn(move || ask(number))).collect();
        clients.into_iter().map(|client| client.join().unwrap().unwrap()).sum()
    });
    assert!(refusals > 0);
    assert_still_loads(&url);
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_broken_gpu_or_a_time_out_is_no_pass_and_no_wrong_prediction() {
    let launch = "verify launch-v4.bundle --launch keep --arg buffer:f32:1 --arg f32:1";
    for fault in ["hang", "crash", "full"] {
        for command in [launch, "selftest"] {
            let seen = Machine(&format!("gfx1030 SIMGPU_FAULT={fault}")).run(&format!("{command} --timeout=1"));
            assert!(seen.code == 1 && !seen.stdout.contains("WRONGLY"), "{fault}: {}", seen.stdout);
        }
    }
    let hurried = Machine("gfx1030").run("verify launch-v4.bundle --timeout=0.001 --json").json();
    assert_eq!((&hurried["results"][0]["observed"], &hurried["report"]), (&json!("timed-out"), &json!(null)));
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_kernel_that_faults_through_hsa_and_may_need_hip_is_told_so() {
    // The fixture is a code object of version 6.
    if release_is_at_least("6.2") {
        let launch = "verify hostcall.hsaco --loader hsa --launch talkative --arg buffer:u64:1 --json";
        let result = &Machine("gfx1100 SIMGPU_FAULT=memory").run(launch).json()["results"][0];
        assert!(result["loads"][0]["reason"].to_string().contains("--loader hip-module"), "{result}");
    }
}
