//! The server's guards, which need no runtime.

use std::fs;
use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::http::{Reply, authority, begin, get, post, request};
use crate::support::{Run, Running, TOKEN, eventually, gfxfit, run, serve, text};

/// A server that finds no runtime, whatever this machine has.
fn serve_bare(arguments: &[&str]) -> (Running, String) {
    serve(&[&["--rocm-path", "src"], arguments].concat())
}

#[test]
fn every_route_that_the_description_secures_demands_the_token() {
    let (_server, url) = serve_bare(&[]);
    let description = request(&url, "GET /api/v1/openapi.json", &[("Authorization", "")], b"").json();
    let mut secured = 0;
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in
            operations.as_object().unwrap().iter().filter(|(_, about)| about["tags"][0] != "dashboard")
        {
            let line = format!("{} {path}", method.to_uppercase());
            for offered in ["", "Bearer wrong", &format!("Bearer {TOKEN}x"), &format!("Basic {TOKEN}")] {
                let reply = request(&url, &line, &[("Authorization", offered)], b"");
                assert_eq!(reply.status, if operation["security"].is_null() { 200 } else { 401 }, "{line}");
                assert!(!reply.body.contains(TOKEN));
                secured += usize::from(reply.status == 401);
            }
            let status = request(&url, &line, &[], b"").status.to_string();
            assert!(operation["responses"].get(&status).or(operation["responses"].get("default")).is_some());
            assert!(!["401", "404", "405"].contains(&status.as_str()), "{line}");
        }
    }
    assert_eq!(secured, 3 * 4);
}

#[test]
fn other_sites_and_other_names_are_refused() {
    let (_server, url) = serve_bare(&["--allow-host", "GPU-box.example"]);
    let with = |header| request(&url, "GET /healthz", &[header], b"");
    assert_eq!(with(("Host", "rebound.example")).refusal(), "403 wrong-host");
    for origin in ["http://elsewhere.example", "null", "http://127.0.0.1:1"] {
        assert_eq!(with(("Origin", origin)).refusal(), "403 wrong-origin");
    }
    let own = format!("http://{}", authority(&url));
    for header in [("Host", "gpu-box.example:443"), ("Host", "localhost"), ("Origin", own.as_str())] {
        let reply = with(header);
        assert!(
            reply.status == 200 && !reply.head.contains("access-control") && reply.head.contains("default-src 'self'")
        );
    }
}

#[test]
fn no_request_chooses_a_path_a_program_or_a_variable_off_the_list() {
    let (_server, url) = serve_bare(&[]);
    for query in
        ["launcher=true", "rocm-path=/opt", "env=LD_PRELOAD%3Dx.so", "env=PATH%3D.", "timeout=-1", "loader=cuda"]
    {
        assert_eq!(get(&url, &format!("/api/v1/agents?{query}")).refusal(), "400 bad-request", "{query}");
    }
    assert_eq!(post(&url, "/api/v1/verify?launch=k&arg=buffer:u8:@Cargo.toml", b"").refusal(), "400 bad-request");
    assert_eq!(get(&url, "/api/v1/agents?env=HSA_XNACK%3D1").json()["env"], json!({ "HSA_XNACK": "1" }));
    assert_eq!(get(&url, "/api/v2").refusal(), "404 not-found");
    assert_eq!(get(&url, "/api/v1/verify").refusal(), "405 wrong-method");
}

