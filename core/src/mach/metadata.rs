//! The MessagePack metadata of v3 and later. One library can hold 600 MB of it, so it is walked and never built up.

use rmp::Marker;

/// One entry of `amdhsa.kernels`. Hand-written assembly leaves out any key it likes.
#[derive(Default)]
pub(super) struct Kernel<'a> {
    pub(super) name: &'a [u8],
    pub(super) vgprs: Option<u32>,
    pub(super) wave_size: Option<u32>,
    pub(super) max_workgroup: Option<u32>,
    pub(super) required_workgroup: Option<u32>,
    pub(super) wgp_mode: Option<bool>,
    pub(super) uses_hostcall: bool,
}

/// `None` if the note is not a well-formed map.
pub(super) fn for_each_kernel<'a>(note: &'a [u8], mut visit: impl FnMut(&Kernel<'a>)) -> Option<()> {
    let hostcall = memchr::memmem::Finder::new("hidden_hostcall_buffer");
    let mut rest = Values(note);
    for _ in 0..rmp::decode::read_map_len(&mut rest.0).ok()? {
        if rest.string()? != b"amdhsa.kernels" {
            rest.skip()?;
            continue;
        }
        for _ in 0..rmp::decode::read_array_len(&mut rest.0).ok()? {
            let mut kernel = Kernel::default();
            for _ in 0..rmp::decode::read_map_len(&mut rest.0).ok()? {
                let key = rest.string()?;
                let mut value = Values(rest.skip()?);
                match key {
                    b".name" => kernel.name = value.string().unwrap_or_default(),
                    b".vgpr_count" => kernel.vgprs = value.number(),
                    b".wavefront_size" => kernel.wave_size = value.number(),
                    b".max_flat_workgroup_size" => kernel.max_workgroup = value.number(),
                    b".reqd_workgroup_size" => kernel.required_workgroup = value.product(),
                    b".workgroup_processor_mode" => kernel.wgp_mode = value.flag(),
                    b".args" => kernel.uses_hostcall = hostcall.find(value.0).is_some(),
                    _ => {}
                }
            }
            visit(&kernel);
        }
    }
    Some(())
}

/// Encoded values that are yet to be read.
struct Values<'a>(&'a [u8]);

impl<'a> Values<'a> {
    fn string(&mut self) -> Option<&'a [u8]> {
        let length = rmp::decode::read_str_len(&mut self.0).ok()?;
        self.0.split_off(..length as usize)
    }

    fn number(&mut self) -> Option<u32> {
        rmp::decode::read_int(&mut self.0).ok()
    }

    /// LLVM writes this flag as a number in some versions and as a boolean in others.
    fn flag(&mut self) -> Option<bool> {
        rmp::decode::read_bool(&mut { self.0 }).ok().or_else(|| Some(self.number()? != 0))
    }

    fn product(&mut self) -> Option<u32> {
        let length = rmp::decode::read_array_len(&mut self.0).ok()?;
        (0..length).try_fold(1_u32, |product, _| product.checked_mul(self.number()?)).filter(|&product| product > 0)
    }

    fn length<const BYTES: usize>(&mut self) -> Option<u64> {
        Some(self.0.split_off(..BYTES)?.iter().fold(0, |length, &byte| length << 8 | u64::from(byte)))
    }

    /// Steps over one value and returns its bytes. It counts what is left to skip, so nesting costs no stack.
    fn skip(&mut self) -> Option<&'a [u8]> {
        let before = self.0;
        let mut pending: u64 = 1;
        while pending > 0 {
            let (bytes, values) = match Marker::from_u8(*self.0.split_off_first()?) {
                Marker::FixStr(length) => (length.into(), 0),
                Marker::FixPos(_) | Marker::FixNeg(_) | Marker::Null | Marker::True | Marker::False => (0, 0),
                Marker::FixMap(length) => (0, 2 * u64::from(length)),
                Marker::FixArray(length) => (0, length.into()),
                Marker::U8 | Marker::I8 => (1, 0),
                Marker::U16 | Marker::I16 | Marker::FixExt1 => (2, 0),
                Marker::FixExt2 => (3, 0),
                Marker::U32 | Marker::I32 | Marker::F32 => (4, 0),
                Marker::FixExt4 => (5, 0),
                Marker::U64 | Marker::I64 | Marker::F64 => (8, 0),
                Marker::FixExt8 => (9, 0),
                Marker::FixExt16 => (17, 0),
                Marker::Str8 | Marker::Bin8 => (self.length::<1>()?, 0),
                Marker::Str16 | Marker::Bin16 => (self.length::<2>()?, 0),
                Marker::Str32 | Marker::Bin32 => (self.length::<4>()?, 0),
                Marker::Ext8 => (self.length::<1>()? + 1, 0),
                Marker::Ext16 => (self.length::<2>()? + 1, 0),
                Marker::Ext32 => (self.length::<4>()? + 1, 0),
                Marker::Array16 => (0, self.length::<2>()?),
                Marker::Array32 => (0, self.length::<4>()?),
                Marker::Map16 => (0, 2 * self.length::<2>()?),
                Marker::Map32 => (0, 2 * self.length::<4>()?),
                Marker::Reserved => return None,
            };
            self.0 = self.0.get(usize::try_from(bytes).ok()?..)?;
            pending = pending - 1 + values;
        }
        Some(&before[..before.len() - self.0.len()])
    }
}
