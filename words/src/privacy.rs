//! What is taken out of text before it leaves the user: in Markdown, in the page's address or for a dashboard.

use crate::pattern;

/// Where every machine has the same files, so that a path there tells nothing of its user.
const SYSTEM_FOLDERS: [&str; 12] = [
    "/opt/rocm",
    "/opt/amdgpu",
    "/usr/lib",
    "/usr/bin/",
    "/usr/local/lib",
    "/lib/",
    "/lib64/",
    "/etc/ld.so",
    "/dev/kfd",
    "/dev/dri",
    "/sys/",
    "/proc/",
];
const HOME_FOLDERS: [&str; 4] = ["home", "homes", "users", "documents and settings"];
const SEPARATORS: [char; 2] = ['/', '\\'];
const HIDDEN: &str = "…";

/// Without URLs, hosts' addresses, GPUs' serial numbers, users' names and the folders of their files.
pub fn scrubbed(text: &str) -> String {
    // Nearly all text has none of these.
    if !text.contains(['/', '\\', '@']) && !text.contains("GPU-") {
        return text.to_owned();
    }
    let url = pattern!(r#"\b[a-zA-Z][a-zA-Z0-9+.-]*://(?:[^\s"'`”<>]*[^\s"'`”<>.,:;)])?"#);
    let text = url.replace_all(text, "(a URL)");
    // A dashboard calls each server behind one name `NAME@ADDRESS`.
    let address = pattern!(r"@(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*[0-9a-f])");
    let text = address.replace_all(&text, "@…");
    let text = pattern!(r"GPU-[0-9a-fA-F]{8,}").replace_all(&text, "GPU-…");
    let shortened = |found: &regex_lite::Captures<'_>| format!("{}{}", &found[1], short_path(&found[2]));
    let text = pattern!(&outside_path()).replace_all(&text, shortened);
    without_owners(&text)
}

/// Matches what stands before a path that starts outside the current folder, and then that path.
fn outside_path() -> String {
    let before = r#"^|[\s"'`“(\[=:,;]|\s-[A-Za-z]"#;
    let root = r"[A-Za-z]:|\\+\?\\+[A-Za-z]:|~[\w.-]*|\.\.|";
    let ends_name = r#"\s/\\:;,"`”"#;
    // A folder's name may have spaces, as in `Jane Doe` or `OneDrive - Work`. A file's ending or an option ends the path.
    let later_word = format!("-|[^{ends_name}'~.-][^{ends_name}=]*");
    let folder = format!("[^{ends_name}]+|[^{ends_name}.]+(?: (?:{later_word})){{1,5}}");
    format!(r"({before})((?:{root})[/\\]+(?:(?:{folder})[/\\]+)*[^{ends_name}]*)")
}

/// A path that starts outside the current folder keeps only its file's name, and what follows that within a package.
pub fn short_path(path: &str) -> String {
    // A member's name never begins with a separator, so in `wow!/` the mark is part of a folder's name.
    let mut marks = path.match_indices('!').map(|(at, _)| at);
    let member_start = marks.find(|at| !path[at + 1..].starts_with(SEPARATORS));
    let (outer, member) = path.split_at(member_start.unwrap_or(path.len()));
    let is_outside = outer.starts_with(['/', '\\', '~']) || outer.starts_with("..") || outer.get(1..2) == Some(":");
    let name = outer.trim_end_matches(SEPARATORS).rsplit(SEPARATORS).next().unwrap_or(outer);
    let has_folder = outer.trim_matches(SEPARATORS).contains(SEPARATORS);
    let outer = if !is_outside || !has_folder || SYSTEM_FOLDERS.iter().any(|folder| outer.starts_with(folder)) {
        outer
    } else if home_owner(outer) == Some(name) {
        "~"
    } else {
        name
    };
    without_owners(&[outer, member].concat())
}

/// The user whose home folder a path leads through.
pub fn home_owner(path: &str) -> Option<&str> {
    let mut parts = path.split(['/', '\\', '!']).filter(|part| !part.is_empty());
    parts.find(|part| HOME_FOLDERS.contains(&part.to_ascii_lowercase().as_str()))?;
    parts.next()
}

/// A relative path, or one within an image, may lead through a home folder too.
fn without_owners(text: &str) -> String {
    let home = pattern!(r"(?i)((?:^|[^\w.-])(?:homes?|users)[/\\])(?:[^/\\\n:]{1,40}([/\\])|[\w.-]+)");
    home.replace_all(text, format!("${{1}}{HIDDEN}${{2}}")).into_owned()
}
