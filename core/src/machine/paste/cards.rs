//! The cards that a piece of text names by their marketing names, code names or PCI IDs.

use std::ops::Range;

use words::{clipped, list};

use super::Gpu;
use super::name_words::{RYZEN, Word, words};
use super::names::quoted;
use super::products::{self, Fullness, NameKind, ProductName};
use super::text::Span;
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::TargetId;

/// After a model number these make it another card: the RX 6800M is not the RX 6800's chip.
const SUFFIXES: [&str; 8] = ["m", "s", "x", "xt", "xtx", "gre", "le", "xl"];
/// After these, a number is some other part's, and "Phoenix" is a brand of board.
const OTHER_PARTS: [&str; 22] = [
    "hd",
    "gt",
    "gtx",
    "rtx",
    "geforce",
    "quadro",
    "nvidia",
    "intel",
    "core",
    "i3",
    "i5",
    "i7",
    "i9",
    "xeon",
    "epyc",
    "threadripper",
    "ram",
    "ddr4",
    "ddr5",
    "lpddr5",
    "lpddr5x",
    "asus",
];
/// Before these, too.
const UNITS: [&str; 4] = ["mhz", "mt", "mb", "mib"];

/// One card, as far as its names tell.
#[derive(Clone, Debug)]
pub(super) struct Card {
    pub(super) range: Range<usize>,
    pub(super) kind: NameKind,
    pub(super) name: String,
    /// The processors that it could be, each with the product that would make it so. None for a CPU with no graphics.
    pub(super) choices: Vec<(&'static str, &'static str)>,
    /// It could hardly be anything but a GPU, as "780M" or "Raphael" in a log could.
    pub(super) is_distinctive: bool,
}

/// What some text names.
pub(super) struct Found {
    pub(super) cards: Vec<Card>,
    /// What looks like the name of a GPU and is none that gfxfit knows.
    pub(super) unknown: Vec<Unknown>,
}

pub(super) struct Unknown {
    pub(super) range: Range<usize>,
    /// It follows "RX" or "Radeon", so it is no other kind of number.
    pub(super) is_distinctive: bool,
}

pub(super) fn find(text: Span<'_>) -> Found {
    let scan = Scan { text, words: words(text.lower) };
    let (mut names, mut unknown, mut index) = (Vec::<Card>::new(), Vec::new(), 0);
    while index < scan.words.len() {
        let follows_a_name = index == 0 || names.last().is_some_and(|last| last.range.end == scan.words[index - 1].end);
        match scan.pci_id(index).or_else(|| scan.name(index, follows_a_name)).or_else(|| scan.plain_cpu(index)) {
            Some((card, length)) => {
                names.push(card);
                index += length;
            }
            None => {
                unknown.extend(scan.unknown(index));
                index += 1;
            }
        }
    }
    // lspci lists in brackets all that was sold with a chip.
    let last_chip_end = |at: usize| {
        let before = &names[..names.partition_point(|name| name.range.start < at)];
        before.iter().rev().take(12).find(|name| name.kind != NameKind::Product).map(|chip| chip.range.end)
    };
    unknown.retain(|found: &Unknown| {
        !last_chip_end(found.range.start).is_some_and(|end| scan.is_bracketed(end, found.range.start))
    });
    Found { cards: scan.merged(names), unknown }
}

/// A name that was left unfinished, such as "Strix".
pub(super) fn begun(text: Span<'_>) -> Option<Card> {
    let [word] = words(text.lower)[..] else { return None };
    let begins_with_it = |entry: &&ProductName| entry.name.to_ascii_lowercase().split(' ').next() == Some(word.text);
    let chips = products::starting_with(word.text).filter(|entry| entry.kind == NameKind::Chip).filter(begins_with_it);
    let choices = choices(chips);
    let name = text.plain[word.start..word.end].to_owned();
    (choices.len() > 1).then_some(Card {
        range: word.start..word.end,
        kind: NameKind::Chip,
        name,
        choices,
        is_distinctive: false,
    })
}

