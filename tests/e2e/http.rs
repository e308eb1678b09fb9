//! HTTP by hand, so that a test can send what no client library would.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::support::TOKEN;

pub(crate) struct Reply {
    pub(crate) status: u16,
    /// In lower case.
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Reply {
    pub(crate) fn of(mut stream: TcpStream) -> Self {
        let (mut bytes, mut byte) = (Vec::new(), [0]);
        while !bytes.ends_with(b"\r\n\r\n") {
            stream.read_exact(&mut byte).unwrap();
            bytes.push(byte[0]);
        }
        let head = String::from_utf8(bytes).unwrap().to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = String::new();
        stream.take(length.parse().unwrap()).read_to_string(&mut body).unwrap();
        Self { status: head[9..12].parse().unwrap(), head, body }
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.body))
    }

    /// The status and the error's code: `401 bad-token`.
    pub(crate) fn refusal(&self) -> String {
        format!("{} {}", self.status, self.json()["error"]["code"].as_str().unwrap_or("none"))
    }
}

pub(crate) fn authority(url: &str) -> &str {
    url.split('/').nth(2).unwrap()
}

/// `line` is the method and the path. `headers` replace the usual ones, and an empty value takes one away.
pub(crate) fn begin(url: &str, line: &str, headers: &[(&str, &str)], body: &[u8]) -> TcpStream {
    let (bearer, length) = (format!("Bearer {TOKEN}"), body.len().to_string());
    let usual = [("Host", authority(url)), ("Authorization", &bearer), ("Content-Length", &length)];
    let kept = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
    let lines =
        kept.chain(headers).filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}: {value}\r\n"));
    let mut stream = TcpStream::connect(authority(url)).unwrap();
    stream
        .write_all(&[format!("{line} HTTP/1.1\r\n{}\r\n", lines.collect::<String>()).as_bytes(), body].concat())
        .unwrap();
    stream
}

pub(crate) fn request(url: &str, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
    Reply::of(begin(url, line, headers, body))
}

pub(crate) fn get(url: &str, path: &str) -> Reply {
    request(url, &format!("GET {path}"), &[], b"")
}

pub(crate) fn post(url: &str, path: &str, body: &[u8]) -> Reply {
    request(url, &format!("POST {path}"), &[], body)
}
