//! A launch as the user writes it, and the outputs that are expected of it.

use words::{self, clipped, count};

use super::data::DataFile;
use super::numbers::Type;
use super::{Failure, Number, Verification, data};
use crate::limits::LAUNCH_BYTES;

const FORMS: &str = "write u32:7, f32:0.5, buffer:u32:128 (zeros), buffer:u32:[1,2,3] or buffer:u32:@FILE";

/// Gives the bytes that the text after an `@` stands for.
pub(super) type Attachments<'a> = dyn FnMut(&str) -> Result<Vec<u8>, Failure> + 'a;
/// Opens the file that an `@` names.
type DataFiles<'a> = dyn FnMut(&str) -> Result<DataFile, Failure> + 'a;

/// Gives the numbers that the text after an `@` stands for, as the GPU holds them.
type Numbers<'a> = dyn FnMut(Type, &str) -> Result<Vec<u8>, Failure> + 'a;

/// A kernel to run, and what with.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// As the metadata has it, so mangled.
    pub kernel: String,
    pub(super) blocks: [u32; 3],
    pub(super) threads: [u32; 3],
    /// Dynamic LDS, in bytes.
    pub(super) lds: u32,
    pub(super) arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Argument {
    element: Type,
    pub(super) is_buffer: bool,
    pub(super) bytes: Vec<u8>,
}

impl Launch {
    /// `shape` is the blocks and the threads, each `N` or `X,Y,Z`. `files` gives the bytes of a file.
    pub fn parse(
        kernel: &str,
        shape: [&str; 2],
        lds: u32,
        arguments: &[String],
        files: &mut DataFiles<'_>,
    ) -> Result<Self, Failure> {
        Self::new(kernel, shape, lds, arguments, &mut |element, name| data::in_file(element, name, files(name)?))
    }

    pub(super) fn new(
        kernel: &str,
        [blocks, threads]: [&str; 2],
        lds: u32,
        arguments: &[String],
        attached: &mut Numbers<'_>,
    ) -> Result<Self, Failure> {
        let mut room = LAUNCH_BYTES;
        let arguments =
            arguments.iter().map(|text| Argument::parse(text, &mut room, attached)).collect::<Result<_, _>>()?;
        Ok(Self { kernel: kernel.trim().to_owned(), blocks: axes(blocks)?, threads: axes(threads)?, lds, arguments })
    }

    /// The buffers' contents, end to end.
    pub fn inputs(&self) -> Vec<u8> {
        self.buffers().flat_map(|buffer| buffer.bytes.iter().copied()).collect()
    }

    /// The numbers in the buffers as they came back.
    pub fn outputs(&self, mut bytes: &[u8]) -> Vec<Vec<Number>> {
        self.buffers()
            .map(|buffer| buffer.element.decode(bytes.split_off(..buffer.bytes.len()).unwrap_or_default()))
            .collect()
    }

    /// One text for each buffer, in order: a list, `@FILE`, or `any`.
    pub fn expected(&self, texts: &[String], files: &mut DataFiles<'_>) -> Result<Vec<Vec<Number>>, Failure> {
        if texts.len() > self.buffers().count() {
            return Err(Failure::usage("more outputs are expected than the launch has buffers"));
        }
        let expected = |(buffer, text): (&Argument, &String)| {
            let bytes = match text.trim() {
                "any" => return Ok(Vec::new()),
                text => {
                    contents(buffer.element, text, &mut |element, name| data::in_file(element, name, files(name)?))?
                }
            };
            let [given, wanted] =
                [&bytes, &buffer.bytes].map(|bytes| count(bytes.len() / buffer.element.bytes, "number"));
            match bytes.len() == buffer.bytes.len() {
                true => Ok(buffer.element.decode(&bytes)),
                false => {
                    Err(Failure::usage(format!("“{}” has {given}, and its buffer has {wanted}", clipped(text, 40))))
                }
            }
        };
        self.buffers().zip(texts).map(expected).collect()
    }

