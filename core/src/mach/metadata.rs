//! The MessagePack metadata of v3 and later.

use super::symbols::{KernelNames, NameHash};
use crate::message_pack::Values;

/// One entry of `amdhsa.kernels`. Hand-written assembly leaves out any key it likes.
#[derive(Default)]
pub(super) struct KernelMetadata<'a> {
    /// The whole entry, for the keys that reading an inventory passes over.
    pub(super) entry: &'a [u8],
    pub(super) name: &'a [u8],
    pub(super) symbol: &'a [u8],
    pub(super) vgprs: Option<u32>,
    pub(super) wave_size: Option<u32>,
    pub(super) max_workgroup: Option<u32>,
    pub(super) required_workgroup: Option<u32>,
    pub(super) wgp_mode: Option<bool>,
    pub(super) uses_hostcall: bool,
}

impl KernelMetadata<'_> {
    pub(super) fn names(&self) -> KernelNames {
        let (name, stem) = (NameHash::of(self.name), self.symbol.strip_suffix(b".kd").unwrap_or(self.symbol));
        KernelNames { name, function: if stem == self.name { name } else { NameHash::of(stem) } }
    }

    /// What HIP cannot do without, and this entry lacks.
    pub(super) fn lack(&self) -> Option<&'static str> {
        let is_text = || str::from_utf8(self.name).is_ok_and(|name| !name.contains(char::is_control));
        let is_like_symbol = self.symbol.strip_suffix(b".kd") == Some(self.name);
        if self.name.is_empty() || !(is_like_symbol || is_text()) {
            return Some("its metadata has lost a kernel's name");
        }
        self.max_workgroup.is_none_or(|size| size == 0).then_some("its metadata has lost a kernel's workgroup size")
    }
}

/// Which of the top-level keys a note has.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) has_kernels: bool,
    pub(super) has_version: bool,
}

/// `None` if the note is not a well-formed map.
pub(super) fn for_each_kernel<'a>(note: &'a [u8], mut visit: impl FnMut(&KernelMetadata<'a>)) -> Option<Outline> {
    let hostcall = memchr::memmem::Finder::new("hidden_hostcall_buffer");
    let (mut rest, mut outline) = (Values(note), Outline::default());
    for _ in 0..rmp::decode::read_map_len(&mut rest.0).ok()? {
        let key = rest.string()?;
        if key != b"amdhsa.kernels" {
            let mut value = Values(rest.skip()?);
            let is_version = key == b"amdhsa.version";
            outline.has_version |= is_version && value.items(Values::number).is_some_and(|parts| parts.len() >= 2);
            continue;
        }
        outline.has_kernels = true;
        for _ in 0..rmp::decode::read_array_len(&mut rest.0).ok()? {
            let mut kernel = KernelMetadata { entry: rest.0, ..KernelMetadata::default() };
            rest.entries(|key, mut value| {
                match key {
                    b".name" => kernel.name = value.string().unwrap_or_default(),
                    b".symbol" => kernel.symbol = value.string().unwrap_or_default(),
                    b".vgpr_count" => kernel.vgprs = value.number(),
                    b".wavefront_size" => kernel.wave_size = value.number(),
                    b".max_flat_workgroup_size" => kernel.max_workgroup = value.number(),
                    b".reqd_workgroup_size" => kernel.required_workgroup = value.product(),
                    b".workgroup_processor_mode" => kernel.wgp_mode = value.flag(),
                    b".args" => kernel.uses_hostcall = hostcall.find(value.0).is_some(),
                    _ => {}
                }
                Some(())
            })?;
            visit(&kernel);
        }
    }
    Some(outline)
}
