//! The secret that the API demands. It has no `Debug` or `Display`, so it cannot slip into a message.

use gfxfit_live::Failure;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A bearer token.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// `origin` names the file or variable that held `text`. Space around the token is not part of it.
    pub fn new(text: &str, origin: &str) -> Result<Self, Failure> {
        match text.trim() {
            "" => Err(Failure::usage(format!("{origin} holds no token"))),
            token if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Self(token.to_owned())),
            _ => Err(Failure::usage(format!("{origin} must hold the token alone: one word, in ASCII"))),
        }
    }

    /// 128 bits from the system.
    pub fn random() -> std::io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    /// The secret itself.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Compares digests, so that the time taken tells neither a common prefix nor the length.
    pub(crate) fn matches(&self, offered: &str) -> bool {
        Sha256::digest(&self.0).as_slice().ct_eq(Sha256::digest(offered).as_slice()).into()
    }
}
