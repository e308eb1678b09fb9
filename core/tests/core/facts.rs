//! What a program can learn of an answer without reading its sentences.

use gfxfit_core::{Agent, Code, Question, QuestionErrorKind, RuntimeReport};
use serde_json::{Value, json};

use crate::support::{fixture, question, read, repository_file, verdict, verdicts};
use crate::synth::{bundle, library, object};

fn actions(bytes: &[u8], words: &str) -> Vec<Value> {
    verdict(bytes, words).fixes.iter().map(|fix| json!(fix.actions)).collect()
}

#[test]
fn a_reason_has_its_facts_as_fields() {
    let facts = |bytes: &[u8], words| {
        let mut reason = json!(verdicts(bytes, words)[0].reasons[0]);
        reason.as_object_mut().unwrap().remove("message");
        reason
    };
    let two = library(&[bundle("gfx1100 gfx90a:xnack+")]);
    assert_eq!(facts(&two, "gfx1030"), json!({ "code": "no-code-for-gpu", "targets": ["gfx90a:xnack+", "gfx1100"] }));
    assert_eq!(facts(&two, "gfx90a"), json!({ "code": "xnack-mismatch", "targets": ["gfx90a:xnack+"] }));
    assert_eq!(
        facts(&two, "gfx1100 HIP_VISIBLE_DEVICES=1"),
        json!({ "code": "gpu-hidden", "variable": "HIP_VISIBLE_DEVICES" })
    );
    assert_eq!(facts(&two, "gfx1100,gfx1036 together 5.7"), json!({ "code": "spoiled-by-other-gpu", "device": 1 }));
    assert_eq!(
        facts(&fixture("libradeon.so"), "gfx1030 7.2"),
        json!({ "code": "needs-other-hip", "libraries": ["libamdhip64.so.6"] })
    );
}

#[test]
fn a_fix_has_its_actions() {
    let mend = "gfxfit mend input --gpu gfx1031 --rocm 6.3 --to mended/input";
    assert_eq!(
        actions(&library(&[bundle("gfx1030")]), "gfx1031 6.3"),
        [
            json!([{ "kind": "set-variable", "name": "HSA_OVERRIDE_GFX_VERSION", "value": "10.3.0" }]),
            json!([{ "kind": "command", "arguments": Vec::from_iter(mend.split(' ')) }]),
            json!([{ "kind": "rebuild", "flags": ["--offload-arch=gfx1031"], "env": [] }]),
        ]
    );
    assert_eq!(
        actions(&object("gfx1030"), "gfx1030 HSA_OVERRIDE_GFX_VERSION=10.3")[0],
        json!([{ "kind": "unset-variable", "name": "HSA_OVERRIDE_GFX_VERSION" }])
    );
    assert_eq!(
        actions(&fixture("libradeon.so"), "gfx1030 7.2"),
        [json!([{ "kind": "use-release", "rocm": "6.4" }]), json!([{ "kind": "install", "rocm": "7.2" }])]
    );
    assert_eq!(
        actions(&bundle("gfx1030"), "gfx1030 hsa")[0][0]["arguments"],
        json!(["gfxfit", "extract", "input", "--to", "unbundled", "--gpu", "gfx1030"])
    );
}

#[test]
fn a_question_that_cannot_be_put_has_a_kind_and_candidates_that_can() {
    let error = |words| question(words).parse().err().unwrap();
    assert_eq!(error("gfx1030 six").kind(), QuestionErrorKind::Release);
    assert_eq!(error("gfx1030 HSA_XNACK==").kind(), QuestionErrorKind::Variables);
    for (text, kind) in [("7900 xtz", QuestionErrorKind::UnknownGpu), ("RX 6750 GRE", QuestionErrorKind::AmbiguousGpu)]
    {
        let error = Question::about(text).parse().err().unwrap();
        assert_eq!((error.kind(), error.candidates().is_empty()), (kind, false), "{error}");
        assert!(error.candidates().iter().all(|candidate| Question::about(candidate).parse().is_ok()), "{error:?}");
    }
}

#[test]
fn a_name_a_paste_a_log_and_a_live_host_give_one_machine() {
    let isas = vec!["amdgcn-amd-amdhsa--gfx1100".to_owned()];
    let agent = Agent { processor: "gfx1100".to_owned(), isas, hip_device: Some(0), ..Agent::default() };
    let host = RuntimeReport { agents: vec![agent], rocm: Some("6.3".to_owned()), ..RuntimeReport::default() };
    let mut logged = question("gfx1100 6.3");
    (logged.gpus, logged.error) = (Vec::new(), Some("rocBLAS error: Cannot read x for GPU arch : gfx1100".to_owned()));
    let pasted = Question::about("ROCm 6.3\nAgent 2\n  Name: gfx1100\n  Device Type: GPU");
    let all = [question("7900xtx 6.3").parse(), pasted.parse(), logged.parse(), Question::default().parse_for(&host)];
    for parsed in all.map(Result::unwrap) {
        let gpus: Vec<String> = parsed.machines()[0].gpus().iter().map(|gpu| gpu.target.to_string()).collect();
        assert_eq!((gpus, parsed.machines().len(), parsed.rocm()), (vec!["gfx1100".to_owned()], 1, Some("6.3")));
        assert_eq!(parsed.check(&read(&object("gfx1100"))).unwrap().passed(), Some(true));
    }
}

#[test]
fn the_manual_lists_every_code_that_a_verdict_can_have() {
    let [source, manual] =
        ["core/src/compat/code.rs", "docs/verdicts.md"].map(|path| String::from_utf8(repository_file(path)).unwrap());
    let names: Vec<&str> = source.split("\ncodes! {").nth(1).unwrap().split('"').skip(1).step_by(2).collect();
    assert!(names.len() > 70);
    for name in names {
        assert_eq!(serde_json::from_value::<Code>(json!(name)).unwrap(), name);
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