fn choices(entries: impl Iterator<Item = &'static ProductName>) -> Vec<(&'static str, &'static str)> {
    let mut choices = Vec::new();
    for entry in entries {
        if !choices.iter().any(|&(processor, _)| processor == entry.processor) {
            choices.push((entry.processor, entry.name.as_str()));
        }
    }
    choices
}

struct Scan<'a> {
    text: Span<'a>,
    words: Vec<Word<'a>>,
}

impl Scan<'_> {
    /// What stands between a word and the one before it.
    fn gap_before(&self, index: usize) -> &str {
        let from = index.checked_sub(1).map_or(0, |previous| self.words[previous].end);
        self.text.lower.get(from..self.words[index].start).unwrap_or_default()
    }

    fn previous(&self, index: usize) -> &str {
        index.checked_sub(1).map_or("", |previous| self.words[previous].text)
    }

    /// The word at `index`, if only a space parts it from the one before.
    fn adjoining(&self, index: usize) -> &str {
        self.words.get(index).filter(|_| [" ", "-"].contains(&self.gap_before(index))).map_or("", |word| word.text)
    }

    fn is_another_parts(&self, index: usize) -> bool {
        let follows_one = OTHER_PARTS.contains(&self.previous(index)) && !self.adjoining(index).is_empty();
        let is_an_asus_radeon = self.previous(index) == "asus" && self.words[index].text != "phoenix";
        let is_number = !self.words[index].text.starts_with("rx") && self.words[index].text != RYZEN;
        (follows_one && is_number && !is_an_asus_radeon) || UNITS.contains(&self.adjoining(index + 1))
    }

    /// `1002:744c`, `Device 744c` or `0x744c`.
    fn pci_id(&self, index: usize) -> Option<(Card, usize)> {
        let word = self.words[index];
        let digits =
            word.text.strip_prefix("0x").or(["1002", "device"].contains(&self.previous(index)).then_some(word.text));
        let id = u16::from_str_radix(digits.filter(|digits| digits.len() == 4)?, 16).ok()?;
        let is_distinctive = self.previous(index) == "1002";
        Some((Card { is_distinctive, ..Card::of_pci_id(id, word.start..word.end)? }, 1))
    }

    /// The longest name that begins at `index`, and its length in words.
    fn name(&self, index: usize, follows_a_name: bool) -> Option<(Card, usize)> {
        let (first, (key, length)) = (self.words[index], self.longest_key(index)?);
        let mut entries: Vec<&ProductName> =
            products::starting_with(&key).take_while(|entry| entry.key == key).collect();
        let fullness = entries[0].fullness;
        entries.retain(|entry| entry.fullness == fullness);
        // Vega 10 is a chip, and Radeon Vega 10 is another.
        if first.maker == Some("radeon") && entries.iter().any(|entry| entry.kind == NameKind::Product) {
            entries.retain(|entry| entry.kind == NameKind::Product);
        }
        let (kind, range) = (entries[0].kind, first.start..self.words[index + length - 1].end);

        let has_digits = key.contains(|character: char| character.is_ascii_digit());
        let has_letters = key.contains(|character: char| character.is_ascii_alphabetic());
        let is_bare = kind == NameKind::Product && length == 1 && !(has_digits && has_letters);
        let may_be_bare = first.maker.is_some() || follows_a_name || self.gap_before(index).contains('/');
        let next = self.adjoining(index + length);
        let is_mistyped_suffix = next.len() == 3 && next.starts_with("xt");
        let has_a_suffix_more = kind != NameKind::Chip && (SUFFIXES.contains(&next) || is_mistyped_suffix);
        if (is_bare && !may_be_bare) || has_a_suffix_more || self.is_another_parts(index) {
            return None;
        }

        let choices = choices(entries.iter().copied());
        let is_one_name = fullness != Fullness::NoSuffix
            && entries.iter().all(|entry| entry.name == entries[0].name)
            && first.text != RYZEN;
        let name = match self.text.plain[range.clone()].to_owned() {
            _ if is_one_name => entries[0].name.clone(),
            typed if fullness == Fullness::NoSuffix => typed.to_ascii_uppercase(),
            typed => clipped(&typed, 40),
        };
        let is_distinctive = first.maker.is_some()
            || ["rx", "mi", "navi", RYZEN].iter().any(|start| key.starts_with(start))
            || ["xt", "xtx", "gre"].iter().any(|end| key.ends_with(end))
            || (length > 1 && !first.text.starts_with(|first: char| first.is_ascii_digit()));
        Some((Card { range, kind, name, choices, is_distinctive }, length))
    }

    fn longest_key(&self, index: usize) -> Option<(String, usize)> {
        products::starting_with(self.words[index].text).next()?;
        let is_digit = |character: char| character.is_ascii_digit();
        let (mut key, mut longest) = (String::new(), None);
        for (length, word) in (1..).zip(&self.words[index..]) {
            let gap = if length > 1 { self.gap_before(index + length - 1) } else { "" };
            // Only its memory tells one RX 6750 GRE from the other.
            let is_parted = gap.contains(['/', ';', ':', '[', ']']) || (gap.contains(',') && !key.ends_with("gre"));
            // "Vega 6 4 GB" is no Vega 64.
            if is_parted || (key.ends_with(is_digit) && word.text.starts_with(is_digit) && key != "r9") {
                break;
            }
            key += word.text;
            match products::starting_with(&key).next() {
                Some(entry) if entry.key == key => longest = Some((key.clone(), length)),
                Some(_) => {}
                None => break,
            }
        }
        longest
    }

    /// A Ryzen that has no graphics, or none that gfxfit knows. Its number must not pass for a Radeon's.
    fn plain_cpu(&self, index: usize) -> Option<(Card, usize)> {
        let first = Some(self.words[index]).filter(|word| word.text == RYZEN)?;
        let model =
            self.words.get(index + 1).filter(|word| word.text.starts_with(|first: char| first.is_ascii_digit()));
        let range = first.start..model.map_or(first.end, |model| model.end);
        let name = quoted(&self.text.plain[range.clone()]);
        let length = 1 + usize::from(model.is_some());
        Some((Card { range, kind: NameKind::Ryzen, name, choices: Vec::new(), is_distinctive: false }, length))
    }

    fn unknown(&self, index: usize) -> Option<Unknown> {
        let word = self.words[index];
        let unprefixed = word.text.strip_prefix("rx").or(word.text.strip_prefix("mi"));
        let model = unprefixed.unwrap_or(word.text);
        let suffix = model.trim_start_matches(|character: char| character.is_ascii_digit());
        let digits = model.len() - suffix.len();
        if !(3..=4).contains(&digits) {
            return None;
        }
        let follows_a_prefix = ["rx", "mi"].contains(&self.previous(index)) && !self.adjoining(index).is_empty();
        let is_distinctive = unprefixed.is_some() || follows_a_prefix || word.maker.is_some_and(|maker| maker != "amd");
        let has_a_cards_suffix = SUFFIXES.contains(&suffix) || suffix.starts_with("xt");
        let is_shaped_like_one = digits == 4 && model >= "5" && (suffix.is_empty() || has_a_cards_suffix);
        let start = if follows_a_prefix { self.words[index - 1].start } else { word.start };
        let next = self.adjoining(index + 1);
        let end = if SUFFIXES.contains(&next) || next.starts_with("xt") { self.words[index + 1].end } else { word.end };
        ((is_distinctive || is_shaped_like_one) && !self.is_another_parts(index))
            .then_some(Unknown { range: start..end, is_distinctive })
    }

    fn is_bracketed(&self, from: usize, at: usize) -> bool {
        let between = self.text.from(from).value(&[']']).lower;
        at <= from + between.len() && between.get(..at.saturating_sub(from)).is_some_and(|part| part.contains('['))
    }

    /// Joins the names that are one card's: "Navi 31 [Radeon RX 7900 XT/7900 XTX]", or "Ryzen 7840U w/ Radeon 780M".
    fn merged(&self, names: Vec<Card>) -> Vec<Card> {
        let mut groups: Vec<(Card, Vec<String>)> = Vec::new();
        let mut first_end = 0;
        for name in names {
            let product = (name.kind == NameKind::Product).then(|| name.name.clone());
            let is_same = |(card, _): &&mut (Card, _)| {
                let is_listed_for_it = card.kind == NameKind::Chip && self.is_bracketed(first_end, name.range.start);
                let between = &self.text.lower[card.range.end..name.range.start];
                let is_its_id = name.kind == NameKind::PciId && between.ends_with("[1002:");
                let are_two =
                    card.kind == NameKind::Product && name.kind == NameKind::Product && !between.contains('/');
                let agree = name.choices.iter().any(|(processor, _)| card.could_be(processor));
                is_listed_for_it || is_its_id || (agree && !are_two)
            };
            match groups.last_mut().filter(is_same) {
                Some((card, products)) => {
                    card.absorb(name);
                    products.extend(product);
                }
                None => {
                    first_end = name.range.end;
                    groups.push((name, Vec::from_iter(product)));
                }
            }
        }
        let named = |(mut card, products): (Card, Vec<String>)| {
            match &products[..] {
                [only] => card.name.clone_from(only),
                [_, _, ..] if card.kind == NameKind::Product => card.name = clipped(&products.join(" / "), 40),
                _ => {}
            }
            card
        };
        groups.into_iter().map(named).collect()
    }
}

