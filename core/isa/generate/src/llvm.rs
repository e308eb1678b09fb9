//! LLVM's disassembler, through its C API. `llvm-objdump` prints through the same code.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

use gfxfit_isa::Wave;
use gfxfit_isa::field::Words;
use libloading::Library;

type Create = unsafe extern "C" fn(
    *const c_char,
    *const c_char,
    *const c_char,
    *mut c_void,
    c_int,
    *const c_void,
    *const c_void,
) -> *mut c_void;
type Decode = unsafe extern "C" fn(*mut c_void, *const u8, u64, u64, *mut c_char, usize) -> usize;
type Version = unsafe extern "C" fn(*mut u32, *mut u32, *mut u32);

#[allow(unsafe_code, reason = "guard.c has these")]
unsafe extern "C" {
    safe fn catch_crashes();
    fn guarded_decode(
        decode: Decode,
        context: *mut c_void,
        bytes: *const u8,
        size: usize,
        text: *mut c_char,
        room: usize,
    ) -> usize;
}

/// A `libLLVM.so`, which stays loaded.
pub struct Llvm {
    /// Such as `22.1.8`.
    pub version: String,
    create: Create,
    decode: Decode,
}

/// For one processor and wave size. It is never freed.
pub struct Disassembler {
    context: *mut c_void,
    decode: Decode,
}

/// What LLVM makes of some bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// In bytes.
    pub size: usize,
    /// With single spaces, and no comment.
    pub text: String,
}

#[allow(unsafe_code, reason = "the signatures are those of llvm-c/Disassembler.h, and the library is never closed")]
impl Llvm {
    /// # Errors
    ///
    /// If it does not open, or has no AMDGPU target.
    pub fn open(path: &Path) -> Result<Self, libloading::Error> {
        catch_crashes();
        unsafe {
            let library: &Library = Box::leak(Box::new(Library::new(path)?));
            for part in ["TargetInfo", "TargetMC", "Disassembler"] {
                library.get::<unsafe extern "C" fn()>(format!("LLVMInitializeAMDGPU{part}").as_str())?();
            }
            let (mut major, mut minor, mut patch) = (0, 0, 0);
            library.get::<Version>("LLVMGetVersion")?(&mut major, &mut minor, &mut patch);
            let (create, decode) =
                (*library.get("LLVMCreateDisasmCPUFeatures")?, *library.get("LLVMDisasmInstruction")?);
            Ok(Self { version: format!("{major}.{minor}.{patch}"), create, decode })
        }
    }

    /// LLVM ends the process if it does not know the processor.
    pub fn disassembler(&self, processor: &str, wave: Wave) -> Disassembler {
        let features = if wave == Wave::Lanes32 { c"+wavefrontsize32" } else { c"+wavefrontsize64" };
        let (triple, name, null) = (c"amdgcn-amd-amdhsa", CString::new(processor).unwrap_or_default(), ptr::null_mut());
        let context = unsafe { (self.create)(triple.as_ptr(), name.as_ptr(), features.as_ptr(), null, 0, null, null) };
        assert!(!context.is_null(), "LLVM {} has no disassembler for {processor}", self.version);
        Disassembler { context, decode: self.decode }
    }
}

#[allow(unsafe_code, reason = "both buffers are as long as they are said to be, and LLVM ends the text with a NUL")]
impl Disassembler {
    /// `None` if the words are no instruction.
    pub fn decode(&self, words: &Words) -> Option<Answer> {
        let (bytes, mut text) = (words.map(u32::to_le_bytes), [0_u8; 512]);
        let bytes = bytes.as_flattened();
        let size = unsafe {
            guarded_decode(self.decode, self.context, bytes.as_ptr(), bytes.len(), text.as_mut_ptr().cast(), text.len())
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?.split(';').next()?;
        (size > 0).then(|| Answer { size, text: text.split_whitespace().collect::<Vec<_>>().join(" ") })
    }
}

impl Answer {
    /// LLVM prints some operands that the hardware does not take, with a remark.
    pub fn is_sound(&self) -> bool {
        !self.text.contains("/*") && !self.text.contains("nvalid")
    }

    /// The first word.
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }
}