#[test]
fn bodies_and_the_queue_are_bounded_and_a_stalled_client_loses_its_place() {
    let (_server, url) = serve_bare(&["--max-upload", "1"]);
    assert_eq!(post(&url, "/api/v1/verify", &vec![0; 1_000_001]).refusal(), "413 too-large");
    let chunk = [b"100000\r\n".as_slice(), &vec![0; 0x10_0000], b"\r\n0\r\n\r\n"].concat();
    let chunked = [("Content-Length", ""), ("Transfer-Encoding", "chunked")];
    assert_eq!(request(&url, "POST /api/v1/verify", &chunked, &chunk).refusal(), "413 too-large");

    let stalled: Vec<_> =
        (0..16).map(|_| begin(&url, "POST /api/v1/verify", &[("Content-Length", "9")], b"")).collect();
    assert_eq!(post(&url, "/api/v1/selftest", b"").refusal(), "429 busy");
    assert_eq!(get(&url, "/api/v1/agents").status, 200);
    assert!(stalled.into_iter().all(|client| Reply::of(client).refusal() == "408 stalled"));
    eventually("a free place", || (post(&url, "/api/v1/selftest", b"").refusal() == "503 no-runtime").then_some(()));
}

#[test]
fn beyond_loopback_it_needs_tls_and_a_client_needs_the_authority() {
    let refused = run(&["serve", "--listen", "0.0.0.0:0"]);
    assert!(refused.code == 2 && refused.stderr.contains("--behind-proxy"), "{}", refused.stderr);

    let (folder, issued) =
        (tempfile::tempdir().unwrap(), rcgen::generate_simple_self_signed(["localhost".into()]).unwrap());
    let [certificate, key] = ["cert.pem", "key.pem"].map(|name| folder.path().join(name));
    fs::write(&certificate, issued.cert.pem().replace('\n', "\r\n")).unwrap();
    fs::write(&key, issued.signing_key.serialize_pem()).unwrap();
    let (_server, url) = serve_bare(&["--tls-cert", text(&certificate), "--tls-key", text(&key)]);
    let url = url.replace("127.0.0.1", "localhost");
    let trusting = run(&["agents", "--json", "--host", &url, "--ca-cert", text(&certificate)]);
    assert_eq!(trusting.json()["problems"][0]["code"], "no-runtime");
    assert!(run(&["agents", "--host", &url]).stderr.contains("--ca-cert"));
    assert!(
        run(&["serve", "--tls-cert", text(&key), "--tls-key", text(&key)]).stderr.contains("cannot read a certificate")
    );
}

#[test]
fn a_token_is_made_up_and_shown_only_if_none_is_given() {
    let started = |mut command: std::process::Command| {
        let mut server = Running(command.spawn().unwrap());
        let lines = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let json = lines.take_while(|line| line != "}").collect::<String>() + "}";
        (server, serde_json::from_str::<serde_json::Value>(&json).unwrap())
    };
    let command = || gfxfit(&["serve", "--listen=127.0.0.1:0", "--rocm-path=src", "--json"]);
    let (_server, given) = started(command());
    assert_eq!(given["link"], json!(null));
    // As Notepad and PowerShell save it.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("\u{feff}{TOKEN}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    let mut client =
        gfxfit(&["agents", "--json", "--host", given["url"].as_str().unwrap(), "--token-file", text(file.path())]);
    client.env_remove("GFXFIT_TOKEN");
    assert_eq!(Run::of(client, b"").json()["agents"], json!([]));

    let mut without = command();
    without.env_remove("GFXFIT_TOKEN");
    let (_server, made_up) = started(without);
    assert_eq!(run(&["agents", "--json", "--host", made_up["link"].as_str().unwrap()]).json()["agents"], json!([]));
    let refused = run(&["agents", "--host", made_up["url"].as_str().unwrap()]);
    assert!(refused.code == 2 && refused.stderr.contains("not this server's token"));
}

#[test]
fn a_launcher_that_fails_is_named() {
    for (launcher, phrase) in
        [("no-such-launcher", "No such file"), ("sh -c 'echo no such partition >&2'", "no such partition")]
    {
        let failed = run(&["agents", "--launcher", launcher]);
        assert!(failed.code == 2 && failed.stderr.contains(phrase), "{}", failed.stderr);
    }
    // A login script's chatter is no obstacle.
    let chatty = run(&["agents", "--json", "--rocm-path=src", "--launcher", r#"sh -c 'echo Welcome; exec "$@"' sh"#]);
    assert_eq!(chatty.json()["problems"][0]["code"], "no-runtime");
}
