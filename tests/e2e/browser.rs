//! The page in a real Chromium, driven through ChromeDriver.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fantoccini::wd::WebDriverCompatibleCommand;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{Running, in_repository, serve, text};

const PATIENCE: Duration = Duration::from_secs(90);
const SERIOUS_VIOLATIONS: &str = "axe.run({ resultTypes: ['violations'] }).then(results => results.violations
    .filter(rule => ['serious', 'critical'].includes(rule.impact))
    .map(rule => `${rule.id} at ${rule.nodes[0].target}: ${rule.nodes[0].failureSummary}`))";

pub(crate) struct Page {
    client: Client,
    runtime: Runtime,
    pub(crate) url: String,
    pub(crate) server: Option<Running>,
    #[allow(dead_code, reason = "it lives as long as the page")]
    pub(crate) driver: Running,
}

impl Page {
    /// Starts a server and a browser of its own. `query` is the address from its `?` on.
    pub(crate) fn open(query: &str) -> Self {
        let (server, url) = serve(&[]);
        let mut page = Self::at(url, query);
        page.server = Some(server);
        page
    }

    pub(crate) fn at(url: String, query: &str) -> Self {
        Self::with_flags(url, query, &[])
    }

    /// `flags` are Chromium's.
    pub(crate) fn with_flags(url: String, query: &str, flags: &[&str]) -> Self {
        let driver = Command::new(std::env::var_os("CHROMEDRIVER").unwrap_or("chromedriver".into()))
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn();
        let mut driver = Running(driver.expect("chromedriver is missing: ./dev test installs it"));
        let port = driver
            .wait_for(|line| line.split_once("successfully on port ").map(|(_, port)| port.trim_end_matches('.')));

        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--window-size=1240,900",
        ];
        arguments.extend(flags);
        // Chromium refuses to start as root with its sandbox on.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        arguments.extend(is_root.then_some("--no-sandbox"));
        let capabilities = json!({ "goog:chromeOptions": { "args": arguments } }).as_object().unwrap().clone();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let connect = async {
            ClientBuilder::new(HttpConnector::new())
                .capabilities(capabilities)
                .connect(&format!("http://127.0.0.1:{port}"))
                .await
        };
        let page = Self { client: runtime.block_on(connect).unwrap(), runtime, url, server: None, driver };
        page.visit(query);
        page
    }

    pub(crate) fn visit(&self, query: &str) {
        self.runtime.block_on(self.client.goto(&format!("{}{query}", self.url))).unwrap();
        self.wait_for("main");
    }

    /// The value of a JavaScript expression, once it has one if it is a promise. `$` and `$$` select elements.
    pub(crate) fn eval(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)]; return {expression}"
        );
        self.runtime.block_on(self.client.execute(&script, Vec::new())).unwrap()
    }

    #[track_caller]
    pub(crate) fn wait_until(&self, condition: &str) {
        let started = Instant::now();
        while self.eval(&format!("Boolean({condition})")) != true {
            assert!(started.elapsed() < PATIENCE, "never true: {condition}\n{}", self.eval("document.body.innerText"));
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, selector: &str) {
        self.wait_until(&format!("$({})", json!(selector)));
    }

    /// The text of an element, once it is there and the page is at rest.
    #[track_caller]
    pub(crate) fn text(&self, selector: &str) -> String {
        self.wait_until(&format!("$('main[aria-busy=false]') && $({})", json!(selector)));
        self.eval(&format!("$({}).innerText", json!(selector))).as_str().unwrap().to_owned()
    }

    /// The table of targets, in the form of [`crate::support::targets`].
    pub(crate) fn targets(&self) -> Vec<String> {
        let cells = "[...row.cells].slice(0, 3).map(cell => cell.innerText.replaceAll(',', ''))";
        serde_json::from_value(self.eval(&format!("$$('.targets tbody tr').map(row => {cells}.join(' ')).sort()")))
            .unwrap()
    }

    pub(crate) fn type_into(&self, selector: &str, keys: &str) {
        self.wait_for(selector);
        self.runtime.block_on(async { self.client.find(Locator::Css(selector)).await?.send_keys(keys).await }).unwrap();
    }

    /// Replaces a box's text at one stroke.
    pub(crate) fn paste(&self, selector: &str, text: &str) {
        self.eval(&format!(
            "(box => (box.value = {}, box.dispatchEvent(new InputEvent('input', {{bubbles: true}}))))($({}))",
            json!(text),
            json!(selector)
        ));
    }

    pub(crate) fn click(&self, selector: &str) {
        self.wait_for(selector);
        self.runtime.block_on(async { self.client.find(Locator::Css(selector)).await?.click().await }).unwrap();
    }

    /// Gives a file or a folder to its picker.
    pub(crate) fn choose(&self, path: &Path) {
        self.type_into(if path.is_dir() { "input[webkitdirectory]" } else { "input[type=file]" }, text(path));
        self.wait_until(&format!("$('.drop h1')?.innerText.startsWith({})", json!(path.file_name().unwrap().to_str())));
    }

    /// Drops a file or a folder on the page, as a file manager would.
    pub(crate) fn drop_file(&self, path: &Path) {
        for kind in ["dragEnter", "dragOver", "drop"] {
            let data = json!({ "items": [], "files": [path], "dragOperationsMask": 1 });
            self.devtools("Input.dispatchDragEvent", json!({ "type": kind, "x": 200, "y": 300, "data": data }));
        }
    }

    pub(crate) fn devtools(&self, command: &str, parameters: Value) {
        self.runtime
            .block_on(self.client.issue_cmd(DevTools(json!({ "cmd": command, "params": parameters }))))
            .unwrap();
    }

    pub(crate) fn resize(&self, width: u32, height: u32) {
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false }),
        );
    }

    /// Has axe-core go over the view as it stands: narrow, dark and light. If `GFXFIT_PICTURES` names a folder, a picture
    /// of each goes there, for a person to look at.
    #[track_caller]
    pub(crate) fn review(&self, name: &str) {
        let axe = std::fs::read_to_string(in_repository("npm/node_modules/axe-core/axe.min.js"));
        self.devtools(
            "Runtime.evaluate",
            json!({ "expression": axe.expect("axe-core is missing: ./dev test installs it") }),
        );
        for (width, scheme) in [(360, "light"), (1240, "dark"), (1240, "light")] {
            self.devtools(
                "Emulation.setEmulatedMedia",
                json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
            );
            self.resize(width, 900);
            self.wait_until("document.getAnimations().every(animation => !(animation instanceof CSSTransition))");
            assert_eq!(self.serious_violations(), json!([]), "in {name}, {width} px wide and {scheme}");
            if let Some(folder) = std::env::var_os("GFXFIT_PICTURES") {
                let height = self.eval("document.documentElement.scrollHeight").as_u64().unwrap();
                self.resize(width, height.try_into().unwrap());
                std::fs::write(Path::new(&folder).join(format!("{name}-{width}-{scheme}.png")), self.screenshot())
                    .unwrap();
            }
        }
    }

    /// After a [`Page::review`], which loads axe-core.
    pub(crate) fn serious_violations(&self) -> Value {
        self.eval(SERIOUS_VIOLATIONS)
    }

    pub(crate) fn screenshot(&self) -> Vec<u8> {
        self.runtime.block_on(self.client.screenshot()).unwrap()
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.client.clone().close());
    }
}

#[derive(Debug)]
struct DevTools(Value);

impl WebDriverCompatibleCommand for DevTools {
    fn endpoint(&self, base: &url::Url, session: Option<&str>) -> Result<url::Url, url::ParseError> {
        base.join(&format!("session/{}/goog/cdp/execute", session.unwrap_or_default()))
    }

    fn method_and_body(&self, _: &url::Url) -> (::http::Method, Option<String>) {
        (::http::Method::POST, Some(self.0.to_string()))
    }
}
