//! gfxfit-core through its public API. One test program, so that it is linked once.

mod support;
mod truth;
