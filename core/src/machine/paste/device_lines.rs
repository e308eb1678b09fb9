//! Lines in which lspci, neofetch, fastfetch, inxi, vulkaninfo, amd-smi or a bug report's form give one device.

use super::name_words::runs;
use super::text::Span;

/// The classes of PCI device that a GPU may be, as lspci names and numbers them.
const GPU_CLASSES: [&str; 8] =
    ["vga ", "display ", "3d ", "processing accelerators", "co-processor", "0300:", "0380:", "1200:"];
/// Whatever follows these is a GPU.
const GPU_LABELS: [&str; 7] =
    ["gpu", "gpus", "graphics", "graphics card", "graphics processor", "gpu name", "vga compatible controller"];
/// What follows these may be any device.
const DEVICE_LABELS: [&str; 7] =
    ["renderer string", "device", "marketing name", "product", "card", "card name", "device name"];
/// A line of a log that gives a device, and no more than its code name or ID, has one of these.
pub(super) const SIGNS: [&str; 5] = ["gpu:", "device-", "marketing name", "amd/ati", "1002:"];
/// Other functions of a card or a CPU, which bear the chip's name too.
const NO_GPU: [&str; 3] = ["audio", "hdmi", "snd_"];
/// A label begins no later in its line: neofetch draws a logo first.
const LONGEST_MARGIN: usize = 100;

pub(super) enum Line<'a> {
    DeviceLine(DeviceLine<'a>),
    /// A device that is no GPU, whatever it is called.
    OtherDevice,
    Text,
}

pub(super) struct DeviceLine<'a> {
    /// Devices with the same label are different devices. Those with different labels may be the same.
    pub(super) label: &'static str,
    /// Its number or address in the line. Empty if it has none.
    pub(super) place: &'a str,
    pub(super) name: Span<'a>,
    pub(super) is_gpu: bool,
}

impl DeviceLine<'_> {
    /// Without the vendor that lspci puts first, and the notes that tools put last.
    pub(super) fn bare_name(&self) -> &str {
        let name = self.name.plain.rsplit("[AMD/ATI]").next().unwrap_or_default();
        let name = [" (", " [", " driver:", ","]
            .iter()
            .fold(name.trim(), |name, note| name.split(note).next().unwrap_or(name));
        if name.is_empty() { "AMD Radeon Graphics" } else { name }
    }

    /// Whether the name is an AMD GPU's, however little else it says.
    pub(super) fn is_amd(&self) -> bool {
        let is_telling = |word: &str| {
            ["radeon", "instinct", "amdgpu", "ati"].contains(&word)
                || (self.is_gpu && ["amd", "1002", "igpu"].contains(&word))
        };
        // libdrm has no name for a GPU that is newer than it.
        let is_nameless = self.label == "marketing name" && self.name.plain.is_empty();
        is_nameless || runs(self.name.lower).any(|(_, word)| is_telling(word))
    }
}

pub(super) fn classify(line: Span<'_>) -> Line<'_> {
    if let Some((place, rest)) = after_pci_address(line.skip(&['|', ' '])) {
        let is_table = line.plain.starts_with('|');
        let class = rest.skip(&['"']);
        if !is_table && !GPU_CLASSES.iter().any(|name| class.lower.starts_with(name)) {
            return Line::OtherDevice;
        }
        let name = rest.from(rest.plain.find(": ").filter(|_| !is_table).map_or(0, |at| at + 2)).value(&['|']);
        return Line::DeviceLine(DeviceLine {
            label: if is_table { "amd-smi" } else { "lspci" },
            place,
            name,
            is_gpu: true,
        });
    }
    if let Some(name) = line.strip("devicename ") {
        return Line::DeviceLine(DeviceLine {
            label: "vulkaninfo",
            place: "",
            name: name.skip(&[' ', '=']),
            is_gpu: false,
        });
    }
    if line.lower.starts_with("subsystem:") {
        return Line::OtherDevice;
    }
    let colons = line.lower.bytes().take(LONGEST_MARGIN).enumerate().filter(|&(_, byte)| byte == b':');
    let devices = colons.filter_map(|(at, _)| labelled(&line.lower[..at], line.from(at + 1)));
    // inxi begins its first device on the line of its heading, "Graphics:".
    match devices.take(2).reduce(|first, second| if first.name.lower.starts_with("device-") { second } else { first }) {
        Some(device) if device.name.has_any(&NO_GPU) && !device.is_gpu => Line::OtherDevice,
        Some(device) => Line::DeviceLine(device),
        None => Line::Text,
    }
}

/// `03:00.0` or `0000:03:00.0`, and what follows it.
fn after_pci_address(line: Span<'_>) -> Option<(&str, Span<'_>)> {
    let fits = |shape: &&&str| {
        let agrees = |(wanted, byte): (u8, u8)| if wanted == b'x' { byte.is_ascii_hexdigit() } else { byte == wanted };
        line.lower.len() > shape.len() && shape.bytes().zip(line.lower.bytes()).all(agrees)
    };
    let length = ["xx:xx.x ", "xxxx:xx:xx.x "].iter().find(fits)?.len();
    Some((&line.lower[..length], line.from(length).skip(&[' '])))
}

fn labelled<'a>(before: &'a str, after: Span<'a>) -> Option<DeviceLine<'a>> {
    let is_numbering = |character: char| character.is_ascii_digit() || " -#[]".contains(character);
    let unnumbered = before.trim_end_matches(is_numbering);
    let ends_it = |label: &&&str| {
        unnumbered
            .strip_suffix(**label)
            .is_some_and(|margin| !margin.ends_with(|last: char| last.is_alphanumeric() || last == '_'))
    };
    let label = *GPU_LABELS.iter().chain(&DEVICE_LABELS).find(ends_it)?;
    let (place, name) = (before[unnumbered.len()..].trim(), after.skip(&[' ']).value(&[]));
    Some(DeviceLine { label, place, name, is_gpu: GPU_LABELS.contains(&label) })
}