    fn buffers(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| argument.is_buffer)
    }
}

impl Argument {
    fn parse(text: &str, room: &mut u64, attached: &mut Numbers<'_>) -> Result<Self, Failure> {
        let malformed = || Failure::usage(format!("“{}” is no argument: {FORMS}", clipped(text, 60)));
        let too_large = || Failure::usage(format!("the arguments are over {}", words::bytes(LAUNCH_BYTES)));
        let (is_buffer, rest) = text.trim().strip_prefix("buffer:").map_or((false, text.trim()), |rest| (true, rest));
        let (element, value) = rest.split_once(':').ok_or_else(malformed)?;
        let element = Type::named(&element.trim().to_ascii_lowercase()).ok_or_else(malformed)?;
        let bytes = match value.trim().parse::<u64>().ok().filter(|_| is_buffer) {
            Some(zeros) => {
                let size = zeros.checked_mul(element.bytes as u64).filter(|size| size <= room);
                vec![0; size.and_then(|size| usize::try_from(size).ok()).ok_or_else(too_large)?]
            }
            None if is_buffer && !value.contains(['[', ',', '@']) => return Err(malformed()),
            None => contents(element, value.trim(), attached)?,
        };
        *room = room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        if bytes.is_empty() || bytes.len() % element.bytes != 0 {
            Err(malformed())
        } else {
            Ok(Self { element, is_buffer, bytes })
        }
    }

    /// The form that [`Argument::parse`] takes, with a count of attached bytes in place of a file's name.
    pub(super) fn spelled(&self) -> String {
        format!("{}{}:@{}", if self.is_buffer { "buffer:" } else { "" }, self.element, self.bytes.len())
    }
}

fn contents(element: Type, text: &str, attached: &mut Numbers<'_>) -> Result<Vec<u8>, Failure> {
    text.strip_prefix('@').map_or_else(|| data::typed(element, text), |name| attached(element, name))
}

/// The error that a floating-point output may have, as a share of what is expected.
pub fn tolerance(text: &str) -> Result<f64, Failure> {
    let share = text.trim().parse().ok().filter(|share: &f64| share.is_finite() && *share >= 0.0);
    share.ok_or_else(|| Failure::usage("the tolerance is a number such as 0.001"))
}

fn axes(text: &str) -> Result<[u32; 3], Failure> {
    // `1,024` is a thousands separator, and no grid of 1 by 24.
    let size = |axis: &str| axis.parse().ok().filter(|_| !axis.starts_with('0'));
    let sizes: Vec<u32> = text.split([',', 'x']).map(|axis| size(axis.trim()).unwrap_or(0)).collect();
    if sizes.len() > 3 || sizes.contains(&0) {
        return Err(Failure::usage(format!("“{}” is no size: write N or X,Y,Z", clipped(text, 40))));
    }
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

pub(super) fn spelled(axes: &[u32]) -> String {
    axes.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
}

impl Verification {
    /// Fails each launch whose outputs are not those of [`Launch::expected`].
    pub fn compare(&mut self, expected: &[Vec<Number>], tolerance: f64) {
        for result in self.results.iter_mut().filter(|result| result.launch.as_deref() == Some("ok")) {
            let difference = expected.iter().enumerate().find_map(|(buffer, wanted)| {
                let actual = |index: usize| result.outputs.as_ref()?.get(buffer)?.get(index).copied();
                let differs =
                    |&index: &usize| !actual(index).is_some_and(|actual| actual.matches(wanted[index], tolerance));
                let first = (0..wanted.len()).find(differs)?;
                let found = actual(first).map_or("missing".to_owned(), |number| number.to_string());
                let all = words::number((0..wanted.len()).filter(differs).count() as u64);
                Some(format!(
                    "wrong output: in buffer {buffer}, [{first}] is {found} and not {} ({all} differing)",
                    wanted[first]
                ))
            });
            result.launch = difference.or(result.launch.take());
        }
    }
}
