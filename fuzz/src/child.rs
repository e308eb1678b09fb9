//! The bridge's protocol, in both directions.

use crate::protocol::{CallResult, ChildReply, await_greeting, read_reply, read_request, write_frame};

/// Each line is also framed as it should be, since lengths seldom survive a mutation.
pub(crate) fn conversation(bytes: &[u8]) {
    let _ = await_greeting(&mut &*bytes);
    hear(bytes);
    for message in bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<serde_json::Value>) {
        let mut frame = Vec::new();
        write_frame(&mut frame, &message, b"buffers").unwrap();
        hear(&frame);
    }
}

fn hear(frame: &[u8]) {
    let _ = read_request(&mut &*frame);
    if let Ok((ChildReply { answer: CallResult::Host(host), .. }, _)) = read_reply(&mut &*frame)
        && let Ok(host) = host.with_release(None)
    {
        let _ = (host.title(), host.usable(), host.typed_question());
    }
}
