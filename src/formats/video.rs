//! Videos: numbered PNGs in a folder, or an MP4 that ffmpeg encodes. Either appears only once it is finished,
//! unless several machines share the frames. Frames are encoded on other threads while the next ones are drawn.

use super::files::{self, PendingFile, PendingFolder};
use super::png::{self, Image};
use glam::UVec2;
use std::collections::VecDeque;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::thread::JoinHandle;
use tetrascope_core::error::{InFile, Result, bail, ensure};

/// The largest side that libx264 takes.
const MAX_MP4_SIDE: u32 = 16_384;
/// A name that ends so is not meant for a folder.
const OTHER_FORMATS: &str = "mov mkv webm avi m4v mpg mpeg wmv ogv flv gif apng webp png jpg jpeg tif tiff exr";

/// Without `-xerror`, ffmpeg 5.1 ends with status 0 when it cannot write the end of the file.
const INPUT_OPTIONS: &str = "-v error -xerror -y -f rawvideo -pix_fmt rgba";
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,\
    setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
/// The pixels are sRGB: the primaries of BT.709, and a transfer function of their own.
const OUTPUT_OPTIONS: &str = "-c:v libx264 -crf 17 -pix_fmt yuv420p -movflags +faststart -f mp4 \
    -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

/// More would only hold more images in memory.
const MOST_FRAMES_AT_ONCE: usize = 8;

pub struct VideoWriter {
    path: PathBuf,
    /// Ends before the target is removed.
    in_flight: InFlight,
    target: Target,
    digits: usize,
}

enum Target {
    Mp4(Encoder),
    Frames(PendingFolder),
    /// Each frame is put in its place at once, with the job's stamp.
    Shard {
        stamp: String,
        wanted: Vec<bool>,
        foreign: Vec<PathBuf>,
    },
}

/// One machine's share of a video's frames.
pub struct Shard {
    /// This machine's number, from 0, and how many share the work.
    pub part: [u32; 2],
    /// The same on all that draw the same video.
    pub stamp: String,
    /// Whether another job's frames may be replaced.
    pub overwrite: bool,
}

struct Encoder {
    ffmpeg: Child,
    pipe: Option<Arc<ChildStdin>>,
    messages: std::fs::File,
    video: Option<PendingFile>,
}

/// The threads that are each writing a frame, the oldest first.
#[derive(Default)]
struct InFlight(VecDeque<JoinHandle<Result<()>>>);

impl InFlight {
    fn wait_until(&mut self, remaining: usize) -> Result<()> {
        while self.0.len() > remaining
            && let Some(oldest) = self.0.pop_front()
        {
            oldest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(())
    }

    fn start(&mut self, most: usize, write: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        self.wait_until(most - 1)?;
        self.0.push_back(std::thread::Builder::new().spawn(write)?);
        Ok(())
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            let _ = thread.join();
        }
    }
}

fn ffmpeg() -> Command {
    #[cfg_attr(not(windows), expect(unused_mut))]
    let mut command = Command::new("ffmpeg");
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}

/// Fails unless ffmpeg is there. One that cannot encode H.264 says so itself, at the first frame.
pub fn check_encoder() -> Result<()> {
    let answer = ffmpeg().arg("-version").stdin(Stdio::null()).output();
    ensure!(answer.is_ok(), "an MP4 needs ffmpeg, which is not installed; a folder of PNGs does not");
    Ok(())
}

/// The frames that an earlier video left in a folder.
pub fn frames_in(folder: &Path) -> Vec<PathBuf> {
    let is_frame = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let number = name.strip_prefix("frame_").and_then(|rest| rest.strip_suffix(".png"));
        number.is_some_and(|digits| digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_frame).collect()
}

impl Encoder {
    fn start(path: &Path, size: UVec2, rate: u32) -> Result<Self> {
        ensure!(size.max_element() <= MAX_MP4_SIDE, "an MP4 is at most {MAX_MP4_SIDE} pixels a side");
        check_encoder()?;
        let video = PendingFile::create(path)?;
        let messages = tempfile::tempfile()?;
        let mut command = ffmpeg();
        command.args(INPUT_OPTIONS.split(' '));
        command.args(["-s", &format!("{}x{}", size.x, size.y), "-r", &rate.to_string(), "-i", "-", "-vf", FILTERS]);
        // An absolute path is neither an option nor a protocol to ffmpeg, whatever is in it.
        command.args(OUTPUT_OPTIONS.split(' ')).arg(std::path::absolute(video.path())?);
        let mut ffmpeg = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(messages.try_clone()?).spawn()?;
        Ok(Self { pipe: ffmpeg.stdin.take().map(Arc::new), ffmpeg, messages, video: Some(video) })
    }

    /// Closes the pipe, which no thread may be writing, and fails with what ffmpeg said if it failed.
    fn wait(&mut self) -> Result<()> {
        self.pipe = None;
        let status = self.ffmpeg.wait()?;
        let mut said = Vec::new();
        self.messages.rewind()?;
        self.messages.read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        ensure!(status.success(), "ffmpeg failed: {}", said.lines().next().unwrap_or("it was stopped"));
        Ok(())
    }

