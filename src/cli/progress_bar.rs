//! A bar in the terminal for commands that take long, with the time that is left.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use tetrascope_core::compute::Progress;

/// A command that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(700);
const INTERVAL: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;

fn style(knows_fraction: bool) -> ProgressStyle {
    let template =
        if knows_fraction { "{wide_bar} {percent:>3}% {msg:14} {eta:>4} left" } else { "{spinner} {msg} {elapsed}" };
    ProgressStyle::with_template(template).expect("the templates are valid")
}

/// Draws until the other end of `ended` is dropped.
fn follow(progress: &Progress, ended: &Receiver<()>, target: ProgressDrawTarget) {
    let bar = ProgressBar::with_draw_target(Some(STEPS), target);
    let mut pause = DELAY;
    let mut has_started = false;
    while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        pause = INTERVAL;
        let (stage, fraction) = progress.state();
        bar.set_style(style(fraction.is_some()));
        bar.set_message(stage);
        if let Some(fraction) = fraction {
            bar.set_position((fraction * STEPS as f32) as u64);
            // What came before the first fraction says nothing of the pace.
            if !std::mem::replace(&mut has_started, true) {
                bar.reset_eta();
            }
        }
        bar.tick();
    }
    bar.finish_and_clear();
}

/// Shows the progress on standard error while `work` runs, if that is a terminal.
pub fn show_during<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel();
        scope.spawn(move || follow(progress, &ended, ProgressDrawTarget::stderr()));
        work()
    })
}
