//! HIP: its devices, its module API, and a fat binary registered as a linked program does it.
//!
//! A kernel can fault or hang whatever its arguments are. No type can prevent that, and the supervisor contains it.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use gfxfit_live::{Dispatch, Failure};

use super::libraries::{RuntimeLibraries, functions};
use super::worker::CallError;

type HipStatus = c_int;
type Pointer = *mut c_void;

const HOST_TO_DEVICE: c_int = 1;
const DEVICE_TO_HOST: c_int = 2;
const FAT_BINARY_MAGIC: u32 = 0x4849_5046;

#[repr(C)]
pub(super) struct Dim3([u32; 3]);

/// What clang puts into `.hipFatBinSegment`.
#[repr(C)]
pub(super) struct Wrapper {
    magic_and_version: [u32; 2],
    image: *const u8,
    unused: usize,
}

functions!(Functions {
    hipInit(u32) -> HipStatus;
    hipGetErrorName(HipStatus) -> *const c_char;
    hipGetDeviceCount(*mut c_int) -> HipStatus;
    hipDeviceGetPCIBusId(*mut u8, c_int, c_int) -> HipStatus;
    hipSetDevice(c_int) -> HipStatus;
    hipModuleLoadData(*mut Pointer, *const u8) -> HipStatus;
    hipModuleUnload(Pointer) -> HipStatus;
    hipModuleGetFunction(*mut Pointer, Pointer, *const c_char) -> HipStatus;
    hipModuleLaunchKernel(Pointer, u32, u32, u32, u32, u32, u32, u32, Pointer, *mut Pointer, *mut Pointer) -> HipStatus;
    __hipRegisterFatBinary(*const Wrapper) -> Pointer;
    __hipRegisterFunction(
        Pointer, Pointer, *const c_char, *const c_char, u32, Pointer, Pointer, Pointer, Pointer, Pointer
    ) -> ();
    hipFuncGetAttributes(Pointer, Pointer) -> HipStatus;
    hipLaunchKernel(Pointer, Dim3, Dim3, *mut Pointer, usize, Pointer) -> HipStatus;
    hipMalloc(*mut Pointer, usize) -> HipStatus;
    hipMemcpy(Pointer, *const c_void, usize, c_int) -> HipStatus;
    hipDeviceSynchronize() -> HipStatus;
});

pub(super) struct Hip {
    call: Functions,
    module: Option<Pointer>,
    fat_binary: Option<Pointer>,
    /// A module's function, or the key under which a fat binary's kernel is registered.
    kernels: HashMap<String, Pointer>,
}

// SAFETY, for every call below: the arguments are as HIP's headers describe, and each pointer outlives its use.
impl Hip {
    pub(super) fn bind(libraries: &RuntimeLibraries) -> Result<Self, CallError> {
        Ok(Self { call: Functions::bind(&libraries.hip()?)?, module: None, fat_binary: None, kernels: HashMap::new() })
    }

    /// Their PCI addresses.
    pub(super) fn devices(&self) -> Result<Vec<String>, CallError> {
        let mut count = 0;
        self.check(unsafe { (self.call.hipInit)(0) })?;
        self.check(unsafe { (self.call.hipGetDeviceCount)(&raw mut count) })?;
        let address = |device| {
            let mut text = [0; 64];
            self.check(unsafe { (self.call.hipDeviceGetPCIBusId)(text.as_mut_ptr(), 63, device) })?;
            Ok(CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned())
        };
        (0..count).map(address).collect()
    }

    /// `image` has to stay where it is until [`Hip::unload`].
    pub(super) fn load_module(&mut self, device: usize, image: &[u8], kernels: &[String]) -> Result<(), CallError> {
        self.unload();
        self.choose(device)?;
        let mut module = null_mut();
        self.check(unsafe { (self.call.hipModuleLoadData)(&raw mut module, image.as_ptr()) })?;
        self.module = Some(module);
        for kernel in kernels {
            let (name, mut function) = (CString::new(kernel.as_str()).unwrap_or_default(), null_mut());
            self.check(unsafe { (self.call.hipModuleGetFunction)(&raw mut function, module, name.as_ptr()) })?;
            self.kernels.insert(kernel.clone(), function);
        }
        Ok(())
    }