    fn commit(mut self) -> Result<()> {
        self.video.take().map_or(Ok(()), PendingFile::commit)
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        let _ = self.ffmpeg.kill().and_then(|()| self.ffmpeg.wait());
    }
}

fn check_is_folder_name(path: &Path) -> Result<()> {
    let extension = files::extension(path);
    let names_format = OTHER_FORMATS.split(' ').any(|other| other == extension);
    ensure!(path.is_dir() || !names_format, "a video is saved as .mp4, or as PNG frames in a folder");
    Ok(())
}

fn digits_for(frames: usize) -> usize {
    frames.to_string().len().max(4)
}

fn frame_name(number: usize, digits: usize) -> String {
    format!("frame_{number:0digits$}.png")
}

impl Target {
    fn start(path: &Path, size: UVec2, rate: u32) -> Result<Self> {
        if files::extension(path) == "mp4" {
            return Encoder::start(path, size, rate).map(Self::Mp4);
        }
        check_is_folder_name(path)?;
        PendingFolder::create(path).map(Self::Frames)
    }

    fn start_shard(folder: &Path, frames: usize, Shard { part, stamp, overwrite }: Shard) -> Result<Self> {
        ensure!(files::extension(folder) != "mp4", "shards write PNG frames into one folder, and no MP4");
        check_is_folder_name(folder)?;
        std::fs::create_dir_all(folder)?;
        let mut finished = std::collections::HashSet::new();
        let mut foreign = Vec::new();
        for path in frames_in(folder) {
            if png::read_stamp(&path).as_ref() == Some(&stamp) {
                finished.insert(path);
            } else if overwrite {
                foreign.push(path);
            } else if path.exists() {
                bail!(
                    "{} comes from another job; choose another folder, or replace it with --overwrite",
                    path.display()
                );
            }
        }
        let is_finished = |number| finished.contains(&folder.join(frame_name(number, digits_for(frames))));
        let is_wanted = |number: usize| number as u32 % part[1] == part[0] && !is_finished(number);
        Ok(Self::Shard { wanted: (0..frames).map(is_wanted).collect(), stamp, foreign })
    }
}

/// Removes the frames that are still another job's. Another shard may remove or replace them too.
fn remove_foreign(paths: Vec<PathBuf>, stamp: &str) -> Result<()> {
    for path in paths {
        if png::read_stamp(&path).as_deref() != Some(stamp)
            && let Err(error) = std::fs::remove_file(&path)
            && path.exists()
        {
            return Err(error).in_file(&path);
        }
    }
    Ok(())
}

impl VideoWriter {
    fn new(path: &Path, frames: usize, target: Result<Target>) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            in_flight: InFlight::default(),
            target: target.in_file(path)?,
            digits: digits_for(frames),
        })
    }

    /// Fails now if the video could not be saved. `rate` is in frames a second.
    pub fn start(path: &Path, size: UVec2, frames: usize, rate: u32) -> Result<Self> {
        Self::new(path, frames, Target::start(path, size, rate))
    }

    /// For those frames of the shard that the folder still lacks.
    pub fn start_shard(folder: &Path, frames: usize, shard: Shard) -> Result<Self> {
        Self::new(folder, frames, Target::start_shard(folder, frames, shard))
    }

    pub fn is_mp4(&self) -> bool {
        matches!(self.target, Target::Mp4(_))
    }

    pub fn wants(&self, number: usize) -> bool {
        !matches!(&self.target, Target::Shard { wanted, .. } if !wanted[number])
    }

    /// Frames come in order. A failure may show only at a later one.
    pub fn push(&mut self, number: usize, image: Image) -> Result<()> {
        let name = frame_name(number, self.digits);
        let at_once = rayon::current_num_threads().min(MOST_FRAMES_AT_ONCE);
        match &mut self.target {
            Target::Mp4(encoder) => {
                let Some(pipe) = encoder.pipe.clone() else { bail!("ffmpeg has ended") };
                let written = self.in_flight.start(1, move || Ok((&*pipe).write_all(&image.rgba)?));
                // A broken pipe says less than ffmpeg does.
                written.or_else(|broken| encoder.wait().and(Err(broken))).in_file(&self.path)
            }
            Target::Frames(folder) => {
                let path = folder.path().join(name);
                self.in_flight.start(at_once, move || png::write(&path, &image))
            }
            Target::Shard { stamp, foreign, .. } => {
                remove_foreign(std::mem::take(foreign), stamp)?;
                let path = self.path.join(name);
                let stamp = stamp.clone();
                self.in_flight.start(at_once, move || png::write_stamped(&path, &image, &stamp))
            }
        }
    }

    /// Replaces the older video, with all its frames.
    pub fn finish(mut self) -> Result<()> {
        let written = self.in_flight.wait_until(0);
        match self.target {
            Target::Mp4(mut encoder) => encoder.wait().and(written).and_then(|()| encoder.commit()),
            Target::Frames(folder) => written.and_then(|()| folder.commit(&frames_in(&self.path))),
            Target::Shard { stamp, foreign, .. } => written.and_then(|()| remove_foreign(foreign, &stamp)),
        }
        .in_file(&self.path)
    }
}
