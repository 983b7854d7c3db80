//! The backend with no GPU: memory is the host's, and work is done before its call returns.

mod arrays;
mod capture;
mod context;
mod copy;
mod launch;
mod memory;
pub mod order;
mod streams;
mod user_code;

pub use arrays::*;
pub use capture::*;
pub use context::*;
pub use copy::*;
pub use launch::*;
pub use memory::*;
pub use streams::*;
pub use user_code::*;
