//! Variables as people set them.

use gfxfit_core::{Outcome, Question, Report, check};

use crate::paste::{sample, understand};
use crate::support::{assert_mentions, fixes, gist, read, verdict, warnings};
use crate::synth::bundle;

fn ask(gpu: &str, env: &str) -> Result<Report, String> {
    let mut question = Question::about(gpu);
    (question.rocm, question.env) = (Some("6.3".to_owned()), vec![env.to_owned()]);
    check(&read(&bundle("gfx1030")), &question).map_err(|error| error.to_string())
}

fn in_effect(report: &Report) -> &str {
    report.understood.iter().find_map(|line| line.strip_prefix("With ")?.strip_suffix('.')).unwrap_or_default()
}

/// What a link would hold of them.
fn shareable(text: &str) -> String {
    let mut question = Question::default();
    question.env.push(text.to_owned());
    question.parse().map(|parsed| parsed.restated().env.concat()).unwrap_or_default()
}

/// Among the variables, beside a GPU's name, and in a paste. `NAME` stands for the override.
#[track_caller]
fn assert_read(text: &str, expected: &str) {
    let [text, expected] = [text, expected].map(|text| text.replace("NAME", "HSA_OVERRIDE_GFX_VERSION"));
    let pasted = format!("GPU: RX 6700 XT\n{text}");
    for (gpu, env) in [("gfx1031", &text), ("gfx1031", &text.replace('\n', "\r\n")), (&pasted, &String::new())] {
        let report = ask(gpu, env).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(in_effect(&report), expected, "{gpu} {env}");
    }
    assert_eq!(in_effect(&ask("gfx1031", &shareable(&text)).unwrap()), expected, "{text}");
}

#[test]
fn each_way_of_setting_a_variable_is_read() {
    for text in [
        "NAME=10.3.0",
        "NAME = 10.3.0",
        "export NAME=“10.3.0”  # for my card",
        "NAME=10.3.0 python main.py --listen --port=8188",
        "cd ~/app && sudo -E NAME='10.3.0' ./run.sh",
        "(venv) me@box:~/app$ export NAME=10.3.0",
        "[root@box app]# export NAME=10.3.0",
        "➜  app git:(main) ✗ export NAME=10.3.0",
        "  511  ls\n  512  export NAME=10.3.0",
        ": 1700000000:0;export NAME=10.3.0",
        "echo 'export NAME=10.3.0' >> ~/.bashrc",
        "declare -x NAME=\"10.3.0\"",
        "set -gx NAME 10.3.0",
        "setenv NAME 10.3.0",
        "[Service]\nUser=ollama\nEnvironment=\"OLLAMA_HOST=0.0.0.0\" \"NAME=10.3.0\"",
        "Environment=NAME=10.3.0",
        "ExecStart=/usr/bin/env NAME=10.3.0 /usr/bin/ollama serve",
        "FROM ubuntu\nENV NAME 10.3.0\nRUN make",
        "ENV A_B=1 \\\n    NAME=10.3.0",
        "docker run --rm --device=/dev/kfd \\\n  -e NAME=10.3.0 \\\n  ollama/ollama",
        "podman run --env=NAME=10.3.0 image",
        "srun --export=ALL,NAME=10.3.0 ./app",
        "environment:\n  - NAME=10.3.0",
        "environment:\n  NAME: \"10.3.0\"",
        "env:\n- name: NAME\n  value: \"10.3.0\"",
        "PS C:\\Users\\me> $Env:NAME = \"10.3.0\"",
        "C:\\app>set \"NAME=10.3.0\"",
        "[Environment]::SetEnvironmentVariable('NAME', '10.3.0', 'User')",
        "import os\nos.environ[\"NAME\"] = \"10.3.0\"",
        "INFO server config env=\"map[HIP_VISIBLE_DEVICES: NAME:10.3.0 OLLAMA_DEBUG:false]\"",
        "```sh\nexport NAME=11.0.0\nexport NAME=10.3.0\n```",
    ] {
        assert_read(text, "NAME=10.3.0");
    }
    for text in [
        "NAME=10.3.0, HSA_XNACK=1",
        "NAME=10.3.0,HSA_XNACK=1",
        "NAME=10.3.0;HSA_XNACK=1",
        "export NAME=10.3.0 HSA_XNACK=1",
    ] {
        assert_read(text, "NAME=10.3.0 and HSA_XNACK=1");
    }
    let lists =
        ask("gfx1030", "HIP_VISIBLE_DEVICES=0,1,ROCR_VISIBLE_DEVICES=0, 1 CUDA_VISIBLE_DEVICES= ./app").unwrap();
    assert_eq!(in_effect(&lists), "CUDA_VISIBLE_DEVICES=, HIP_VISIBLE_DEVICES=0,1 and ROCR_VISIBLE_DEVICES=0,1");
    assert_eq!(in_effect(&ask("RX 6700 XT with HSA_XNACK=1", "").unwrap()), "HSA_XNACK=1");
    assert_eq!(in_effect(&ask("RX 6700 XT (HSA_XNACK=1)", "").unwrap()), "HSA_XNACK=1");
}

