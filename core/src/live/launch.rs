//! A launch as the user writes it, checked against the kernel's metadata and laid out for a runtime.

use serde::{Deserialize, Serialize};

use super::numbers::Type;
use super::{Agent, Failure, Number, Parameter, Signature, Verification};
use crate::input::clamped;
use crate::limits::{KERNARG_BYTES, LAUNCH_BYTES};
use crate::words::{self, clipped, count, short_list};

const FORMS: &str = "write u32:7, f32:0.5, buffer:u32:128 (zeros), buffer:u32:[1,2,3] or buffer:u32:@FILE";

/// Gives the bytes that the text after an `@` stands for.
pub(super) type Attachments<'a> = dyn FnMut(&str) -> Result<Vec<u8>, Failure> + 'a;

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
    is_buffer: bool,
    pub(super) bytes: Vec<u8>,
}

/// A launch that suits its kernel. The buffers' contents travel beside it, end to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    /// What HIP knows the kernel by.
    pub name: String,
    /// What HSA knows it by.
    pub symbol: String,
    /// Workgroups along each axis.
    pub blocks: [u32; 3],
    /// Threads of a workgroup along each axis.
    pub threads: [u32; 3],
    /// Dynamic LDS, in bytes.
    pub lds: u32,
    /// The argument segment, with the scalars and the hidden arguments in it.
    pub kernarg: Vec<u8>,
    /// Where in it each of the caller's arguments is.
    pub offsets: Vec<usize>,
    /// Where in it each buffer's address goes, and that buffer's size.
    pub buffers: Vec<(usize, usize)>,
    /// Where the queue's address goes.
    pub queue_offset: Option<usize>,
}