    /// Registration reports nothing. Asking for a kernel's attributes loads it, as a launch would, but runs nothing.
    ///
    /// `image` has to stay where it is for good.
    pub(super) fn load_fat_binary(&mut self, device: usize, image: &[u8], kernels: &[String]) -> Result<(), CallError> {
        let wrapper = || {
            Box::into_raw(Box::new(Wrapper {
                magic_and_version: [FAT_BINARY_MAGIC, 1],
                image: image.as_ptr(),
                unused: 0,
            }))
        };
        let handle = *self.fat_binary.get_or_insert_with(|| unsafe { (self.call.__hipRegisterFatBinary)(wrapper()) });
        for kernel in kernels {
            // A kernel's address on the host is only a key, so its name serves.
            self.kernels.entry(kernel.clone()).or_insert_with(|| {
                let (name, none) = (CString::new(kernel.as_str()).unwrap_or_default().into_raw(), null_mut());
                unsafe {
                    (self.call.__hipRegisterFunction)(
                        handle,
                        name.cast(),
                        name,
                        name,
                        u32::MAX,
                        none,
                        none,
                        none,
                        none,
                        none,
                    )
                };
                name.cast()
            });
        }
        self.choose(device)?;
        // Room to spare for a `hipFuncAttributes`.
        let mut attributes = [0_u64; 64];
        let mut resolve =
            |kernel| unsafe { (self.call.hipFuncGetAttributes)(attributes.as_mut_ptr().cast(), self.kernels[kernel]) };
        kernels.iter().try_for_each(|kernel| self.check(resolve(kernel)))
    }

    pub(super) fn unload(&mut self) {
        if let Some(module) = self.module.take() {
            self.kernels.clear();
            unsafe { (self.call.hipModuleUnload)(module) };
        }
    }

    /// `contents` are the buffers end to end, before and after. HIP fills in the hidden arguments.
    pub(super) fn launch(&self, mut dispatch: Dispatch, contents: &mut [u8]) -> Result<(), CallError> {
        let (call, mut copies, mut rest) = (&self.call, Vec::new(), contents);
        let kernel = *self.kernels.get(&dispatch.name).ok_or_else(|| Failure::internal("the kernel is not loaded"))?;
        for (offset, size) in dispatch.buffers.clone() {
            let (ours, mut theirs) = (rest.split_off_mut(..size).unwrap_or_default(), null_mut());
            self.check(unsafe { (call.hipMalloc)(&raw mut theirs, ours.len()) })?;
            self.check(unsafe { (call.hipMemcpy)(theirs, ours.as_ptr().cast(), ours.len(), HOST_TO_DEVICE) })?;
            dispatch.set_address(offset, theirs.addr());
            copies.push((ours, theirs));
        }
        let Dispatch { blocks, threads, lds, kernarg, offsets, .. } = &mut dispatch;
        let mut arguments: Vec<Pointer> = offsets.iter().map(|&offset| kernarg[offset..].as_mut_ptr().cast()).collect();
        let ([x, y, z], [i, j, k], arguments) = (*blocks, *threads, arguments.as_mut_ptr());
        self.check(match self.module {
            Some(_) => unsafe {
                (call.hipModuleLaunchKernel)(kernel, x, y, z, i, j, k, *lds, null_mut(), arguments, null_mut())
            },
            None => unsafe {
                (call.hipLaunchKernel)(kernel, Dim3(*blocks), Dim3(*threads), arguments, *lds as usize, null_mut())
            },
        })?;
        self.check(unsafe { (call.hipDeviceSynchronize)() })?;
        copies.into_iter().try_for_each(|(ours, theirs)| {
            self.check(unsafe { (call.hipMemcpy)(ours.as_mut_ptr().cast(), theirs, ours.len(), DEVICE_TO_HOST) })
        })
    }

    fn choose(&self, device: usize) -> Result<(), CallError> {
        self.check(unsafe { (self.call.hipInit)(0) })?;
        self.check(unsafe { (self.call.hipSetDevice)(device.try_into().unwrap_or(c_int::MAX)) })
    }

    fn check(&self, status: HipStatus) -> Result<(), CallError> {
        if status == 0 {
            return Ok(());
        }
        let name = Some(unsafe { (self.call.hipGetErrorName)(status) }).filter(|name| !name.is_null());
        let name = name.map(|name| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned());
        Err(CallError::Refused(name.unwrap_or_else(|| format!("HIP status {status}"))))
    }
}
