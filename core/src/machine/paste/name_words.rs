//! Text as the words that can tell one GPU from another.

const MAKERS: [&str; 3] = ["amd", "radeon", "instinct"];
const FILLER: [&str; 9] = ["ati", "tm", "r", "graphics", "gpu", "series", "apu", "apus", "processor"];
/// What stands between "Ryzen" and the model.
const RYZEN_TIERS: [&str; 11] = ["ai", "max", "pro", "plus", "hx", "h", "embedded", "3", "5", "7", "9"];
pub(super) const RYZEN: &str = "ryzen";

#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) end: usize,
    /// The maker's name, if one stood right before it.
    pub(super) maker: Option<&'static str>,
}

/// Leaves out the maker's names and a Ryzen's tier. `lower` is in lower case.
pub(super) fn words(lower: &str) -> Vec<Word<'_>> {
    let (mut words, mut maker, mut in_tier) = (Vec::new(), None, false);
    let mut runs = runs(lower).peekable();
    while let Some((start, run)) = runs.next() {
        let (mut text, end) = (run, start + run.len());
        for name in MAKERS {
            if let Some(rest) = text.strip_prefix(name) {
                (text, maker) = (rest, Some(name));
            }
        }
        let next = runs.peek().map_or("", |&(_, next)| next);
        if text.starts_with(RYZEN) || (!in_tier && implies_ryzen(text, next)) {
            words.push(Word { text: RYZEN, start, end, maker: maker.take() });
            (text, in_tier) = (text.trim_start_matches(RYZEN), true);
        }
        if in_tier {
            text = ["ai", "max", "hx"].iter().fold(text, |text, tier| text.trim_start_matches(tier));
        }
        if !(text.is_empty() || FILLER.contains(&text) || (in_tier && RYZEN_TIERS.contains(&text))) {
            words.push(Word { text, start: end - text.len(), end, maker: maker.take() });
            in_tier = false;
        }
    }
    words
}

/// "AI 9 HX 370", "Max+ 395" and "HX370".
fn implies_ryzen(word: &str, next: &str) -> bool {
    let is_model = |text: &str| text.len() == 3 && text.starts_with(['3', '4']) && text.parse::<u16>().is_ok();
    match word {
        "ai" => ["5", "7", "9", "max"].contains(&next),
        "hx" | "max" => is_model(next),
        _ => word.strip_prefix("hx").is_some_and(is_model),
    }
}

/// The runs of letters and digits, each with its offset.
pub(super) fn runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).filter_map(move |run| {
        let range = start..start + run.len();
        start = range.end + 1;
        (!run.is_empty()).then(|| (range.start, &text[range]))
    })
}