impl Launch {
    /// `blocks` and `threads` are `N` or `X,Y,Z`.
    pub fn parse(
        kernel: &str,
        [blocks, threads]: [&str; 2],
        lds: u32,
        arguments: &[String],
        attachments: &mut Attachments<'_>,
    ) -> Result<Self, Failure> {
        let mut room = LAUNCH_BYTES;
        let arguments =
            arguments.iter().map(|text| Argument::parse(text, &mut room, attachments)).collect::<Result<_, _>>()?;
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
    pub fn expected(&self, texts: &[String], attachments: &mut Attachments<'_>) -> Result<Vec<Vec<Number>>, Failure> {
        if texts.len() > self.buffers().count() {
            return Err(Failure::usage("more outputs are expected than the launch has buffers"));
        }
        let expected = |(buffer, text): (&Argument, &String)| {
            let bytes = match text.trim() {
                "any" => return Ok(Vec::new()),
                text => contents(buffer.element, text, attachments)?,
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

    /// Checks the launch against the kernel's metadata and the GPU's limits.
    pub fn dispatch(&self, kernels: &[Signature], agent: &Agent) -> Result<Dispatch, Failure> {
        let name = clipped(&self.kernel, 100);
        let Some(kernel) = kernels.iter().find(|kernel| kernel.name == self.kernel) else {
            let names = short_list(kernels.iter().map(|kernel| clipped(&kernel.name, 100)), 5);
            return Err(Failure::usage(format!(
                "the code for {} has no kernel “{name}”, only: {names}",
                agent.processor
            )));
        };
        let refuse = |why: String| Failure::usage(format!("{name} {why}"));
        let (own, hidden): (Vec<&Parameter>, Vec<_>) =
            kernel.parameters.iter().partition(|parameter| !parameter.is_hidden());
        if own.len() != self.arguments.len() || !own.iter().zip(&self.arguments).all(|(its, ours)| ours.suits(its)) {
            let takes = if own.is_empty() {
                "no arguments".to_owned()
            } else {
                short_list(own.iter().map(|its| describe(its)), 24)
            };
            return Err(refuse(format!("takes {takes}, and was given {}", self.describe_arguments())));
        }
        self.check_shape(kernel, agent).map_err(refuse)?;
        let ends = kernel.parameters.iter().map(|parameter| parameter.offset.saturating_add(parameter.size));
        let size = Some(ends.fold(kernel.kernarg_bytes, u32::max)).filter(|&size| size <= KERNARG_BYTES);
        let mut kernarg = vec![0; size.ok_or_else(|| refuse("has too large an argument segment".to_owned()))? as usize];

        let mut buffers = Vec::new();
        for (parameter, argument) in own.iter().zip(&self.arguments) {
            match argument.is_buffer {
                true => buffers.push((parameter.offset as usize, argument.bytes.len())),
                false => kernarg[parameter.offset as usize..][..argument.bytes.len()].copy_from_slice(&argument.bytes),
            }
        }
        for parameter in &hidden {
            let (value, size) =
                (u64::from(self.hidden_value(&parameter.kind)).to_le_bytes(), parameter.size.min(8) as usize);
            kernarg[parameter.offset as usize..][..size].copy_from_slice(&value[..size]);
        }
        let queue = hidden.iter().find(|parameter| parameter.kind == "hidden_queue_ptr" && parameter.size == 8);
        Ok(Dispatch {
            name: kernel.name.clone(),
            symbol: kernel.symbol.clone(),
            blocks: self.blocks,
            threads: self.threads,
            lds: self.lds,
            kernarg,
            offsets: own.iter().map(|parameter| parameter.offset as usize).collect(),
            buffers,
            queue_offset: queue.map(|parameter| parameter.offset as usize),
        })
    }

    fn buffers(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| argument.is_buffer)
    }

    fn describe_arguments(&self) -> String {
        let one = |argument: &Argument| match argument.is_buffer {
            true => "a buffer".to_owned(),
            false => format!("a value of {}", count(argument.bytes.len(), "byte")),
        };
        if self.arguments.is_empty() { "none".to_owned() } else { short_list(self.arguments.iter().map(one), 24) }
    }

    fn check_shape(&self, kernel: &Signature, agent: &Agent) -> Result<(), String> {
        let threads = self.threads.iter().fold(1_u32, |product, &axis| product.saturating_mul(axis));
        let most = kernel.max_workgroup.unwrap_or(u32::MAX).min(agent.max_workgroup_size);
        let fits_axis = |axis: usize| {
            self.blocks[axis].checked_mul(self.threads[axis]).is_some_and(|all| all <= agent.max_grid_dimensions[axis])
        };
        match &kernel.required_workgroup {
            Some(required) if *required != self.threads && required != &[0; 3] => {
                Err(format!("must be launched with {} threads", spelled(required)))
            }
            _ if threads > most => Err(format!("takes at most {most} threads in a block, not {threads}")),
            _ if !(0..3).all(fits_axis) => Err(format!("cannot have a grid that large on {}", agent.processor)),
            _ => Ok(()),
        }
    }

    /// Grids are whole blocks with no offset, and there is no printf, hostcall or heap buffer: those are all zero.
    fn hidden_value(&self, kind: &str) -> u32 {
        let axis = "xyz".chars().position(|axis| kind.ends_with(axis)).unwrap_or(0);
        match kind {
            _ if kind.starts_with("hidden_block_count_") => self.blocks[axis],
            _ if kind.starts_with("hidden_group_size_") => self.threads[axis],
            "hidden_grid_dims" => dimensions(self.blocks, self.threads).into(),
            "hidden_dynamic_lds_size" => self.lds,
            _ => 0,
        }
    }
}

impl Dispatch {
    /// Writes a pointer into the argument segment.
    pub fn set_address(&mut self, offset: usize, address: usize) {
        self.kernarg[offset..][..8].copy_from_slice(&(address as u64).to_le_bytes());
    }

    /// How many axes the grid uses.
    pub fn dimensions(&self) -> u16 {
        dimensions(self.blocks, self.threads)
    }
}

fn dimensions(blocks: [u32; 3], threads: [u32; 3]) -> u16 {
    (2..=3).rfind(|&axis| blocks[usize::from(axis) - 1] > 1 || threads[usize::from(axis) - 1] > 1).unwrap_or(1)
}

impl Argument {
    fn parse(text: &str, room: &mut u64, attachments: &mut Attachments<'_>) -> Result<Self, Failure> {
        let malformed = || Failure::usage(format!("“{}” is no argument: {FORMS}", clipped(text, 60)));
        let too_large = || Failure::usage(format!("the arguments are over {}", words::bytes(LAUNCH_BYTES)));
        let (is_buffer, rest) = text.trim().strip_prefix("buffer:").map_or((false, text.trim()), |rest| (true, rest));
        let (element, value) = rest.split_once(':').ok_or_else(malformed)?;
        let element = Type::named(&element.trim().to_ascii_lowercase()).ok_or_else(malformed)?;
        let bytes = match value.trim().parse::<u64>().ok().filter(|_| is_buffer) {
            Some(zeros) => {
                let size = zeros.checked_mul(element.bytes as u64).filter(|size| size <= room);
                vec![0; clamped(size.ok_or_else(too_large)?)]
            }
            None if is_buffer && !value.contains(['[', ',', '@']) => return Err(malformed()),
            None => contents(element, value.trim(), attachments)?,
        };
        *room = room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        if bytes.is_empty() { Err(malformed()) } else { Ok(Self { element, is_buffer, bytes }) }
    }

    /// The form that [`Argument::parse`] takes, with a count of attached bytes in place of a file's name.
    pub(super) fn spelled(&self) -> String {
        format!("{}{}:@{}", if self.is_buffer { "buffer:" } else { "" }, self.element, self.bytes.len())
    }

    fn suits(&self, parameter: &Parameter) -> bool {
        match (parameter.kind.as_str(), self.is_buffer) {
            // Hand-written assembly declares its pointers as plain values.
            ("global_buffer" | "by_value", true) => parameter.size == 8,
            ("by_value", false) => parameter.size as usize == self.bytes.len(),
            _ => false,
        }
    }
}

/// Whether a file holds its numbers as text. Any other holds them as the GPU does, in little-endian bytes.
pub fn is_list_file(name: &str) -> bool {
    [".txt", ".csv", ".json"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending))
}

fn contents(element: Type, text: &str, attachments: &mut Attachments<'_>) -> Result<Vec<u8>, Failure> {
    let Some(name) = text.strip_prefix('@') else { return element.encode(text) };
    let bytes = attachments(name)?;
    if is_list_file(name) {
        element.encode(&String::from_utf8_lossy(&bytes))
    } else if name.ends_with(".npy") {
        Err(Failure::usage(format!("{name} has NumPy's header before its numbers: save it with `tofile`")))
    } else if bytes.len() % element.bytes != 0 {
        Err(Failure::usage(format!("{name} has {}, which is no whole number of {element}", count(bytes.len(), "byte"))))
    } else {
        Ok(bytes)
    }
}

fn describe(parameter: &Parameter) -> String {
    let what = match parameter.kind.as_str() {
        "global_buffer" => "a buffer".to_owned(),
        "by_value" => format!("a value of {}", count(parameter.size, "byte")),
        other => format!("a {} (which gfxfit cannot pass)", clipped(other, 40)),
    };
    parameter.name.as_ref().map_or_else(|| what.clone(), |name| format!("{what} ({})", clipped(name, 40)))
}

fn axes(text: &str) -> Result<[u32; 3], Failure> {
    let sizes: Vec<u32> = text.split([',', 'x']).map(|size| size.trim().parse().unwrap_or(0)).collect();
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
