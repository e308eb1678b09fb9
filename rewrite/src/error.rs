//! What can go wrong.

use std::io;

use gfxfit_core::QuestionError;

/// Why there is no answer. A rewrite that is refused is an answer, and no error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The question cannot be put.
    #[error(transparent)]
    Question(#[from] QuestionError),
    /// The question names no GPU.
    #[error("name the GPUs that the result is for")]
    NoGpu,
    /// A file could not be read or written.
    #[error("cannot rewrite {path}: {cause}")]
    Io {
        /// As the inventory has it.
        path: String,
        /// What the storage said.
        cause: io::Error,
    },
}

/// Why one file was not rewritten.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// It stays as it is, for the reason in this clause.
    #[error("{0}")]
    Kept(&'static str),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) fn keep_unless(is_safe: bool, why: &'static str) -> Result<()> {
    if is_safe { Ok(()) } else { Err(Failure::Kept(why)) }
}

/// Sets a file that stays apart from an error that ends the whole rewrite.
pub(crate) fn or_kept<T>(result: Result<T>) -> io::Result<std::result::Result<T, &'static str>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Failure::Kept(why)) => Ok(Err(why)),
        Err(Failure::Io(error)) => Err(error),
    }
}
