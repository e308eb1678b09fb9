//! Stand-ins for library code that is compiled anew for each type. Those copies came to a tenth of the page's download.

mod decode;
mod from_toml;
mod order;

pub use decode::decode;
pub(crate) use decode::flattened;
pub(crate) use from_toml::from_toml;
pub use order::OrderBy;