impl Card {
    pub(super) fn of_pci_id(id: u16, range: Range<usize>) -> Option<Self> {
        let (name, choices) = (format!("Device {id:04x}"), vec![(products::with_pci_id(id)?, "")]);
        Some(Self { range, kind: NameKind::PciId, name, choices, is_distinctive: false })
    }

    pub(super) fn could_be(&self, processor: &str) -> bool {
        self.choices.iter().any(|&(choice, _)| choice == processor)
    }

    /// Keeps the choices that `other`, which names the same card, allows too. If that is none, an ID is right.
    pub(super) fn narrow(&mut self, other: &Self) {
        if self.choices.iter().any(|(processor, _)| other.could_be(processor)) {
            self.choices.retain(|(processor, _)| other.could_be(processor));
        } else if other.kind == NameKind::PciId {
            self.choices.clone_from(&other.choices);
        }
    }

    fn absorb(&mut self, later: Self) {
        self.narrow(&later);
        self.range.end = later.range.end;
        self.is_distinctive |= later.is_distinctive;
    }

    /// Never a guess.
    pub(super) fn gpu(&self) -> Result<Gpu, QuestionError> {
        let name = &self.name;
        let choice = |&(processor, product): &(&str, &str)| {
            let is_shared = self.choices.iter().filter(|&&(_, other)| other == product).count() > 1;
            if is_shared { processor.to_owned() } else { format!("{product} ({processor})") }
        };
        match self.choices[..] {
            [(processor, _)] => Ok(Gpu { product: Some(name.clone()), ..TargetId::plain(processor).into() }),
            [] => Err(QuestionError::new(
                QuestionErrorKind::UnknownGpu,
                format!("“{name}” is no CPU whose graphics gfxfit knows: name the GPU, or paste what rocminfo prints"),
            )),
            _ => Err(QuestionError::new(
                QuestionErrorKind::AmbiguousGpu,
                format!(
                    "“{name}” could be more than one GPU. Which is it: {}? rocminfo tells",
                    list(self.choices.iter().map(choice), "or")
                ),
            )
            .with_candidates(self.choices.iter().map(|(processor, _)| processor))),
        }
    }
}
