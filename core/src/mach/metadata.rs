//! The MessagePack metadata of v3 and later.

use crate::message_pack::Values;

/// One entry of `amdhsa.kernels`. Hand-written assembly leaves out any key it likes.
#[derive(Default)]
pub(super) struct Kernel<'a> {
    /// The whole entry, for the keys that reading an inventory passes over.
    pub(super) entry: &'a [u8],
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
            let mut kernel = Kernel { entry: rest.0, ..Kernel::default() };
            rest.entries(|key, mut value| {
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
                Some(())
            })?;
            visit(&kernel);
        }
    }
    Some(())
}
