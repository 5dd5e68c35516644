//! Drives headless Chromium through its DevTools protocol.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// The protocol is on descriptors 3 and 4. The sandbox needs privileges that containers lack.
const LAUNCH: &str = r#"exec "$0" --headless --no-sandbox --disable-gpu --disable-background-networking \
    --window-size=1280,900 --remote-debugging-pipe --user-data-dir="$1" about:blank 3<&0 4>&1 >/dev/null 2>&1"#;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// `None` if Chromium is not installed.
    pub fn start() -> Option<Self> {
        let (program, profile) = (which::which("chromium").ok()?, tempfile::tempdir().unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", LAUNCH]).arg(program).arg(profile.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: json!(""), events: Vec::new(), _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session =
            browser.call("Target.attachToTarget", json!({"targetId": tab, "flatten": true}))["sessionId"].take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        Some(browser)
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        let message = json!({"id": 1, "sessionId": self.session, "method": method, "params": parameters});
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        let mut reply = self.wait_for(|message| message["id"] == 1);
        assert!(reply["error"].is_null() && reply["result"]["exceptionDetails"].is_null(), "{message}: {reply}");
        reply["result"].take()
    }

    /// Loads a page, which must raise no error and ask for nothing but files.
    pub fn open(&mut self, page: &Path) {
        self.events.clear();
        self.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        let is_loaded = |event: &Value| event["method"] == "Page.loadEventFired";
        if !self.events.iter().any(is_loaded) {
            self.wait_for(is_loaded);
        }
        self.evaluate("0");
    }

    /// The value of a JavaScript expression, or of the promise that it gives.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let parameters = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let value = self.call("Runtime.evaluate", parameters)["result"]["value"].take();
        for event in self.events.drain(..) {
            let url = event["params"]["request"]["url"].as_str().unwrap_or("file:");
            let is_error = event["method"] == "Runtime.exceptionThrown" || event["params"]["entry"]["level"] == "error";
            assert!(!is_error && (url.starts_with("file:") || url.starts_with("data:")), "{event}");
        }
        value
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let message = serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium has ended")).unwrap();
            if is_wanted(&message) {
                return message;
            }
            self.events.push(message);
        }
    }
}

impl Drop for Browser {
    /// Chromium ends with all of its processes when its pipe is closed.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