#[test]
fn a_variable_that_is_commented_out_or_unset_is_not_taken() {
    for text in [
        "# export NAME=10.3.0",
        "#Environment=\"NAME=10.3.0\"",
        "export A_B=1  # NAME=10.3.0",
        "export NAME=10.3.0\nunset NAME",
        "$ export NAME=10.3.0; unset A_B NAME",
        "export NAME=10.3.0\nenv -u NAME ./app",
        "set -x NAME 10.3.0\nset -e NAME",
        "$env:NAME='10.3.0'\nRemove-Item Env:\\NAME",
        "$env:NAME='10.3.0'\n$env:NAME = $null",
        "set NAME=10.3.0\nset NAME=",
        "Environment=NAME=10.3.0\nUnsetEnvironment=NAME",
    ] {
        assert_read(text, "");
    }
    assert_mentions(&ask("gfx1031", "# HSA_XNACK=1").unwrap().understood.join(" "), &["comment", "HSA_XNACK"]);
    let advice = understand("GPU: MI210\nError: please run with HSA_XNACK=1 instead").unwrap();
    assert_eq!(in_effect(&advice), "");
    assert_mentions(&advice.understood.join(" "), &["Not taken", "HSA_XNACK"]);
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    for (env, phrase) in [
        ("HSA_XNACK", "HSA_XNACK is given no value"),
        ("docker run -e HSA_XNACK image", "HSA_XNACK is given no value"),
        ("HSA_XNACK=$MODE", "from another variable"),
        ("HSA_XNACK=\"1", "never closed"),
        ("grep HSA_XNACK=1 .bashrc", "not clear"),
        ("HIP_VISIBLE_DEVICES=GPU-1234", "UUID"),
        ("--offload-arch=gfx1031", "compiler's flag"),
        ("python main.py", "sets none"),
    ] {
        assert_mentions(&ask("gfx1030", env).expect_err(env), &[phrase]);
    }
}

#[test]
fn gfxfits_own_fixes_can_be_pasted_back() {
    for (gpu, env) in
        [("gfx1031", ""), ("gfx1030", "HSA_OVERRIDE_GFX_VERSION=11.0.0"), ("gfx1030", "HIP_VISIBLE_DEVICES=1")]
    {
        let failing = ask(gpu, env).unwrap().verdicts.remove(0);
        assert_eq!(failing.outcome, Outcome::Fails);
        assert_eq!(ask(gpu, &format!("{env}\n{}", fixes(&failing)[0])).unwrap().verdicts[0].outcome, Outcome::Loads);
    }
    let mut question = Question::about("gfx1031");
    question.env.push("HSA_OVERRIDE_GFX_VERSION=10.3.0\nROCm 6.2".to_owned());
    assert_eq!(check(&read(&bundle("gfx1030")), &question).unwrap().verdicts[0].rocm, "6.2");
}

#[test]
fn a_pasted_list_of_devices_counts_only_where_it_has_yet_to_act() {
    let with = |name: &str| understand(&format!("$ export {name}=1\n{}", sample("rocminfo"))).unwrap();
    assert_eq!(in_effect(&with("HIP_VISIBLE_DEVICES")), "HIP_VISIBLE_DEVICES=1");
    assert_eq!(in_effect(&with("ROCR_VISIBLE_DEVICES")), "");
    assert_mentions(&with("ROCR_VISIBLE_DEVICES").understood.join(" "), &["ROCR_VISIBLE_DEVICES left visible"]);
}

#[test]
fn a_misspelt_variable_is_a_warning_and_one_that_is_not_replayed_a_doubt() {
    let pasted = ask("GPU: RX 6800\nHSA_OVERIDE_GFX_VERSION=10.3.0 ./app", "").unwrap().verdicts.remove(0);
    assert_eq!((pasted.outcome, warnings(&pasted)), (Outcome::Loads, vec!["variable-ignored"]));
    assert_mentions(&pasted.warnings[0].message, &["Did you mean HSA_OVERRIDE_GFX_VERSION?"]);
    assert_eq!(gist(&verdict(&bundle("gfx1030"), "gfx1030 6.3 GPU_ENABLE_PAL=1")), "depends depends-on-variable");
}

#[test]
fn no_other_variables_value_is_ever_shown() {
    for text in [
        "HF_TOKEN=s3cret",
        "HF_TOKEN=s3cret HSA_XNACK",
        "HF_TOKEN=\"s3cret HSA_XNACK=1",
        "HF_TOKEN = s3cret, HSA_XNACK=1",
        "HSA_XNACK=1,HF_TOKEN=s3cret",
        "HSA_XNACK=1HF_TOKEN=s3cret",
        "hf_token=s3cret",
        "HF_TOKEN=a,S3CRET=b",
        "HF_TOKEN: s3cret",
        "HF_TOKEN s3cret",
        "KEY=-----BEGIN\nS3CRET==",
        "docker run -e HF_TOKEN=s3cret image",
        "ROCM_KPACK_PATH=/home/s3cret/a.kpack",
        "TARGET_ARCH=s3cret",
    ] {
        let mut answers = vec![ask("gfx1030", text), ask(&format!("GPU: gfx1030\n{text}"), "")];
        if text.contains('=') {
            answers.extend([ask(text, ""), ask(&format!("RX 6800, {text}"), "")]);
        }
        let shown = format!("{answers:?} {}", shareable(text));
        assert!(!shown.to_lowercase().contains("s3cret"), "{text}: {shown}");
    }
    let typed = "export HF_TOKEN=s3cret HSA_XNACK=1 ROCM_KPACK_PATH=/home/me; unset HIP_VISIBLE_DEVICES";
    assert_eq!(shareable(typed), "HSA_XNACK=1 ROCM_KPACK_PATH=...");
}
