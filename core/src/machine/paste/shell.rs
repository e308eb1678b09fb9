//! The lines of a terminal or a script: prompts, comments, commands and words.

/// Longer text before a `$` is no prompt.
const LONGEST_PROMPT: usize = 160;

/// What was typed after the prompt, if the line begins with one. A lone `#` begins a comment.
pub(super) fn after_prompt(line: &str) -> Option<&str> {
    if let Some(rest) = line.strip_prefix('➜') {
        // Oh My Zsh: an arrow, the folder, and the state of any repository.
        let mut rest = after_first_word(rest);
        while rest.starts_with("git:(") || rest.starts_with('✗') {
            rest = after_first_word(rest);
        }
        return Some(rest);
    }
    let mut start = line.char_indices().take_while(|&(at, character)| at < LONGEST_PROMPT && character != '=');
    let (at, mark) = start.find(|(_, character)| ['$', '#', '%', '>', '❯', 'λ'].contains(character))?;
    let (prompt, rest) = (&line[..at], &line[at + mark.len_utf8()..]);
    let is_windows = prompt.starts_with("PS ") || prompt.contains(":\\") && !prompt.contains(": ");
    let names_a_host = prompt.contains('@') && prompt.split(' ').count() <= 4;
    let is_one_word = !prompt.rsplit(") ").next().unwrap_or(prompt).trim_end().contains(' ');
    let is_prompt = match mark {
        '>' if is_windows => return Some(rest.trim_start()),
        '>' => names_a_host,
        '#' => names_a_host || (is_one_word && prompt.contains(['/', '~', '-']) && !prompt.ends_with(' ')),
        '%' => names_a_host || (is_one_word && !prompt.ends_with(|last: char| last.is_ascii_digit())),
        _ => names_a_host || is_one_word || prompt.ends_with(']'),
    };
    (is_prompt && (rest.is_empty() || rest.starts_with(' '))).then(|| rest.trim_start())
}

fn after_first_word(text: &str) -> &str {
    text.trim_start().split_once(' ').map_or("", |(_, rest)| rest.trim_start())
}

/// In a shell, a unit file, a batch file or JSON. Markdown's deeper headings are no comments.
pub(super) fn is_comment(line: &str) -> bool {
    ["#", ";", "//", "REM ", "rem "].iter().any(|mark| line.starts_with(mark)) && !is_heading(line)
}

fn is_heading(line: &str) -> bool {
    line.starts_with("##") && !line.contains('=')
}

/// The commands of one line, each as its words without their quotes, and then any comment.
///
/// This is looser than any one shell, since the line may be PowerShell's, a unit file's or a person's: a comma
/// ends a word unless a number follows, a backslash is a character, and so is a quote that is never closed.
pub(super) fn commands(line: &str) -> (Vec<Vec<String>>, &str) {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let mut rest = line;
    while let Some(character) = rest.chars().next().filter(|&character| character != '#' || word.is_some()) {
        rest = &rest[character.len_utf8()..];
        match character {
            '"' | '\'' if rest.contains(character) => {
                let (quoted, after) = rest.split_once(character).unwrap_or_default();
                word.get_or_insert_default().push_str(quoted);
                rest = after;
            }
            ',' if rest.trim_start().starts_with(|next: char| next.is_ascii_digit()) => {
                word.get_or_insert_default().push(',');
                rest = rest.trim_start();
            }
            ',' if rest.is_empty() || rest.starts_with(' ') => words.extend(word.take()),
            ' ' => words.extend(word.take()),
            ';' | '&' | '|' => {
                words.extend(word.take());
                commands.push(std::mem::take(&mut words));
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    commands.push(words);
    commands.retain(|words| !words.is_empty());
    (commands, rest)
}
