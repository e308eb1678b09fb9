//! The npm package, installed from its tarball. This is also where native code and wasm are set against each other.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::browser::Page;
use crate::support::{Run, fixture, gfxfit, in_repository, run, serve_files, text};

fn project() -> TempDir {
    let tarball = std::env::var("GFXFIT_NPM").expect("GFXFIT_NPM is not set: ./dev test builds the package");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("package.json"), r#"{"type": "module"}"#).unwrap();
    output(&folder, "npm", &["install", "--offline", "--no-audit", &tarball]);
    folder
}

fn output(folder: &TempDir, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(folder).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stdout}{stderr}");
    stdout
}

fn evaluated(folder: &TempDir, expression: &str) -> Value {
    let imports = "import { readFileSync } from 'node:fs'; \
        import { check, diff, explain, inspect, open, plan, targets } from 'gfxfit'";
    fs::write(folder.path().join("main.js"), format!("{imports}; console.log(JSON.stringify({expression}))")).unwrap();
    serde_json::from_str(&output(folder, "node", &["main.js"])).unwrap()
}

fn files(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

#[test]
#[ignore = "needs Node and the wasm32 target: run ./dev test"]
fn node_answers_as_the_command_does_for_every_fixture_whole_cut_and_damaged() {
    let (project, mut inputs) = (project(), Vec::new());
    for (seed, path) in files(&fixture("")).chain(files(&fixture("packages"))).enumerate() {
        let whole = fs::read(&path).unwrap();
        let place = whole.len() * (seed % 7 + 1) / 8;
        let mut damaged = whole.clone();
        damaged[place] ^= 0xff;
        for (state, bytes) in [("whole", &whole[..]), ("cut", &whole[..place]), ("damaged", &damaged)] {
            inputs.push(project.path().join(format!("{state}-{}", path.file_name().unwrap().display())));
            fs::write(inputs.last().unwrap(), bytes).unwrap();
        }
    }
    assert!(inputs.len() > 150);
    let both =
        "[inspect(readFileSync(name), { name }), check(readFileSync(name), { name, gpus: 'gfx1030', rocm: '6.4' })]";
    let answers = evaluated(&project, &format!("{}.map(name => {both})", json!(inputs)));
    for (path, answers) in inputs.iter().map(|path| text(path)).zip(answers.as_array().unwrap()) {
        let [inspected, checked] =
            [run(&["inspect", path, "--json"]), run(&["check", path, "--gpu=gfx1030", "--rocm=6.4", "--json"])];
        // The command has liblzma, which words damage otherwise and may give out more before it.
        if inspected.stdout.contains("\"problems\": []") || !has_xz(path) {
            assert_eq!(*answers, json!([inspected.json(), checked.json()]), "{path}");
        } else {
            assert!(answers[0]["problems"] != json!([]) && answers[1]["verdicts"][0]["outcome"] != "loads", "{path}");
        }
    }
}

fn has_xz(path: &str) -> bool {
    fs::read(path).unwrap().windows(5).any(|bytes| bytes == b"\xfd7zXZ")
}

#[test]
#[ignore = "needs Node and the wasm32 target: run ./dev test"]
fn an_open_build_answers_every_question_as_the_command_does() {
    let (project, names) = (project(), ["libradeon.so", "spills-1.hsaco"]);
    let read = |name: &str| format!("readFileSync({})", json!(fixture(name)));
    let files = names.map(|name| format!("{{ name: '{name}', bytes: {} }}", read(name))).join(",");
    let calls = [
        ("build.check({ gpus: 'gfx1030' })", "check --gpu gfx1030"),
        ("build.check({ gpus: 'gfx1100', rocm: '6.1' })", "check --gpu gfx1100 --rocm 6.1"),
        ("build.kernels({ sort: 'vgprs', filter: 'gfx' })", "kernels --sort vgprs --filter gfx"),
        ("build.size()", "size"),
        ("build.plan({ gpus: 'gfx1030' })", "plan --gpu gfx1030"),
    ];
    let ask = |calls: &str| evaluated(&project, &format!("(build => {calls})(open([{files}]))"));
    let printed =
        |line: &str, paths: &[&str]| run(&[&line.split(' ').collect::<Vec<_>>(), paths, &["--json"]].concat()).json();
    let answers = ask(&format!("[{}]", calls.map(|(call, _)| call).join(",")));
    assert_eq!(answers, json!(calls.map(|(_, line)| printed(line, &names))));

    let spills = ["spills-0.hsaco", "spills-1.hsaco"];
    assert_eq!(ask(&format!("diff({}, {})", read(spills[0]), read(spills[1]))), printed("diff", &spills));
    assert_eq!(ask("explain('hipErrorNoBinaryForGpu')"), printed("explain hipErrorNoBinaryForGpu", &[]));
    assert_eq!(ask("plan({ gpus: ['gfx1100', 'gfx1101'] })"), printed("plan --gpu gfx1100 --gpu gfx1101", &[]));

    let to = project.path().join("out");
    printed("extract --gpu gfx1030", &[names[0], names[1], "--to", text(&to)]);
    let extracted = ask("build.extract({ gpus: 'gfx1030' }).files.map(file => [file.name, [...file.bytes]])");
    let extracted: Vec<(String, Vec<u8>)> = serde_json::from_value(extracted).unwrap();
    assert_eq!(extracted.len(), self::files(&to).count());
    assert!(!extracted.is_empty() && extracted.iter().all(|(name, bytes)| fs::read(to.join(name)).unwrap() == *bytes));

    let thrown =
        ask("{ try { build.check({ gpus: '7900 xtz' }) } catch (error) { return [error.kind, error.candidates] } }");
    assert!(thrown[0] == "unknown-gpu" && thrown[1].to_string().contains("7900 XTX"), "{thrown}");
}

#[test]
#[ignore = "needs Node and the wasm32 target: run ./dev test"]
fn mistakes_throw_and_say_what_was_meant() {
    let calls = [
        ("check(bytes, { gpu: 'gfx1030' })", "gpu is no option. They are gpus"),
        ("check(bytes, { gpus: '7900 xtz' })", "Did you mean"),
        ("check(bytes, { gpus: [] })", "is empty"),
        ("check(bytes, { rocm: 6.3 })", "rocm: invalid type: floating point `6.3`, expected a string"),
        ("check(bytes, 'gfx1030')", "the options are an object"),
        ("inspect('libfoo.so')", "Uint8Array"),
        ("targets('gfx9999')", "gfx9999"),
    ];
    let attempt = |(call, _)| {
        format!("(bytes => {{ try {{ {call} }} catch (error) {{ return error.message }} }})(new ArrayBuffer(0))")
    };
    let messages = evaluated(&project(), &format!("[{}]", calls.map(attempt).join(",")));
    for ((call, phrase), message) in calls.iter().zip(messages.as_array().unwrap()) {
        assert!(message.as_str().is_some_and(|message| message.contains(phrase)), "{call}: {message}");
    }
}

#[test]
#[ignore = "needs Node and the wasm32 target: run ./dev test"]
fn the_readmes_example_has_the_right_types_and_runs() {
    let project = project();
    let readme = fs::read_to_string(project.path().join("node_modules/gfxfit/README.md")).unwrap();
    let example = readme.split("```").nth(1).unwrap().trim_start_matches("js");
    let mistake = "// @ts-expect-error\nverdict.outcome == 'maybe';";
    fs::write(project.path().join("example.ts"), [example, mistake].concat()).unwrap();
    fs::copy(fixture("libradeon.so"), project.path().join("foo.whl")).unwrap();
    let [compiler, types] = [".bin/tsc", "@types"].map(|path| in_repository("npm/node_modules").join(path));
    output(&project, text(&compiler), &["--strict", "--module", "nodenext", "--typeRoots", text(&types), "example.ts"]);
    let printed = output(&project, "node", &["example.js"]);
    fs::write(project.path().join("several.ts"), readme.split("```").nth(3).unwrap().trim_start_matches("js")).unwrap();
    output(&project, text(&compiler), &["--strict", "--module", "nodenext", "--typeRoots", text(&types), "several.ts"]);
    assert!(output(&project, "node", &["several.js"]).starts_with("foo.whl loads on gfx1100"));
    assert!(printed.starts_with("fails HSA_OVERRIDE_GFX_VERSION=10.3.0\n") && printed.contains("gfx942"), "{printed}");
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn a_browser_answers_as_the_command_does() {
    let project = project();
    fs::copy(fixture("packages/python.whl"), project.path().join("foo.whl")).unwrap();
    fs::write(project.path().join("index.html"), "<main></main>").unwrap();
    let (_server, url) = serve_files(project.path());
    let answers = Page::at(url, "").eval(
        "Promise.all([import('./node_modules/gfxfit/browser.js'), fetch('foo.whl').then(file => file.arrayBuffer())])
            .then(([{ inspect, check, targets }, bytes]) => [inspect(bytes), check(bytes, { gpus: ['gfx1030', 'MI300X'] }), targets()])",
    );
    let wheel = fs::read(fixture("packages/python.whl")).unwrap();
    let printed = [&["inspect", "-"][..], &["check", "-", "--gpu=gfx1030", "--gpu=MI300X"], &["targets"]]
        .map(|arguments| Run::of(gfxfit(&[arguments, &["--json"]].concat()), &wheel).json());
    assert_eq!(answers, json!(printed));
}
