//! The one error type. Its text is a sentence for the user.

use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const NO_MEMORY: &str = "not enough memory";

/// Why something could not be done.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad input, or work that failed.
    #[error("{0}")]
    Failed(String),
    /// A command's options are wrong, or do not go together.
    #[error("{0}")]
    Usage(String),
    /// The GPU failed or is full, so the CPU may succeed.
    #[error("{0}")]
    OnGpu(String),
    /// A bug, in this program or in a library that it uses, stopped the work.
    #[error("{0}")]
    Internal(String),
    /// The user stopped the work.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    #[doc(hidden)]
    pub fn out_of_memory(on_gpu: bool, bytes: usize) -> Self {
        let text = |side| format!("{NO_MEMORY} on the {side} for another {} MB", bytes.div_ceil(1 << 20));
        if on_gpu { Self::OnGpu(text("GPU")) } else { Self::Failed(text("host")) }
    }

    /// Whether less work at a time might succeed.
    #[doc(hidden)]
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Failed(text) | Self::OnGpu(text) if text.starts_with(NO_MEMORY))
    }

    #[doc(hidden)]
    pub fn from_display(cause: impl std::fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// Says what the error is about, such as a file or a layer.
    #[doc(hidden)]
    pub fn context(self, subject: impl std::fmt::Display) -> Self {
        match self {
            Self::Cancelled | Self::Usage(_) => self,
            Self::OnGpu(cause) => Self::OnGpu(format!("{subject}: {cause}")),
            Self::Internal(cause) => Self::Internal(format!("{subject}: {cause}")),
            Self::Failed(cause) => Self::Failed(format!("{subject}: {cause}")),
        }
    }
}

/// Turns a panic into an error with this text, so that a bug in one job does not take the user's scene with it.
pub fn catch_panic<T>(text: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let caught = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    caught.unwrap_or_else(|_| Err(Error::Internal(text.into())))
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::from_display(cause)
    }
}

pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().context(path.display()))
    }
}

#[macro_export]
macro_rules! failure {
    ($($message:tt)+) => { $crate::error::Error::Failed(format!($($message)+)) };
}

#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::error::failure!($($message)+)) };
}

/// Fails unless the condition holds. Phrase the condition so that NaN fails it.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($message)+);
        }
    };
}

pub use {bail, ensure, failure};
