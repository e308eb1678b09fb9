//! A question in gfxfit's own words gets the same verdicts, and tells nothing else.

use gfxfit_core::{Question, Report, Shell, check, explain};

use crate::support::{fixes, fixture, question, read, repository_file, verdict};

fn paste(name: &str) -> String {
    String::from_utf8(repository_file(&format!("tests/pastes/{name}"))).unwrap()
}

fn restated(question: &Question) -> Question {
    question.parse().unwrap().restated()
}

fn essence(report: &Report) -> String {
    let verdicts = report.verdicts.iter().map(|it| {
        let reasons: Vec<_> = it.reasons.iter().map(|reason| reason.code).collect();
        format!("{} {} {} {:?} {:?} {:?} {reasons:?}", it.gpu, it.outcome, it.rocm, it.loader, it.error, it.picked)
    });
    let explained = report.error_match.as_ref().and_then(|found| found.explained);
    format!("{:?} {explained:?}", verdicts.collect::<Vec<_>>())
}

#[test]
fn every_paste_gets_the_same_verdicts_restated() {
    let pastes = std::fs::read_dir("../tests/pastes")
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let typed =
        ["6700xt", "RX 7900 XTX with ROCm 6", "MI250X, gfx90a:xnack+", "RX 6700 XT on Windows 11", "gfx1030;gfx1100"];
    let inventories =
        ["libgeneric.so", "libuneven.so", "gfx1030.hsaco", "packages/windows.dll"].map(|name| read(&fixture(name)));
    let extras = [
        ("", "", None),
        ("\nROCm 6.2", "", Some("alice@box:~$ python secret.py\nHSA_STATUS_ERROR_INVALID_CODE_OBJECT\nAborted")),
        ("", "HSA_OVERRIDE_GFX_VERSION_2=10.3.0 HF_TOKEN=secret", Some("HIP error: the code object is invalid")),
        ("\nexport HIP_VISIBLE_DEVICES=0", "unset HSA_OVERRIDE_GFX_VERSION", Some("98")),
    ];
    let mut asked = 0;
    for gpus in pastes.chain(typed.map(str::to_owned)) {
        for (line, env, error) in extras {
            let mut question = Question::about(gpus.clone() + line);
            (question.env, question.error) =
                (Vec::from_iter(Some(env.to_owned()).filter(|env| !env.is_empty())), error.map(str::to_owned));
            let Ok(again) = question.parse().map(|parsed| parsed.restated()) else { continue };
            assert!(!["alice", "secret", "box"].iter().any(|word| format!("{again:?}").contains(word)), "{again:?}");
            assert_eq!(restated(&again), again);
            for inventory in &inventories {
                let [before, after] = [&question, &again].map(|question| essence(&check(inventory, question).unwrap()));
                assert_eq!(before, after, "{again:?}");
            }
            asked += 1;
        }
    }
    assert!(asked > 50, "{asked}");
}

#[test]
fn a_log_with_a_bundles_entries_is_explained_the_same_restated() {
    let mut log = Question::default();
    log.error = Some(paste("old-log.txt"));
    let [before, after] = [log.clone(), restated(&log)].map(|question| explain(&question).unwrap());
    assert!(!before.verdicts.is_empty());
    assert_eq!((before.message, before.errors, before.causes), (after.message, after.errors, after.causes));
}

#[test]
fn the_survey_of_a_question_keeps_its_release_and_its_variables() {
    let asked = question("gfx1036,gfx1031 together 6.3 HSA_OVERRIDE_GFX_VERSION=10.3.0 HIP_VISIBLE_DEVICES=1");
    let survey = asked.parse().unwrap().about_every_gpu().check(&read(&fixture("libradeon.so"))).unwrap();
    let cell = survey.verdicts.iter().find(|verdict| verdict.gpu.to_string() == "gfx1031").unwrap();
    assert_eq!((survey.survey, cell.outcome.name(), cell.rocm.as_str()), (true, "loads", "6.3"));
}

#[test]
fn a_fix_can_be_tried_and_is_spelled_for_where_it_goes() {
    let (library, asked) = (fixture("libradeon.so"), question("gfx1031"));
    let failed = verdict(&library, "gfx1031");
    let [variable, _, rebuild] = &failed.fixes[..] else { panic!("{:?}", fixes(&failed)) };
    assert_eq!(check(&read(&library), &asked.after(variable).unwrap()).unwrap().passed(), Some(true));
    assert_eq!((asked.after(rebuild), rebuild.text_for(Shell::Docker)), (None, rebuild.text.clone()));

    let script = format!("{}; printenv HSA_OVERRIDE_GFX_VERSION", variable.text_for(Shell::Posix));
    assert_eq!(std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout, b"10.3.0\n");
    assert_eq!(
        [Shell::PowerShell, Shell::Systemd, Shell::Docker].map(|shell| variable.text_for(shell)),
        [
            "$env:HSA_OVERRIDE_GFX_VERSION = '10.3.0'",
            r#"Environment="HSA_OVERRIDE_GFX_VERSION=10.3.0""#,
            "-e HSA_OVERRIDE_GFX_VERSION=10.3.0"
        ]
    );
}
