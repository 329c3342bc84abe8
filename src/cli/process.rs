//! How the process ends when something outside it goes wrong: with a message, and leaving no half-written file.

use tetrascope_core::compute::Allocator;
use tetrascope_formats::files::exit_cleanly;

/// For the program's `#[global_allocator]`.
pub const ALLOCATOR: Allocator = Allocator::new(exit_for_lack_of_memory);

fn exit_for_lack_of_memory(bytes: usize) -> ! {
    eprintln!("tetrascope: not enough memory on the host for another {} MB", bytes.div_ceil(1 << 20));
    exit_cleanly(1)
}

/// eframe and rfd report their failures only to the log. `RUST_LOG` chooses other libraries and levels.
pub fn log_library_errors() {
    let filter = env_logger::Env::default().default_filter_or("eframe=error,rfd=error");
    // This fails only if the calling program has a logger of its own.
    let _ = env_logger::try_init_from_env(filter);
}

pub fn handle_signals() {
    // This fails only if the calling program has a handler of its own.
    let _ = ctrlc::set_handler(|| exit_cleanly(130));
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: no handler is installed. A write past the limit on file sizes then fails, instead of ending the process.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
